"""One small module a command. Printing lives here and nowhere else."""
