"""A score that is already in the data."""

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.sources.tabular.columns import as_labels
from vintagelab.study.model import ModelSpec


def existing_score(name: str, spec: ModelSpec, column: pl.Series) -> pl.Series:
    """The column as a score in which higher is riskier."""
    if spec.order:
        grades = as_labels(column.cast(pl.String))
        order = as_labels(pl.Series(spec.order)).to_list()
        if unlisted := sorted(set(grades.drop_nulls()) - set(order)):
            raise StudyError(
                f"models.{name}.order does not list the grade '{unlisted[0]}'. Add it in its place."
            )
        return grades.replace_strict(order, range(len(order)), return_dtype=pl.Float64)
    score = column / 100 if spec.percent else -column if spec.higher_is == "safer" else column
    if spec.is_probability and not score.is_between(0, 1).all():
        raise StudyError(
            f"models.{name}: '{spec.column}' runs from {column.min()!s} to {column.max()!s}, so it is no "
            "probability. "
            'Set higher_is to "riskier" or "safer", or percent = true.'
        )
    return score
