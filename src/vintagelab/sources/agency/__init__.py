"""Freddie Mac's and Fannie Mae's files."""
