"""The `[drift]` section."""

from typing import Annotated

from pydantic import Field

from vintagelab.study.base import Section, Share


class Drift(Section):
    """What moved, why AUC changed, and what age costs a model."""

    bins: Annotated[int, Field(ge=2, le=100)] = 10
    """Quantile bins for the PSI of a number."""
    psi_limit: Annotated[float, Field(gt=0)] = 0.25
    """A feature has moved when its PSI is above this, and above what chance explains."""
    auc_matters: Share = 0.02
    """The relationship is said to hold only if a change that moves AUC by this much is ruled out."""
    min_overlap: Share = 0.25
    """Below this overlap of the two populations, the cause of a change cannot be told."""
