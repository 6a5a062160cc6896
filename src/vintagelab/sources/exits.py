"""What the codes in an exit column mean."""

from functools import cache

import polars as pl

from vintagelab.sources.spells import Exit
from vintagelab.sources.tabular.cells import as_labels
from vintagelab.study.monthly_data import Exits

UNLISTED_EXITS = "Exits with a code that [data.exits] does not list, which are no defaults"


def read_exits(texts: pl.Series, exits: Exits) -> pl.DataFrame:
    """For each of a few distinct texts, its `exit`, and `listed`: whether `[data.exits]` has it.

    A number that is not listed is another exit. For any other text that is not, `exit` is null.
    """
    # Sorted so that a code which the user lists wins over a default that has the same code.
    meanings = _meanings(tuple(sorted(exits, key=lambda entry: entry[0] in exits.model_fields_set)))
    label = pl.lit(as_labels(texts.replace("", None)))
    listed = label.replace_strict(meanings, default=None, return_dtype=pl.Int8)
    listed = pl.when(label.is_null() & _is_blank(texts)).then(Exit.OPEN).otherwise(listed)
    unlisted = pl.when(label.str.contains(r"^\d+$")).then(Exit.OTHER)
    return pl.select(exit=pl.coalesce(listed, unlisted).cast(pl.Int8), listed=listed.is_not_null())


@cache
def _meanings(listed: tuple[tuple[str, tuple[str, ...]], ...]) -> dict[str, int]:
    return {
        label: int(Exit[kind.upper()])
        for kind, codes in listed
        for label in as_labels(pl.Series(codes, dtype=pl.String)).drop_nulls()
    }


def _is_blank(texts: pl.Series) -> pl.Series:
    """A spreadsheet's error, such as #REF!, may stand where a code was."""
    return ~texts.str.starts_with("#").fill_null(False) | (texts == "#N/A")
