"""Names and labels as people type them."""

import re


def fold(name: str) -> str:
    """A name or label without the differences that people do not mean: case, spaces and underscores."""
    return re.sub(r"[\s_]+", " ", name).strip().casefold()
