"""The ways to turn takes into a model, and a model and audio into a score."""
