"""Opens the sheets of a workbook."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from vintagelab.errors import StudyError, suggest
from vintagelab.names import fold
from vintagelab.notes import Note
from vintagelab.sources.files import Member
from vintagelab.sources.tabular.ledger import TITLE, Ledger
from vintagelab.sources.tabular.table import HEAD_ROWS, Batch, NoTableError, Table, header_row

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_NOTES_SHARE = 0.05
"""A sheet with other columns, and less than this share of the largest one's cells, is no rival table."""


def open_workbook(member: Member, chosen: tuple[str, ...]) -> list[Table]:
    """The chosen sheets, or else the only one that holds a large table."""
    import fastexcel

    try:
        with member.open() as stream:
            workbook = fastexcel.read_excel(stream.read())
        for name in set(chosen) - set(workbook.sheet_names):
            hint = suggest(name, workbook.sheet_names)
            raise StudyError(f"data.sheet: {member.name} has no '{name}'. {hint}")
        sheets = {name: _load(workbook, name) for name in chosen or workbook.sheet_names}
    except fastexcel.FastExcelError as error:
        raise StudyError(f"{member.name}: not a readable workbook ({error}). Save it again.") from None
    tables = {name: table for name, cells in sheets.items() if (table := _table(member, name, cells))}
    if not tables:
        raise NoTableError(f"{member.name}: no table found. It needs a header and rows.")
    if not chosen:
        main = _main_sheet(member, tables, sheets)
        tables = {main: tables[main]}
    if unread := [name for name in workbook.sheet_names if name not in tables]:
        text = f"These sheets of {member.name} were not read: {', '.join(unread)}. See data.sheet."
        next(iter(tables.values())).ledger.unread.append(Note("not read", text))
    return list(tables.values())


def _load(workbook: "ExcelReader", name: str) -> pl.DataFrame:
    """Every cell as text. The library's own text stops at nine decimals, so numbers are loaded apart."""
    texts = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    floats = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = {}
    for at, (text, exact) in enumerate(zip(texts, floats, strict=True)):
        is_rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
        columns[str(at)] = exact.cast(pl.String).zip_with(is_rounded, text)
    return pl.DataFrame(columns)


def _table(member: Member, sheet: str, cells: pl.DataFrame) -> Table | None:
    rows = [[cell or "" for cell in row] for row in cells.head(HEAD_ROWS).rows()]
    at = header_row(rows)
    if at is None:
        return None
    ledger = Ledger(f"{member.name} > {sheet}", unit="row")
    ledger.skip(TITLE, range(1, at + 1))

    def load(_: list[int]) -> Iterator[Batch]:
        yield Batch(cells[at + 1 :], pl.int_range(at + 2, len(cells) + 1, dtype=pl.UInt32, eager=True))

    return Table(ledger.name, [name.strip() for name in rows[at]], load, ledger, separator="")


def _main_sheet(member: Member, tables: dict[str, Table], sheets: dict[str, pl.DataFrame]) -> str:
    sizes = {name: sheets[name].width * sheets[name].height for name in tables}
    main = max(sizes, key=sizes.__getitem__)
    columns = set(map(fold, tables[main].header))
    rivals = [
        name
        for name, table in tables.items()
        if sizes[name] > _NOTES_SHARE * sizes[main]
        or len(columns.intersection(map(fold, table.header))) > len(columns) / 2
    ]
    if len(rivals) > 1:
        raise StudyError(
            f"{member.name} has several tables: {', '.join(rivals)}. Set data.sheet (for init, --sheet) to "
            "one of them, or to a list of those that hold loans."
        )
    return main
