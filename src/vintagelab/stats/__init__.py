"""Metrics, bootstraps and tests. Arrays in; numbers out."""
