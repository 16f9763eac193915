"""ARM Python under qemu: roots, instruction counts and the jobs that run there."""
