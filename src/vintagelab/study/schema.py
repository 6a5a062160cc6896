"""The study as a whole, with its designs."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, create_model

from vintagelab.errors import suggest
from vintagelab.metrics import METRICS, MetricName, smallest_difference
from vintagelab.names import fold, readable
from vintagelab.study.base import Counts, Section, Share, Year, Years
from vintagelab.study.macro import Macro, with_simulated_keys
from vintagelab.study.model import ModelSpec
from vintagelab.study.monthly_data import AgencyData, PanelData, SimulatedData
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableData

Data = AgencyData | SimulatedData | TableData | PanelData
Metrics = Annotated[
    tuple[MetricName, ...],
    Field(min_length=1),
    BeforeValidator(lambda names: _known_metrics([names] if isinstance(names, str) else names)),
]
DESIGNS = ("walk_forward", "holdout", "learning_curve")
Bootstraps = Annotated[int, Field(ge=2, le=10_000)]


def _known_metrics(written: Any) -> Any:
    if not isinstance(written, list | tuple):
        return written
    names = [fold(str(name)).replace(" ", "_").replace("-", "_") for name in written]
    for name in names:
        if name not in METRICS:
            raise ValueError(f"there is no metric '{name}'. {suggest(name, METRICS)}")
    return list(dict.fromkeys(names))


class WalkForward(Section):
    """Fit on each vintage, and forecast later periods."""

    train: Years | None = None
    """First and last vintage year. By default, every year that has a later one to forecast.
    For existing scores alone, with no `gaps`: the reference years, by default the first."""
    gaps: Counts | None = None
    """Whole years skipped between training and test. By default, the shortest lawful gap and the next two."""
    last_test_year: Year | None = None
    """Forecast nothing later than this. By default, go as far as the gaps and the data reach."""
    period: Literal["month", "quarter", "year"] = "quarter"
    """The span of one test."""
    window: Annotated[int, Field(ge=1)] | Literal["expanding"] = 1
    """Years in each training set, ending with the vintage; `expanding` takes every earlier year."""
    bootstraps: Bootstraps = 100
    """Bootstrap draws for each period."""
    benchmark: str | None = None
    """The model that the others are set against. By default, the first."""


class Holdout(Section):
    """Repeated stratified splits, for data with no dates. Not out of time."""

    test_share: Share = 0.3
    """The share of loans held out."""
    repeats: Annotated[int, Field(ge=1, le=1000)] = 10
    """The number of splits."""
    bootstraps: Bootstraps = 100
    """Bootstrap draws for each split."""
    benchmark: str | None = None
    """The model that the others are set against. By default, the first."""


class LearningCurve(Section):
    """Nested samples of rising size, against one fixed test set."""

    sizes: Counts | None = None
    """Training rows. By default, up to seven sizes that double and end at all the rows."""
    repeats: Annotated[int, Field(ge=1, le=1000)] = 5
    """Independent sets of nested samples."""
    train: Years | None = None
    """With dates: the years to sample from. By default, all that the test years allow."""
    test: Years | None = None
    """With dates: the years to test on. By default, the last with labels for most of its loans."""
    test_share: Share = 0.3
    """Without dates: the share of loans held out."""
    flat_within: Share = 0.005
    """A curve is flat from the size at which it stays within this of its AUC at the largest size."""
    benchmark: str | None = None
    """The model to overtake. By default, the study's benchmark."""


class CoreKeys(Section):
    """A study file. An empty section switches its work on with the defaults."""

    title: str = "A back-test of credit models"
    """The report's title."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 1
    """Seeds every random choice."""
    metrics: Metrics = ("auc",)
    """What models are compared by; the first one ranks. Any of `auc`, `gini`, `ks`, `average_precision`,
    `h_measure`, `brier` and `log_loss`."""
    difference_matters: Share | None = None
    """A verdict is `no` only if it rules out a difference this large in the first metric. By default 0.01,
    or 0.02 for Gini and KS. For the Brier score and log loss it is a share of the loss."""
    names: dict[str, str] = Field(default_factory=dict)
    """What the report calls each model, as in `{ pd = "Production PD" }`. By default, its key."""
    data: Annotated[Data, Field(discriminator="format")]
    outcome: Outcome = Outcome()
    macro: Annotated[dict[str, Macro], AfterValidator(with_simulated_keys)] = Field(default_factory=dict)
    models: dict[str, ModelSpec] = Field(default_factory=dict)
    walk_forward: WalkForward | None = None
    holdout: Holdout | None = None
    learning_curve: LearningCurve | None = None

    def name_of(self, model: str) -> str:
        """For prose and figures."""
        return readable(model, self.names)

    def matters(self, metric: str = "auc") -> float:
        return smallest_difference(metric, self.metrics, self.difference_matters)

    @property
    def never_fitted(self) -> frozenset[str]:
        """The existing scores, and the means of them."""
        columns = {name for name, spec in self.models.items() if spec.column}
        means = (name for name, spec in self.models.items() if spec.members and not spec.is_vote)
        return frozenset(columns | {name for name in means if set(self.models[name].members) <= columns})

    @property
    def design(self) -> str | None:
        """The design that the report leads with. Some analyses need none."""
        return next((name for name in DESIGNS if getattr(self, name)), None)

    @property
    def benchmark(self) -> str:
        design = self.walk_forward or self.holdout or self.learning_curve
        return (design and design.benchmark) or next(iter(self.models), "")

    @property
    def curve_benchmark(self) -> str:
        return (self.learning_curve and self.learning_curve.benchmark) or self.benchmark

    @property
    def period(self) -> str:
        return self.walk_forward.period if self.walk_forward else "quarter"

    @property
    def is_dated(self) -> bool:
        return not isinstance(self.data, TableData) or self.data.date is not None

    @property
    def score_columns(self) -> list[str]:
        return [spec.column for spec in self.models.values() if spec.column]


class Column(NamedTuple):
    """A column that an analysis reads."""

    name: str
    key: str
    """The study key that names it."""
    is_number: bool = False


Settings = TypeVar("Settings", bound=Section)


class Study(CoreKeys):
    """A checked study, with the sections of the analyses that it switches on."""

    sections: dict[str, SerializeAsAny[Section]] = Field(default_factory=dict)
    columns: tuple[Column, ...] = ()
    """What those analyses read, besides the features and the existing scores."""
    loan_months: bool = False
    """Whether one of them follows loans month by month, and so may use the behavioural features."""
    has_default_model: bool = False
    """Whether the study names no model, and `models` holds the one that an analysis fits by default."""

    def settings(self, kind: type[Settings]) -> Settings:
        return next(section for section in self.sections.values() if isinstance(section, kind))

    @property
    def other_columns(self) -> list[str]:
        """Columns that the study reads besides its features."""
        return list(dict.fromkeys([*self.score_columns, *(column.name for column in self.columns)]))


def every_key(sections: Mapping[str, type[Section]]) -> type[CoreKeys]:
    """What a study file may hold: the core, and these sections."""
    return _with_sections(tuple(sections.items()))


@cache
def _with_sections(sections: tuple[tuple[str, type[Section]], ...]) -> type[CoreKeys]:
    fields: dict[str, Any] = {name: (kind | None, None) for name, kind in sections}
    return create_model("Study", __base__=CoreKeys, __doc__=CoreKeys.__doc__, **fields)
