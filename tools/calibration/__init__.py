"""Fits the numbers that turn scores into decisions. Run `python -m tools.calibration --help`."""
