"""Opens the files whose columns have types: Parquet, SAS and Stata."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.sources.files import Member
from vintagelab.sources.tabular.frames import to_polars
from vintagelab.sources.tabular.ledger import Ledger
from vintagelab.sources.tabular.table import Batch, Table

_BATCH_ROWS = 500_000


def open_parquet(member: Member) -> Table:
    with member.open() as stream:
        frame = pl.scan_parquet(stream.read() if member.inside else member.path, glob=False)
    return _table(member, frame, "Parquet")


def open_sas(member: Member, encoding: str) -> Table:
    """`encoding` overrules the one that the file declares."""
    import pandas as pd

    with member.open() as stream, _refusing_damage(member, "SAS"):
        declared = "infer" if encoding == "utf-8" else encoding
        frame = pd.read_sas(io.BytesIO(stream.read()), format="sas7bdat", encoding=declared)
    return _table(member, to_polars(frame).lazy(), "SAS")


def open_stata(member: Member) -> Table:
    import pandas as pd

    with member.open() as stream, _refusing_damage(member, "Stata"):
        frame = to_polars(pd.read_stata(io.BytesIO(stream.read())))
    # One labelled code, such as 99 for "refused", does not make a column of ages a category.
    return _table(member, frame.cast({pl.selectors.categorical(): pl.String}).lazy(), "Stata")


def _table(member: Member, frame: pl.LazyFrame, kind: str) -> Table:
    with _refusing_damage(member, kind):
        schema = frame.collect_schema()
    names = [name for name, dtype in schema.items() if not dtype.is_nested() and dtype != pl.Binary]
    categories = tuple(name for name in names if isinstance(schema[name], pl.Categorical | pl.Enum))

    def load(positions: list[int]) -> Iterator[Batch]:
        wanted = frame.select(pl.selectors.by_name(names[at]).alias(str(at)) for at in positions)
        for start in count(0, _BATCH_ROWS):
            with _refusing_damage(member, kind):
                cells = wanted.slice(start, _BATCH_ROWS).collect()
            if len(cells):
                yield Batch(cells, pl.int_range(len(cells), dtype=pl.UInt32, eager=True) + (start + 1))
            if len(cells) < _BATCH_ROWS:
                return

    return Table(member.name, names, load, Ledger(member.name, unit="row"), categories=categories)


@contextmanager
def _refusing_damage(member: Member, kind: str) -> Iterator[None]:
    """A damaged binary file fails wherever its reader happens to be, with any kind of error."""
    try:
        yield
    except MemoryError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        raise StudyError(f"{member.name}: not a whole {kind} file ({error}). Export it again.") from None
