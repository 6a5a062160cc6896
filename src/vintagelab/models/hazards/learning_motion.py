"""Works out, from what was known, how each of a study's features moves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from vintagelab.designs.lives import Lives
from vintagelab.designs.vintage import Vintage, vintages
from vintagelab.models.hazards.motion import RATE_GAP, Motion
from vintagelab.notes import Note, warning
from vintagelab.sources.macro.economy import Economy
from vintagelab.sources.macro.series import NATIONAL, Series
from vintagelab.study.macro import RATE_INCENTIVE, Macro

_ARREARS = ("arrears", "months_in_arrears")
_NEARLY_ALWAYS = 0.95
_NEW_FOR_MONTHS = 3


@dataclass(frozen=True)
class Products:
    """What a study says about its contracts."""

    fix: str
    contract: Mapping[str, str] = field(default_factory=dict)
    """A panel's own names for its `balance` and `rate`."""


def learn_motion(lives: Lives, as_of: int, economy: Economy, products: Products) -> tuple[Motion, list[Note]]:
    features = list(lives.features)
    fix = products.fix if products.fix in features else None
    facts = _Facts()
    for vintage in vintages(lives, as_of):
        facts.add(vintage, features, fix)
    economic = [name for name in features if name in economy.offered]
    contract = {}
    handled = {*economic, fix}
    if lives.is_monthly:
        contract = {"current_balance": "balance", **products.contract}
        contract = {name: column for name, column in contract.items() if name in features}
        economic += [RATE_GAP] * (RATE_GAP in features and RATE_INCENTIVE not in economic)
        handled |= {*contract, *_ARREARS, RATE_GAP}
    slopes = {name: facts.slope(name) for name in features if name not in handled}
    if slopes.get("age") == 1:
        del slopes["age"]
    if not facts.products or pl.concat(facts.products).is_empty():
        raise ValueError("no loan had been seen by then")
    stand_ins = (facts.market_rate(as_of), facts.variable_rate())
    motion = Motion(
        fixed=tuple(name for name, slope in slopes.items() if not slope),
        clocks={name: slope for name, slope in slopes.items() if slope},
        contract=contract,
        economic=tuple(economic),
        fix=fix,
        new_fix_months=facts.usual_fix(),
        stand_ins=tuple(
            series for series in stand_ins if series and not economy.in_role(str(series.spec.role))
        ),
    )
    return motion, list(_notes(motion, slopes, features, lives.is_monthly))


