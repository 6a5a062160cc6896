"""The study as a whole, with its designs and analyses."""

from typing import Annotated, Literal

from pydantic import Field

from vintagelab.study.base import Counts, Names, Section, Share, Year, Years
from vintagelab.study.model import ModelSpec
from vintagelab.study.monthly_data import AgencyData, PanelData, SimulatedData
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableData

Data = AgencyData | SimulatedData | TableData | PanelData
Bootstraps = Annotated[int, Field(ge=2, le=10_000)]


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


class Classification(Section):
    """Accuracy, precision, recall, F1 and the confusion matrix."""

    maximise: Literal["f1", "youden"] = "f1"
    """What the threshold maximises on out-of-fold training scores."""


class Costs(Section):
    """The cost of refusing each loan whose score is at or above a threshold."""

    margin: Annotated[float, Field(gt=0, le=1)] = 0.06
    """The share of exposure forgone on a good loan refused."""
    loss_given_default: Annotated[float, Field(gt=0, le=1)] = 0.55
    """The share of exposure lost on a bad loan accepted."""
    exposure: Annotated[float, Field(gt=0)] | str = 1.0
    """A column, or one number for every loan."""


class Calibration(Section):
    """Predicted against observed rates, with ECB-style tests and traffic lights."""

    grades: Annotated[int, Field(ge=2, le=50)] | tuple[Share, ...] | str = 7
    """How many grades to cut from training scores at equal counts; or the probabilities between grades;
    or the column that holds your own grades."""
    amber: Share = 0.05
    """A test is amber below this p-value."""
    red: Share = 0.01
    """A test is red below this p-value."""
    alert_ratio: Annotated[float, Field(ge=1)] = 1.5
    """The summary names red periods in which observed and predicted differ by this factor or more."""


class Drift(Section):
    """What moved, why AUC changed, and what age costs a model."""

    bins: Annotated[int, Field(ge=2, le=100)] = 10
    """Quantile bins for the PSI of a number."""
    psi_limit: Annotated[float, Field(gt=0)] = 0.25
    """A feature has moved when its PSI is above this, and above what chance explains."""
    min_overlap: Share = 0.25
    """Below this overlap of the two populations, the cause of a change cannot be told."""


class Refitting(Section):
    """Back-tests of refitting policies. Never refitting is always among them."""

    every: Counts = (1, 2, 3)
    """Years between refits."""
    windows: Annotated[tuple[Literal["one_year", "rolling", "expanding"], ...], Field(min_length=1)] = (
        "one_year",
        "rolling",
        "expanding",
    )
    """The training windows to try."""
    rolling_years: Annotated[int, Field(ge=2)] = 3
    """The length of the rolling window."""


class Segments(Section):
    """Results for each part of the book."""

    by: Annotated[Names, Field(min_length=1)]
    """The category columns to split by. They need not be features."""


class Study(Section):
    """A study file. An empty section switches its work on with the defaults."""

    title: str = "A back-test of credit models"
    """The report's title."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 1
    """Seeds every random choice."""
    data: Annotated[Data, Field(discriminator="format")]
    outcome: Outcome = Outcome()
    models: Annotated[dict[str, ModelSpec], Field(min_length=1)]
    walk_forward: WalkForward | None = None
    holdout: Holdout | None = None
    learning_curve: LearningCurve | None = None
    classification: Classification | None = None
    costs: Costs | None = None
    calibration: Calibration | None = None
    drift: Drift | None = None
    refitting: Refitting | None = None
    segments: Segments | None = None

    @property
    def design(self) -> str:
        """The design that the report leads with."""
        return "walk_forward" if self.walk_forward else "holdout" if self.holdout else "learning_curve"

    @property
    def benchmark(self) -> str:
        design = self.walk_forward or self.holdout or self.learning_curve
        return (design and design.benchmark) or next(iter(self.models))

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

    @property
    def exposure_columns(self) -> list[str]:
        return [self.costs.exposure] if self.costs and isinstance(self.costs.exposure, str) else []

    @property
    def other_columns(self) -> list[str]:
        """Columns that the study reads besides its features."""
        segments = self.segments.by if self.segments else ()
        grades = (
            [self.calibration.grades] if self.calibration and isinstance(self.calibration.grades, str) else []
        )
        return list(dict.fromkeys([*self.score_columns, *self.exposure_columns, *segments, *grades]))
