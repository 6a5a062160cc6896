"""One entry of the `[models]` section."""

from typing import Annotated, Any, Literal

from pydantic import Field

from vintagelab.metrics import MetricName
from vintagelab.study.base import Names, Section, Share


class Tuning(Section):
    """A search over a model's parameters, by cross-validation on the training rows."""

    grid: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], Field(min_length=1)]
    """The values to try for each parameter."""
    draws: Annotated[int, Field(ge=1)] | None = None
    """Try this many random points of the grid, not all of them."""
    folds: Annotated[int, Field(ge=2, le=20)] = 3
    """Stratified folds."""
    metric: MetricName | None = None
    """What the search makes best. By default the first of the study's `metrics`."""

    @property
    def driver(self) -> str:
        return self.metric or "auc"


class KeptSegment(Section):
    """Keeps a segment's training rows whole, and samples the rest."""

    column: str
    """The feature that defines the segment."""
    values: Names | None = None
    """The segment's levels, for a category."""
    between: tuple[float, float] | None = None
    """The segment's lowest and highest value, for a number."""
    rest_share: Share = 0.1
    """The share of other rows to keep."""


class ModelSpec(Section):
    """A model. Its key is its name, and also its kind unless `kind` says otherwise."""

    kind: str | None = None
    """A kind from the catalogue, `column`, `ensemble`, or the import path of a scikit-learn estimator."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Parameters of the estimator."""
    tune: Tuning | None = None
    """See `[models.NAME.tune]`."""
    impute_by: str | None = None
    """Fill missing values with the median or mode of the rows that share this feature's value."""
    log: Names = ()
    """Number features to replace by sign(x) log(1 + |x|)."""
    drop_correlated: Share | None = None
    """Drop a number feature whose absolute correlation with an earlier one is above this."""
    bins: Annotated[int, Field(ge=2, le=100)] | None = None
    """Cut number features into this many quantile bins."""
    woe: bool = False
    """Replace categories and bins by their weight of evidence."""
    stepwise: bool = False
    """Select features forwards and backwards, by the cross-validated log loss of a logistic regression."""
    keep_segment: KeptSegment | None = None
    """See `[models.NAME.keep_segment]`."""
    resample: Literal["undersample", "smote", "both"] | None = None
    """Balance the classes. `both` under-samples to 1:10, then applies SMOTE."""
    ratio: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The size of the smaller class against the larger, after resampling."""
    inputs: Literal["matrix", "frame"] = "matrix"
    """Your own estimator gets a standardised, one-hot matrix, or a pandas frame of the raw features."""
    column: str | None = None
    """Kind `column`: the column that holds an existing score."""
    higher_is: Literal["riskier", "safer"] | None = None
    """Kind `column`: the score's direction. Without it, the column must hold probabilities of the event."""
    percent: bool = False
    """Kind `column`: the probabilities are in per cent with no sign, so that 2.5 means 0.025."""
    order: Names = ()
    """Kind `column`: the score is a rating. List its grades from the safest to the riskiest."""
    members: Names = ()
    """Kind `ensemble`: the names of other models in the study."""
    rule: Literal["mean", "majority", "any", "all"] = "mean"
    """Kind `ensemble`: the mean of probabilities, or a vote at each member's threshold."""

    def settings(self) -> list[tuple[str, Any]]:
        """Every parameter and value that the estimator may get, from `params` or from the grid."""
        grid = self.tune.grid if self.tune else {}
        return [*self.params.items(), *((name, value) for name, values in grid.items() for value in values)]

    @property
    def is_fitted(self) -> bool:
        return self.kind not in ("column", "ensemble")

    @property
    def is_imported(self) -> bool:
        """Whether its kind is an import path, as that of any estimator of the user's own is."""
        return "." in str(self.kind) or ":" in str(self.kind)

    @property
    def is_vote(self) -> bool:
        return self.kind == "ensemble" and self.rule != "mean"

    @property
    def is_probability(self) -> bool:
        return not self.is_vote and self.higher_is is None and not self.order
