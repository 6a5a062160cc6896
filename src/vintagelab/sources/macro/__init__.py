"""Economic series, joined to loans as they were known at the time."""
