"""Any model as a monthly model of competing exits, and the arithmetic that runs a book forward."""
