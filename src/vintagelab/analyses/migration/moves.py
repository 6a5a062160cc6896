"""The counts that every source of moves is reduced to, and the spelling of grades."""

from collections.abc import Sequence

import polars as pl

from vintagelab.analyses.migration.settings import DEFAULT, EXIT, UNRATED
from vintagelab.errors import StudyError
from vintagelab.models.encoding import RARE
from vintagelab.sources.tabular.cells import as_label, as_text, recode

_MOST_GRADES = 50
_WEIGHT = pl.col("weight")


def tally(moves: pl.DataFrame, step: int) -> pl.DataFrame:
    """Sums by `month`, `from` and `to`, which is null where the later observation is not in the data.

    `moves` also have `weight`, `exposure` and `score`.
    """
    sums = moves.group_by("month", "from", "to").agg(
        rows=pl.len().cast(pl.Int64),
        loans=_WEIGHT.sum(),
        squares=(_WEIGHT**2).sum(),
        exposure=(_WEIGHT * pl.col("exposure")).sum(),
        scored=_WEIGHT.filter(pl.col("score").is_not_null()).sum(),
        score=(_WEIGHT * pl.col("score")).sum(),
    )
    return sums.with_columns(pl.col("from", "to").cast(pl.String), months=step)


def labels_of(names: Sequence[str]) -> list[str]:
    return [as_label(name.strip()) for name in names]


def grades_of(cells: pl.Series, defaults: Sequence[str]) -> pl.Series:
    """Each cell's grade as the user spells it, or `default`, `exit` or `unrated`."""
    values = cells.drop_nulls().unique()
    meanings = dict.fromkeys(labels_of([DEFAULT, *defaults]), DEFAULT) | {EXIT: EXIT, UNRATED: UNRATED}
    texts = [text.strip() for text in as_text(values)]
    names = [meanings.get(as_label(text), text) or UNRATED for text in texts]
    return recode(cells, values, pl.Series(names, dtype=pl.Categorical)).fill_null(UNRATED)


def holders_of(ids: pl.Series, grades: pl.Series) -> pl.DataFrame:
    """How many `loans` ever hold each `grade`."""
    held = pl.DataFrame({"id": ids, "grade": grades}).group_by("grade").agg(loans=pl.col("id").n_unique())
    return held.cast({"grade": pl.String, "loans": pl.Int64})


def spellings_of(holders: pl.DataFrame, column: str, listed: Sequence[str]) -> dict[str, str]:
    """What to call each grade: its commonest spelling, or `RARE` where it would describe one loan."""
    held = holders.group_by("grade").agg(pl.sum("loans")).sort("loans", "grade", descending=[True, False])
    held = held.with_columns(label=pl.Series(labels_of(held["grade"].to_list())))
    if (count := held["label"].n_unique()) > _MOST_GRADES:
        raise StudyError(
            f"migration.grade: '{column}' has {count:,} values, and a rating may have {_MOST_GRADES}. Name a "
            "column of grades."
        )
    is_known = pl.col("label").is_in([*labels_of(listed), DEFAULT, EXIT, UNRATED])
    is_shown = is_known | (pl.sum("loans").over("label") > 1)
    name = pl.when(is_shown).then(pl.first("grade").over("label")).otherwise(pl.lit(RARE))
    return dict(held.select("grade", name=name).iter_rows())
