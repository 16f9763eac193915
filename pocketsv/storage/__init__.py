"""Voiceprints, takes and attempts on disk. Nothing here loads numpy."""
