"""The catalogue, and the steps that any model can take."""
