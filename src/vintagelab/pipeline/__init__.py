"""Joins the stages: read, plan, fit, evaluate, publish."""
