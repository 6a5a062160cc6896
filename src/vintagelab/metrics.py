"""The measures by which models are compared. `stats/measuring.py` computes them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

MetricName = Literal["auc", "gini", "ks", "average_precision", "h_measure", "brier", "log_loss"]


class Metric(NamedTuple):
    name: str
    label: str
    """For prose."""
    direction: int
    """1 where higher is better, and -1 where lower is."""
    matters: float
    """The smallest difference that is worth a decision, unless the study says otherwise."""
    is_loss: bool = False
    """A loss needs probabilities, and its size follows the event rate, so `matters` is a share of it."""


METRICS = {
    metric.name: metric
    for metric in (
        Metric("auc", "AUC", 1, 0.01),
        Metric("gini", "Gini", 1, 0.02),
        Metric("ks", "KS", 1, 0.02),
        Metric("average_precision", "average precision", 1, 0.01),
        Metric("h_measure", "H-measure", 1, 0.01),
        Metric("brier", "Brier score", -1, 0.01, is_loss=True),
        Metric("log_loss", "log loss", -1, 0.01, is_loss=True),
    )
}


def smallest_difference(metric: str, metrics: Sequence[str], given: float | None) -> float:
    """The difference in a metric that a `no` must rule out. A study's own is for the first of its metrics."""
    return given if given and metric == metrics[0] else METRICS[metric].matters
