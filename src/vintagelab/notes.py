"""What a stage has to tell the report's reader."""

from typing import NamedTuple

import polars as pl


class Note(NamedTuple):
    topic: str
    text: str
    level: str = "note"
    """A `warning` goes at the top of the report, and a `note` in its appendix."""


def warning(topic: str, text: str) -> Note:
    return Note(topic, text, "warning")


def notes_table(notes: list[Note]) -> pl.DataFrame:
    return pl.DataFrame(notes, schema=dict.fromkeys(Note._fields, pl.String), orient="row")
