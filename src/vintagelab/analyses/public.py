"""What the Python API offers of the analyses, apart from a study."""

from vintagelab.analyses.ranking.comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
