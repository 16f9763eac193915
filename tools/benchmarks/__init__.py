"""Speed, beside the peers and as inputs grow. Run `tools/benchmark`."""
