"""One folder for each question, and the one list of them."""
