"""The ways in which a loan can leave the book, and what a forecast measures."""

CAUSES = ("default", "prepayment", "transfer", "maturity", "other")
EXITS = ("defaults", "prepayments", "transfers", "maturities", "other_exits")
"""The running count of each of `CAUSES`."""
MEASURES = ("loans", "balance", *EXITS, "transferred_loans", "transferred_balance")
TRANSFER = CAUSES.index("transfer")
