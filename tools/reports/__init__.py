"""The tables and plots in docs/. Run `python -m tools.reports --help`."""
