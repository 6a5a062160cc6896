"""What a table's outcome and exit columns say of each loan."""

import re
from difflib import ndiff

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
_UNKNOWN = r"unknown|not (known|available)|missing|error|tb[cd]|\?+"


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
    _refuse_strays(labels, rule.positive or (), reader)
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


def _refuse_strays(labels: pl.Series, listed: tuple[str, ...], reader: ColumnReader) -> None:
    """Junk would count as no event, and might hide one."""
    counts = dict(labels.drop_nulls().value_counts().iter_rows())
    others = {label: count for label, count in counts.items() if label not in _meant(listed)}
    is_flag = counts.keys() & YES and counts.keys() & NO
    junk = others if is_flag else {label: count for label, count in others.items() if not _has_letters(label)}
    is_worded = all(map(_has_letters, listed)) and len(junk) < len(others)
    is_rare = sum(junk.values()) <= max(1, 0.01 * len(labels))
    strays = list(junk) if is_rare and (is_flag or is_worded) else []
    strays += [label for label in others if re.fullmatch(_UNKNOWN, label)]
    if strays:
        row = labels.is_in(strays).arg_true()[0]
        raise StudyError(
            f"{reader.place(labels, row)}: '{labels[row]}' is neither yes nor no. If it is a subtotal, "
            "remove it. If it means unknown, list it in data.missing."
        )


def _has_letters(label: str) -> bool:
    return any(map(str.isalpha, label))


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
    counts = dict(labels.value_counts().iter_rows())
    for other in others:
        resembles = any(_resembles(other, label) for label in positive if len(label) > 3)
        if resembles and not re.match(r"(no|not|non|never)\b", other):
            text = (
                f"The outcome '{other}' ({counts[other]:,} rows) counts as no event. If it is one, "
                "add it to outcome.positive."
            )
            reader.notes.append(warning("labels", text))
    counted = "; ".join(f"{other} ({counts[other]:,})" for other in others)
    reader.notes.append(Note("labels", f"These outcomes count as no event: {counted}."))
    return positive


def _resembles(other: str, label: str) -> bool:
    edits = sum(not step.startswith(" ") for step in ndiff(other, label))
    return label in other or label.startswith(other) or edits <= len(label[:12]) / 3
