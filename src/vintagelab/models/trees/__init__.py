"""Trees grown on binned columns, and scored by bitsets: forests, one pruned tree, and stumps."""
