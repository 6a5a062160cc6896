"""Which of a table's columns to offer as features, and why to leave out each of the others."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from vintagelab.checks.leaks import leak_reason
from vintagelab.drafting.guessing import Guesses
from vintagelab.drafting.naming import BEFORE_THE_LOAN, first_named, suggests
from vintagelab.errors import StudyError
from vintagelab.sources.limits import MAX_FEATURES

_CODE = r"\b(zip|postal|postcode|naics|sic|msa|code)\b"
_KEY = r"\b(id|key|uuid|guid)\b|(loan|member|cust|customer|client|app|listing)(id|key)\b"
_NUMBERED = r"\b(no|nr|num|number|ref|reference|index)\b"
_ACCRUES = (
    r"\b(principal|interest|customer|total|cumulative) (payments|repayments)\b|\b(paid|repaid|received)\b"
    r"|\b(collected|accrued|outstanding|remaining|to date|ytd|ltd)\b|\b(collection|late|service) fees?\b"
    r"|\bcurrent (balance|upb|principal)\b|\b(gross|net) principal loss\b"
)
_AMOUNT_LENT = r"^(loan|funded|orig\w*) ?(original )?(amount|amnt|amt|balance)$|^(amount|principal)$"
_FEW_LEVELS = 20
_MANY_LEVELS = 200

Features = dict[str, str | None]
"""Each column, with the reason to leave it out if there is one."""


def sift_features(
    guess: Guesses,
    taken: Collection[str | None],
    date: str | None = None,
    is_event: pl.Series | None = None,
    at_origination: bool = True,
) -> Features:
    """`at_origination` is false for snapshots, which may honestly hold what has happened so far."""
    dated = guess.reader.months(guess.cells[date]) if date else None
    sieve = _Sieve(guess, dated, is_event, at_origination)
    found: Features = {}
    for column in guess.cells:
        if column.name not in taken:
            try:
                found[column.name] = sieve.objection(column)
            except StudyError as error:
                found[column.name] = str(error).split(": ", 1)[-1]
    for name in [name for name, reason in found.items() if not reason][MAX_FEATURES:]:
        found[name] = f"a study may have {MAX_FEATURES} features"
    return found


@dataclass(frozen=True)
class _Sieve:
    guess: Guesses
    dated: pl.Series | None
    is_event: pl.Series | None
    at_origination: bool

    def objection(self, column: pl.Series) -> str | None:
        if column.drop_nulls().n_unique() < 2:
            return "it does not vary"
        values = self.guess.reader.feature(column, self.dated)
        is_date = column.name in self.guess.dates
        return (
            self._as_date(values)
            or self._as_leak(values)
            or (None if is_date else _as_id(values.drop_nulls()))
            or self._as_accrual(values)
            or self._as_other_role(values)
        )

    def _as_date(self, values: pl.Series) -> str | None:
        if values.name not in self.guess.dates:
            is_unread = (
                suggests(values.name, r"(?<!to )\b(date|dt)$|\w d$") and values.n_unique() > _FEW_LEVELS
            )
            return "if it is a date, run init again with --date-format" if is_unread else None
        if self.dated is None:
            return "a date"
        if self.guess.cells[values.name].cast(pl.Float64, strict=False).count():
            return "a date written as a number, which a model would take for an amount"
        if (values < 0).any():
            return f"suspected leak: a date after {'origination' if self.at_origination else 'the snapshot'}"
        return None

    def _as_leak(self, values: pl.Series) -> str | None:
        if self.is_event is None:
            return None
        outcome = self.is_event.drop_nulls().cast(pl.Int8).to_numpy()
        reason = leak_reason(values.filter(self.is_event.is_not_null()), outcome)
        return reason and f"suspected leak: {reason}"

    def _as_accrual(self, values: pl.Series) -> str | None:
        if not (self.at_origination and values.dtype.is_numeric()):
            return None
        if suggests(values.name, _ACCRUES) and not suggests(values.name, BEFORE_THE_LOAN):
            return "suspected leak: its name suggests an amount that builds up after origination"
        lent = first_named(self.guess.cells.columns, _AMOUNT_LENT)
        if lent and self.is_event is not None and self.is_event.sum() >= 10:
            is_whole = values == self.guess.cells[lent].cast(pl.Float64, strict=False)
            good = pl.select(pl.lit(is_whole).filter(~self.is_event).mean()).item() or 0
            bad = pl.select(pl.lit(is_whole).filter(self.is_event).mean()).item() or 0
            if good > max(0.2, 10 * bad):
                return f"suspected leak: it reaches '{lent}' only in good loans, as an amount repaid does"
        return None

    def _as_other_role(self, values: pl.Series) -> str | None:
        if values.name == self.guess.score:
            return "an existing score: see [models]"
        if not values.dtype.is_numeric():
            return None
        if suggests(values.name, "^(weight|wgt)$"):
            return "if it is a sampling weight, name it in data.weight"
        if self.dated is not None and ((values - self.dated // 12).abs() <= 1).sum() > 0.9 * len(values):
            return "it restates the origination year"
        return None


def _as_id(values: pl.Series) -> str | None:
    distinct = values.n_unique()
    if distinct <= _FEW_LEVELS:
        return None
    reason = f"an id, a code or free text, with {distinct:,} values"
    is_mostly_distinct = distinct > len(values) / 2
    if not values.dtype.is_numeric():
        is_many = distinct > _MANY_LEVELS or is_mostly_distinct
        return reason if is_many or suggests(values.name, f"{_CODE}|{_KEY}") else None
    if not ((values >= 0) & (values == values.round())).all():
        return None
    if suggests(values.name, f"{_CODE}|{_KEY}") or (is_mostly_distinct and suggests(values.name, _NUMBERED)):
        return reason
    if distinct < len(values):
        return None
    if values.is_sorted():
        return "it numbers the rows"
    # Amounts vary by more than a few per cent. Serial numbers share their first digits.
    return reason if values.to_frame("id").select(pl.max("id") < 1.1 * pl.min("id")).item() else None
