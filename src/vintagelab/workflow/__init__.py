"""Joins the stages into the commands."""
