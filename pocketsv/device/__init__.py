"""Budgets, health checks, bundles and deployment."""
