"""The `[classification]` section."""

from typing import Literal

from vintagelab.study.base import Section


class Classification(Section):
    """Accuracy, precision, recall, F1 and the confusion matrix."""

    maximise: Literal["f1", "youden"] = "f1"
    """What the threshold maximises on out-of-fold training scores."""
