"""Runs a plan: the cache, the workers and their jobs."""
