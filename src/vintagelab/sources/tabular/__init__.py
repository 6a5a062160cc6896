"""A lender's own tables and panels."""
