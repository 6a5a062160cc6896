"""Loans and an outcome rule in; labelled rows out."""
