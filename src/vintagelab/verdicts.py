"""A claim, as a value. The report words its conclusions from these alone."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import polars as pl

from vintagelab.tables import Schema, numbers, texts

ALPHA = 0.05
"""The chance of any false `yes` to one question, over a whole study."""

ALL_MODELS = "(all models)"
"""The subject of a verdict on the mean over models."""

Answer = Literal["yes", "no", "undecided"]


class Verdict(NamedTuple):
    question: str
    subject: str
    other: str | None
    answer: Answer
    """`no` means that an effect large enough to matter is ruled out, not merely that none was shown."""
    p_value: float | None
    """Corrected for every test of this question in the study."""
    text: str


VERDICTS = Schema(
    "Every claim that the report makes.",
    texts("question subject other answer") | numbers("p_value") | texts("text"),
)


def verdicts_table(verdicts: Iterable[Verdict]) -> pl.DataFrame:
    return pl.DataFrame(list(verdicts), schema=VERDICTS.columns, orient="row")
