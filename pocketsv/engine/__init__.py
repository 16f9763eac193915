"""Analyse, enrol, score, decide, and spot in a stream. Nothing here keeps state on disk."""
