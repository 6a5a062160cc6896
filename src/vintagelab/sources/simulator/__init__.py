"""A seeded mortgage book, written as raw agency files."""
