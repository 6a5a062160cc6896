"""The kinds `additive` and `blend`. docs/blend.md has the method."""
