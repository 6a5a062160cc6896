"""What a table's outcome and exit columns say of each loan."""

import re

import polars as pl

from vintagelab.errors import StudyError, suggest
from vintagelab.notes import Note, warning
from vintagelab.sources.tabular.cells import as_label, as_labels, as_text
from vintagelab.sources.tabular.columns import ColumnReader
from vintagelab.sources.tabular.numbers import SPREADSHEET_ERROR
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableExits

YES = {"1", "true", "yes", "y", "t"}
NO = {"0", "false", "no", "n", "f"}
_MAX_LABELS = 50


def read_labels(cells: pl.Series, listed: tuple[str, ...], reader: ColumnReader) -> pl.Series:
    """Outcomes or exits in one spelling. A code in `data.missing` is null, unless it has a meaning here."""
    return reader.without_missing(as_labels(cells), kept=_meant(listed))


def read_events(labels: pl.Series, rule: Outcome, reader: ColumnReader) -> pl.Series:
    """Whether each row had the event; null where its cell is empty."""
    found = labels.drop_nulls().unique().sort().to_list()
    if len(found) > _MAX_LABELS:
        raise StudyError(
            f"{reader.place(labels)}: {len(found):,} different values, so it is no outcome. "
            "Check outcome.column."
        )
    _refuse_strays(labels, found, rule.positive or (), reader)
    if rule.positive:
        is_event = labels.is_in(_positive_labels(labels, found, rule.positive, reader))
    elif set(found) <= YES | NO:
        is_event = labels.is_in(YES)
    else:
        raise StudyError(
            f"{reader.place(labels)}: list the events in outcome.positive. The values are: "
            f"{', '.join(found)}."
        )
    if is_event.all() and labels.null_count():
        raise StudyError(
            f"{reader.place(labels)}: every filled cell is an event, and an empty one counts as unknown. If "
            "empty means no event, fill those with 0."
        )
    return is_event


def read_causes(cells: pl.Series, exits: TableExits, reader: ColumnReader) -> pl.Series:
    """How each loan left the book; null for one that is still open, and `unknown` where the cell is lost."""
    meanings: dict[str, str] = {}
    for kind in exits.model_fields_set:
        for label in as_labels(pl.Series(getattr(exits, kind), dtype=pl.String)).drop_nulls():
            if meanings.setdefault(label, kind) != kind:
                raise StudyError(f"data.exits: '{label}' is listed with two meanings. Keep one.")
    meanings.setdefault("0", "open")
    spelt = as_labels(cells)
    labels = read_labels(spelt, tuple(meanings), reader)
    unlisted = [label for label in labels.drop_nulls().unique().sort() if label not in meanings]
    if unlisted:
        raise StudyError(
            f"{reader.place(cells, labels.index_of(unlisted[0]))}: what does '{unlisted[0]}' mean? "
            "List it in [data.exits], under default, prepayment, transfer, other or open."
        )
    causes = labels.replace_strict(meanings, default=None, return_dtype=pl.String).replace("open", None)
    is_lost = (labels.is_null() & spelt.is_not_null()) | as_text(cells).str.contains(SPREADSHEET_ERROR)
    return causes.set(is_lost.fill_null(False), "unknown")


def _meant(listed: tuple[str, ...]) -> set[str]:
    return YES | NO | {as_label(label.strip()) for label in listed}


def _refuse_strays(
    labels: pl.Series, found: list[str], listed: tuple[str, ...], reader: ColumnReader
) -> None:
    """A rare other value in a column of yes and no is junk or a subtotal, and might hide an event."""
    meant = _meant(listed)
    is_flag = set(found) & YES and set(found) & NO
    if is_flag and not set(found) <= meant:
        odd = (~labels.is_in(meant)).arg_true()
        if len(odd) <= max(1, 0.01 * len(labels)):
            raise StudyError(
                f"{reader.place(labels, odd[0])}: '{labels[odd[0]]}' is neither yes nor no. If it is a "
                "subtotal, remove it. If it means unknown, list it in data.missing."
            )


def _positive_labels(
    labels: pl.Series, found: list[str], listed: tuple[str, ...], reader: ColumnReader
) -> list[str]:
    positive = as_labels(pl.Series(listed)).drop_nulls().to_list()
    if set(found) <= YES | NO:
        positive += [label for side in (YES, NO) if side & set(positive) for label in side & set(found)]
    others = [label for label in found if label not in positive]
    for label in sorted(set(positive) - set(found)):
        hint = suggest(label, others)
        if len(others) == len(found):
            raise StudyError(f"outcome.positive: {reader.place(labels)} never holds '{label}'. {hint}")
        if hint.startswith("Did"):
            reader.notes.append(warning("labels", f"No loan has the outcome '{label}'. {hint}"))
    for other in others:
        resembles = any(label in other or label.startswith(other) for label in positive if len(label) > 3)
        if resembles and not re.match(r"(no|not|non|never)\b", other):
            text = (
                f"The outcome '{other}' ({(labels == other).sum():,} rows) counts as no event. If it is one, "
                "add it to outcome.positive."
            )
            reader.notes.append(warning("labels", text))
    reader.notes.append(Note("labels", f"These outcomes count as no event: {'; '.join(others)}."))
    return positive
