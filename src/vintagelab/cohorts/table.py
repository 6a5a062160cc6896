"""Labels a lender's table, one row for each loan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from vintagelab import months
from vintagelab.cohorts.rows import IMMATURE, as_rows, first_reason
from vintagelab.cohorts.table_warnings import assumptions, resolved_only
from vintagelab.errors import StudyError, suggest
from vintagelab.notes import Note, warning
from vintagelab.sources.request import Request
from vintagelab.sources.tabular.columns import ColumnReader, as_labels, read_whole
from vintagelab.sources.tabular.dates import date_span
from vintagelab.sources.tabular.tables import open_tables
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableData

YES, NO = {"1", "true", "yes", "y", "t"}, {"0", "false", "no", "n", "f"}
_MAX_LABELS = 50


@dataclass(frozen=True)
class LabelledTable:
    rows: pl.DataFrame
    notes: list[Note]
    date_span: int
    """The months that one of the table's dates stands for."""


def label_table(paths: Sequence[Path], data: TableData, rule: Outcome, request: Request) -> LabelledTable:
    named = {
        data.id: "data.id",
        data.date: "data.date",
        rule.column: "outcome.column",
        rule.date: "outcome.date",
    }
    keys = {name: key for name, key in named.items() if name} | {
        name: request.key_of(name) for name in request.columns
    }
    cells, reader = read_whole(open_tables(paths, data), keys, data)
    labels = as_labels(cells[str(rule.column)])
    is_event = labels.is_in(_positive_labels(labels, rule, reader))
    month = reader.months(cells[data.date]) if data.date else None
    span = date_span(cells[data.date].head(1_000)) if data.date else 1
    if span == 12 and rule.date:
        raise StudyError(
            f"data.date: '{data.date}' gives only the year, so nobody can tell which events fall inside the "
            "horizon. Give the month."
        )
    if is_event.all() and labels.null_count():
        raise StudyError(
            f"{reader.place(labels)}: every filled cell is an event, and an empty one counts as unknown. If "
            "empty means no event, fill those with 0."
        )
    # Judged on the study's inputs alone, so that adding an analysis never changes which loans are used.
    identifying = pl.DataFrame(
        [cells[name] for name in dict.fromkeys(filter(None, (*named, *request.features)))]
    )
    numbered = pl.int_range(1, len(cells) + 1, eager=True).cast(pl.String)
    rows = pl.select(
        loan_id=cells[data.id].fill_null("row " + numbered) if data.id else numbered,
        month=pl.lit(month, pl.Int32),
        outcome=is_event,
        excluded=first_reason(
            (
                pl.lit(identifying.to_struct().is_first_distinct().not_()) & pl.lit(bool(data.id)),
                "repeats an earlier row",
            ),
            (pl.lit(labels).is_null(), "no outcome"),
        ),
        x=reader.typed(cells, request.columns, request.numeric, month),
    )
    event_month = None
    if rule.date:
        event_month = reader.months(cells[rule.date].set(~is_event.fill_null(False), None))
        _check_undated(is_event & event_month.is_null(), rule, reader.place(cells[rule.date]))
    if data.date:
        rows = _apply_window(rows, event_month, data, rule, span)
    notes = [
        *reader.notes,
        *assumptions(data, rule, span),
        *resolved_only(rows, labels, is_event, event_month, data),
    ]
    if rows.filter(pl.col("excluded").is_null())["loan_id"].is_duplicated().any():
        text = f"Some values of '{data.id}' are on several rows. Each id's rows stay together in every split."
        notes.append(warning("repeated ids", text))
    # Row numbers change when a file is sorted, so the order comes from the values instead.
    order = [pl.col("x").struct[at] for at in range(len(request.features))]
    rows = as_rows(rows).sort(
        "month", *(["loan_id"] if data.id else []), *order, "outcome", "x", maintain_order=True
    )
    return LabelledTable(rows, notes, span)


def _positive_labels(labels: pl.Series, rule: Outcome, reader: ColumnReader) -> list[str]:
    found, place = labels.drop_nulls().unique().sort().to_list(), reader.place(labels)
    if len(found) > _MAX_LABELS:
        raise StudyError(
            f"{place}: {len(found):,} different values, so it is no outcome. Check outcome.column."
        )
    if not rule.positive:
        if 0 < len(odd := (~labels.is_in(YES | NO)).arg_true()) < 0.01 * len(labels):
            raise StudyError(
                f"{place}: data row {odd[0] + 1:,} holds '{labels[odd[0]]}', which is neither yes nor no. "
                "If it is a subtotal, remove it."
            )
        if not set(found) <= YES | NO:
            raise StudyError(
                f"{place}: list the events in outcome.positive. The values are: {', '.join(found)}."
            )
        return list(YES)
    positive = as_labels(pl.Series(rule.positive)).drop_nulls().to_list()
    if set(found) <= YES | NO:
        positive += [label for side in (YES, NO) if side & set(positive) for label in side & set(found)]
    others = [label for label in found if label not in positive]
    for label in sorted(set(positive) - set(found)):
        hint = suggest(label, others)
        if len(others) == len(found):
            raise StudyError(f"outcome.positive: {place} never holds '{label}'. {hint}")
        if hint.startswith("Did"):
            reader.notes.append(warning("labels", f"No loan has the outcome '{label}'. {hint}"))
    for other in others:
        resembles = any(label in other or label.startswith(other) for label in positive if len(label) > 3)
        if resembles and not re.match(r"(no|not|non|never)\b", other):
            count = (labels == other).sum()
            text = (
                f"The outcome '{other}' ({count:,} rows) counts as no event. If it is one, add it to "
                "outcome.positive."
            )
            reader.notes.append(warning("labels", text))
    reader.notes.append(Note("labels", f"These outcomes count as no event: {'; '.join(others)}."))
    return positive


def _check_undated(undated: pl.Series, rule: Outcome, place: str) -> None:
    if undated.any() and rule.undated == "refuse":
        raise StudyError(
            f"{place}: {undated.sum():,} events have no date, the first in data row "
            f"{undated.arg_true()[0] + 1:,}. "
            'Set outcome.undated to "exclude" or "at_start".'
        )


def _apply_window(
    rows: pl.DataFrame, event_month: pl.Series | None, data: TableData, rule: Outcome, span: int
) -> pl.DataFrame:
    shuts = pl.col("month") + rule.horizon - 1
    known = shuts + span - 1 + rule.reporting_lag_months
    reasons = [(pl.col("month").is_null(), "no origination date")]
    if data.observed_until:
        reasons.append((known > months.from_text(data.observed_until), IMMATURE))
    outcome = pl.col("outcome")
    if event_month is not None:
        when = (
            pl.lit(event_month).fill_null(pl.col("month"))
            if rule.undated == "at_start"
            else pl.lit(event_month)
        )
        reasons.append((outcome & when.is_null(), "event has no date"))
        reasons.append((outcome & (when < pl.col("month")), "event dated before the loan"))
        outcome = outcome & (when <= shuts)
    return rows.with_columns(
        outcome=outcome, known=known, excluded=pl.coalesce("excluded", first_reason(*reasons))
    )
