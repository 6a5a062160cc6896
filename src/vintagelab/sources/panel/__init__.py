"""A lender's table with one row for each loan and month."""
