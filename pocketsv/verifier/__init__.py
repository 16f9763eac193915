"""Enrol, verify, identify and listen: the public library."""
