"""Predictions in; tidy tables out. No files and no plots."""