@dataclass
class _Facts:
    """What is kept of each vintage in turn."""

    changes: list[pl.DataFrame] = field(default_factory=list)
    products: list[pl.DataFrame] = field(default_factory=list)

    def add(self, vintage: Vintage, features: Sequence[str], fix: str | None) -> None:
        loans = vintage.loans
        months_left = pl.col("x").struct.field(fix) if fix else pl.lit(None, pl.Float64)
        loans = loans.with_columns(fix_ends=pl.col("seen") + months_left, rate=pl.lit(None, pl.Float64))
        if vintage.lives.is_monthly:
            self.changes.append(_count_changes(vintage, features))
            if fix:
                first_product = pl.min_horizontal("last", pl.col("renewals").list.min() - 1)
                loans = vintage.before(loans.with_columns(last=first_product, month=first_product + 1))
        self.products.append(loans.select("opens", "seen", "last", "first_rate", "rate", "fix_ends"))

    def slope(self, feature: str) -> int | None:
        """0 for a feature that stays put, 1 or -1 for a clock, and None for one that wanders."""
        counts = pl.concat(self.changes, how="diagonal").sum() if self.changes else pl.DataFrame()
        if feature not in counts.columns:
            return 0
        rises, falls, moves = (counts[f"{feature} {kind}"].item() for kind in ("rises", "falls", "moves"))
        pairs = counts[feature].item()
        if not moves:
            return 0
        return 1 if rises >= _NEARLY_ALWAYS * pairs else -1 if falls >= _NEARLY_ALWAYS * pairs else None

    def _new_loans(self) -> pl.DataFrame:
        return pl.concat(self.products).filter(pl.col("seen") <= pl.col("opens") + _NEW_FOR_MONTHS)

    def usual_fix(self) -> int:
        loans = self._new_loans() if len(self._new_loans()) else pl.concat(self.products)
        return int(loans.select((pl.col("fix_ends") - pl.col("opens") + 1).median()).item() or 0)

    def market_rate(self, as_of: int) -> Series:
        """The median rate of each month's new loans, carried through the months that have none."""
        new = self._new_loans().filter(pl.col("opens") <= as_of).drop_nulls("first_rate")
        medians = new.group_by("opens").agg(pl.median("first_rate")).sort("opens")
        first = int(pl.concat(self.products).select(pl.min_horizontal("opens", "seen").min()).item()) - 12
        latest = np.searchsorted(medians["opens"].to_numpy(), np.arange(first, as_of + 1), "right") - 1
        # With no new loans there is no market to see, and the incentive is the loan's own rate.
        known = np.append(medians["first_rate"].to_numpy(), 0)[latest.clip(0)]
        return Series(
            "the new loans' rate", Macro(role="market_rate"), (NATIONAL,), first, known[None], holds=True
        )

    def variable_rate(self) -> Series | None:
        """What loans lately paid after their fixed rate, if most were seen to change their rate then."""
        loans = pl.concat(self.products).filter(
            pl.col("last") > pl.col("fix_ends"), pl.col("rate").is_not_nan()
        )
        crossed = loans.filter(pl.col("seen") <= pl.col("fix_ends"))
        if not len(crossed) or (crossed["rate"] != crossed["first_rate"]).mean() < 0.5:  # type: ignore[operator]
            return None
        rate = loans.filter(pl.col("last") == pl.max("last"))["rate"].median()
        return Series(
            "the variable rate", Macro(role="variable_rate"), (NATIONAL,), 0, np.array([[rate]]), holds=True
        )


def _count_changes(vintage: Vintage, features: Sequence[str]) -> pl.DataFrame:
    """For each monthly feature: pairs of neighbouring reports, and how many move, rise or fall."""
    rows = vintage.monthly_rows()
    fields = rows.collect_schema()["x"].fields  # type: ignore[attr-defined]
    same_loan = pl.col("loan") == pl.col("loan").shift()
    counts = {"": same_loan.sum()}
    for column in (column for column in fields if column.name in features):
        value = pl.col("x").struct.field(column.name)
        is_pair = same_loan & value.is_not_null() & value.shift().is_not_null()
        speed = value.diff() / pl.col("month").diff() if column.dtype.is_numeric() else pl.lit(0)
        counts[column.name] = is_pair.sum()
        counts[f"{column.name} moves"] = (is_pair & (value != value.shift())).sum()
        counts[f"{column.name} rises"] = (is_pair & (speed == 1)).sum()
        counts[f"{column.name} falls"] = (is_pair & (speed == -1)).sum()
    return rows.select(**counts).collect()


def _notes(
    motion: Motion, slopes: Mapping[str, int | None], features: Sequence[str], is_monthly: bool
) -> Iterator[Note]:
    if wandering := [f"'{name}'" for name, slope in slopes.items() if slope is None]:
        yield warning(
            "hazards",
            f"No rule says how {', '.join(wandering)} will move, so the hazards learn and forecast from the "
            "value that each loan had when first seen.",
        )
    if is_monthly and any(name in features for name in _ARREARS):
        yield Note(
            "hazards", "Arrears are no feature of the hazards. They are carried forward from the as-of month."
        )
    if RATE_GAP in motion.economic and any(series.spec.role == "market_rate" for series in motion.stand_ins):
        yield Note(
            "hazards",
            "The market rate behind rate_gap is that of the book's own new loans. Every scenario holds it "
            "at its "
            'last value; a series with role = "market_rate" would let it move.',
        )
