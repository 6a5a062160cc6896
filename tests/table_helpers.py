"""Reads a table as a study would, and keeps what the reader had to say."""

import re
from pathlib import Path

import polars as pl

from vintagelab.cohorts.table import label_table
from vintagelab.sources.files import find_files
from vintagelab.sources.request import request_of
from vintagelab.study.schema import Study


def read_table(source, outcome=None, scores=(), **data):
    """Label a path, a frame, or the text of a CSV file. The outcome is `bad`, over twelve months."""
    if isinstance(source, pl.DataFrame):
        source.write_parquet("loans.parquet")
        source = "loans.parquet"
    elif "\n" in source:
        Path("loans.csv").write_bytes(source.encode())
        source = "loans.csv"
    study = Study(
        data={"format": "table", **data},
        outcome={"column": "bad", "horizon_months": 12} | (outcome or {}),
        models={name: {"kind": "column", "column": name} for name in scores} or {"logistic": {}},
    )
    return label_table(find_files(source, Path.cwd()), study.data, study.outcome, request_of(study))


def said(table, topic):
    return " ".join(note.text for note in table.notes if note.topic == topic)


def lines_accounted(table):
    """The total in the note on lines, checked against its parts; None where nothing was skipped."""
    text = said(table, "lines")
    if not text:
        return None
    total, *parts = (int(count.replace(",", "")) for count in re.findall(r"(?:has|[:;]) ([\d,]+) ", text))
    assert sum(parts) == total
    assert parts[0] == len(table.rows)
    return total
