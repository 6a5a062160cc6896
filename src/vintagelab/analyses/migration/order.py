"""Puts grades in order of risk."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from vintagelab.analyses.migration.moves import labels_of
from vintagelab.analyses.migration.settings import DEFAULT
from vintagelab.errors import StudyError

_BORNE_OUT = 0.8
"""A scale's own order stands if it has this share of the separation that the best order would give."""


def listed_order(grades: Sequence[str], listed: Sequence[str], key: str) -> list[str]:
    """Every listed grade, in the data's spelling where the data has it."""
    spelled = dict(zip(labels_of(grades), grades, strict=True))
    wanted = dict(zip(labels_of(listed), listed, strict=True))
    if unlisted := [grade for label, grade in spelled.items() if label not in wanted]:
        raise StudyError(
            f"{key} does not list the grade '{unlisted[0]}'. Add it in its place, or to migration.default."
        )
    return [spelled.get(label, name) for label, name in wanted.items()]


def found_order(grades: Sequence[str], moves: pl.DataFrame) -> list[str]:
    """By their names, read as numbers or as an agency's letters, unless their risk contradicts that."""
    observed = pl.col("loans").filter(pl.col("to").is_not_null()).sum()
    risks = moves.group_by("from").agg(
        size=pl.sum("loans"),
        by_score=pl.sum("score") / pl.sum("scored"),
        by_defaults=pl.col("loans").filter(pl.col("to") == DEFAULT).sum() / observed,
    )
    risks = pl.DataFrame({"from": grades}).join(risks, on="from", how="left", maintain_order="left")
    risks = risks.fill_nan(None)
    risk = risks["by_score" if risks["by_score"].n_unique() > 1 else "by_defaults"]
    size = (risks["size"] * risk.is_not_null()).fill_null(0).to_numpy()
    values = risk.fill_null(0).to_numpy()
    separations = np.outer(size, size) * (values - values[:, None])

    def agreement(order: list[str]) -> float:
        at = [grades.index(grade) for grade in order]
        best = np.abs(separations).sum() / 2
        return float(np.triu(separations[np.ix_(at, at)]).sum() / best) if best else 1.0

    readings = [sorted(grades, key=_as_agency), sorted(grades, key=_as_numbers)]
    if all(grade[:1].isdecimal() for grade in grades):
        return max(readings[1], readings[1][::-1], key=agreement)
    best = max(*readings, *(order[::-1] for order in readings), key=agreement)
    if agreement(best) >= _BORNE_OUT:
        return best
    return sorted(readings[1], key=lambda grade: values[grades.index(grade)])


def _as_numbers(grade: str) -> tuple[object, ...]:
    """So that 2 comes before 10, and 3+ before 3 and 3-."""
    stem = grade.lower().rstrip("+-")
    parts = [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", stem))]
    return parts, grade.endswith("-") - grade.endswith("+")


def _as_agency(grade: str) -> tuple[object, ...]:
    """So that AAA comes before AA, and Baa1 before Ba1."""
    letters = re.split(r"[^a-z]", grade.lower())[0]
    return letters[:1], -len(letters), _as_numbers(grade)
