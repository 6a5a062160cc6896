"""The `[lifetime]` section."""

from vintagelab.analyses.hazards.settings import HazardKeys
from vintagelab.study.base import Counts, Years


class Lifetime(HazardKeys):
    """Predicted against observed cumulative incidence of each exit, by vintage and out of time."""

    horizons: Counts = (12, 24, 36)
    """Months on book."""
    train: Years | None = None
    """First and last year at whose end to fit. Each vintage is predicted by the latest fit before it.
    By default, every year that has a later vintage."""
