"""Gaussian mixtures, left-to-right HMMs and the shallow source model, in integers."""
