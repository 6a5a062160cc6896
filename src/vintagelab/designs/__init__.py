"""Plans: plain values that name training and test rows."""
