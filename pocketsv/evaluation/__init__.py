"""Manifests, trials, error rates and plots."""
