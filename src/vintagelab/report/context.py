"""A run's tables and settings, with the look-ups that several sections share."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from vintagelab.names import readable
from vintagelab.study.schema import Settings
from vintagelab.verdicts import Verdict

ALPHA = 0.05
# Okabe and Ito's colours, then Paul Tol's: both sets stay distinct under colour blindness.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9"),
    *("#000000", "#999933", "#882255", "#332288", "#888888", "#117733"),
)


def time_axis(period: str = "period") -> pl.Expr:
    """`2003`, `2003Q2` and `2003-04` as years with a fraction."""
    text = pl.col(period)
    part = text.str.slice(5).cast(pl.Float64, strict=False).fill_null(1) - 1
    return text.str.head(4).cast(pl.Float64) + part / pl.when(text.str.contains("Q")).then(4).otherwise(12)


@dataclass(frozen=True)
class Context:
    manifest: dict[str, Any]
    tables: dict[str, pl.DataFrame]
    leading: tuple[str, ...] = ("ranks", "auc")
    """The tables that give the gap."""

    def has(self, name: str) -> bool:
        return name in self.tables and len(self.tables[name]) > 0

    @property
    def study(self) -> dict[str, Any]:
        return self.manifest["study"]

    @property
    def is_walk_forward(self) -> bool:
        return self.manifest["design"] == "walk_forward"

    @property
    def needs_no_label(self) -> bool:
        """Whether the study only follows loans month by month."""
        return self.manifest.get("follows_loans", False) and not self.manifest["design"]

    @property
    def event(self) -> str:
        return self.manifest["event"]

    @property
    def period(self) -> str:
        """What one test is called."""
        return self.study["walk_forward"]["period"] if self.is_walk_forward else "split"

    @property
    def rows_are(self) -> str:
        if self.manifest.get("snapshots"):
            return "rows"
        return "observations" if "observe_every_months" in self.study["outcome"] else "loans"

    @property
    def only_backtests(self) -> bool:
        """Whether existing scores are followed through time against one reference, with no fit and no gap."""
        return self.is_walk_forward and self.gap is None

    @property
    def baseline(self) -> str:
        """What drift is measured from."""
        if not self.only_backtests:
            return "the training vintage"
        first, last = self.tables["windows"].select("first_year", "last_year").row(0)
        return (
            f"the reference year ({first})" if first == last else f"the reference years ({first} to {last})"
        )

    @property
    def colours(self) -> dict[str, str]:
        return {model: PALETTE[at % len(PALETTE)] for at, model in enumerate(self.study["models"])}

    @property
    def gap(self) -> int | None:
        """The gap that the section is about: the shortest with results."""
        tables = (self.tables[name] for name in self.leading if self.has(name))
        return next((table["gap"].min() for table in tables), None)  # type: ignore[return-value]

    def led_by(self, name: str) -> "Context":
        """For an analysis whose gaps need not be the design's."""
        return replace(self, leading=(name,))

    def settings(self, name: str, kind: type[Settings]) -> Settings:
        """A section of the study, with the defaults of any key that is newer than the run."""
        return kind.model_validate(self.study[name])

    @property
    def at_gap(self) -> str:
        """To follow a title."""
        return f", gap {self.gap}" if self.gap is not None else ""

    def first_gap(self, name: str) -> pl.DataFrame:
        return self.tables[name].filter(pl.col("gap").eq_missing(self.gap))

    def lead_model(self, among: pl.Series) -> str:
        """The model to speak of where there is room for one: the benchmark if it is there."""
        return self.manifest["benchmark"] if self.manifest["benchmark"] in among else among[0]

    def verdicts(self, *questions: str) -> list[Verdict]:
        """None where the results are older than verdicts."""
        rows = self.tables["verdicts"].select(Verdict._fields).rows() if self.has("verdicts") else []
        return [Verdict(*row) for row in rows if row[0] in questions]

    def name(self, model: str) -> str:
        return readable(model, self.study.get("names", {}))

    def notes(self, *topics: str) -> list[str]:
        return self.tables["notes"].filter(pl.col("topic").is_in(topics), level="note")["text"].to_list()

    @property
    def x(self) -> pl.Expr:
        return time_axis() if self.is_walk_forward else pl.col("train").cast(pl.Float64)

    @property
    def gap_panel(self) -> pl.Expr:
        return pl.format("Gap {}", "gap").fill_null("")

    @property
    def x_label(self) -> str:
        return "" if self.is_walk_forward else "Split"

    def series(self, y_label: str, **options: Any) -> dict[str, Any]:
        """The options of a chart with a line for each model, over time or over splits."""
        return {"colours": self.colours, "x_label": self.x_label, "y_label": y_label, **options}
