"""Training of the shipped models. Run `python -m tools.training --help`."""
