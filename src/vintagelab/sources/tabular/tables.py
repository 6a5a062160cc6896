"""Reads a lender's table, however it was saved, as batches of text cells."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab.errors import StudyError, suggest
from vintagelab.names import fold
from vintagelab.sources.files import Member, members
from vintagelab.sources.limits import MAX_COLUMNS, MAX_LINE_BYTES
from vintagelab.study.own_data import OwnData

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".pq", ".xlsx", ".xlsm", ".xls", ".ods", ".zip")
_HEAD_ROWS = 50


@dataclass
class Table:
    name: str
    header: list[str]
    batches: Iterator[pl.DataFrame]
    """Columns by position, as in `header`."""
    separator: str | None = None
    """Empty for a workbook, and None for Parquet."""
    categories: tuple[str, ...] = ()
    """Columns that the file itself declares to be categories."""

    def has(self, column: str) -> bool:
        return fold(column) in map(fold, self.header)

    def position(self, column: str, key: str) -> int:
        exact = [at for at, name in enumerate(self.header) if name == column]
        found = exact or [at for at, name in enumerate(self.header) if fold(name) == fold(column)]
        if not found:
            raise StudyError(f"{key}: {self.name} has no column '{column}'. {suggest(column, self.header)}")
        if len(found) > 1:
            raise StudyError(f"{key}: {self.name} has {len(found)} columns called '{column}'. Rename one.")
        return found[0]

    def read(self, keys: dict[str, str]) -> Iterator[pl.DataFrame]:
        """The columns in `keys`, which maps each to the study key that names it. Empty cells are null."""
        positions = {column: self.position(column, key) for column, key in keys.items()}
        for batch in self.batches:
            cells = batch.select(
                _tidy(pl.nth(at), batch.dtypes[at]).alias(name) for name, at in positions.items()
            )
            yield cells.filter(~_is_filler(batch, self.header)) if self.separator is not None else cells


def _tidy(cell: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    text = (cell.dt.total_days() if dtype == pl.Duration else cell).cast(pl.String).str.strip_chars()
    if dtype.is_float():
        # A frame with a gap holds its whole numbers, such as 200312, as floats.
        text = text.str.strip_suffix(".0")
    return text.replace("", None)


def _is_filler(batch: pl.DataFrame, header: list[str]) -> pl.Series:
    """Empty rows, repeated headers and rows of totals."""
    texts = [pl.nth(at).cast(pl.String).fill_null("").str.strip_chars() for at in range(batch.width)]
    suspects = batch.select((texts[0] == "") | (texts[0] == header[0])).to_series()
    filler = batch.select(
        texts[0].str.contains(r"(?i)^((\d{4}|grand|sub) ?)?(totals?|average)( \d{4})?:?$")
    ).to_series()
    if suspects.any():
        empty = pl.all_horizontal(text == "" for text in texts)
        repeated = pl.all_horizontal(text == name for text, name in zip(texts, header, strict=True))
        filler |= batch.select(empty | repeated).to_series()
    return filler


def open_tables(paths: Sequence[Path], data: OwnData) -> Iterator[Table]:
    """Each table among the files. A file named alone is read whatever its suffix."""
    found = [member for path in paths for member in members(Member(path))]
    tables = [member for member in found if member.file_name.endswith(TABLE_SUFFIXES) or len(found) == 1]
    if not tables:
        raise StudyError(f"data.path: no CSV, TSV, Parquet or xlsx file is in {paths[0].parent}.")
    for member in tables:
        if member.file_name.endswith((".parquet", ".pq")):
            table = _open_parquet(member)
        elif member.file_name.endswith((".xlsx", ".xlsm", ".xls", ".ods")):
            table = _open_workbook(member, data.sheet)
        else:
            table = _open_text(member, data.encoding)
        if len(table.header) > MAX_COLUMNS:
            raise StudyError(f"{table.name}: more than {MAX_COLUMNS:,} columns. Export only those you need.")
        yield table


def _open_parquet(member: Member) -> Table:
    with member.open() as stream:
        frame = pl.scan_parquet(stream.read() if member.inside else member.path, glob=False)
    try:
        names = [name for name, dtype in frame.collect_schema().items() if not dtype.is_nested()]
    except pl.exceptions.ComputeError as error:
        raise StudyError(f"{member.name}: not a whole Parquet file ({error}). Export it again.") from None

    def batches() -> Iterator[pl.DataFrame]:
        yield from frame.select(pl.selectors.by_name(names)).collect_batches(chunk_size=200_000)

    return Table(
        member.name,
        names,
        batches(),
        categories=tuple(frame.select(pl.selectors.categorical() | pl.selectors.enum()).collect_schema()),
    )


def _open_workbook(member: Member, sheet: str | None) -> Table:
    import fastexcel

    try:
        with member.open() as stream:
            workbook = fastexcel.read_excel(stream.read())
        if sheet and sheet not in workbook.sheet_names:
            raise StudyError(
                f"data.sheet: {member.name} has no '{sheet}'. {suggest(sheet, workbook.sheet_names)}"
            )
        sheets = {
            name: workbook.load_sheet(name, header_row=None, dtypes="string").to_polars()
            for name in ([sheet] if sheet else workbook.sheet_names)
        }
    except fastexcel.FastExcelError as error:
        raise StudyError(f"{member.name}: not a readable workbook ({error}). Save it again.") from None
    filled = {name: cells for name, cells in sheets.items() if cells.width > 1 and cells.height > 1}
    largest = max((cells.width * cells.height for cells in filled.values()), default=0)
    # A sheet of notes beside the loans is no rival table.
    filled = {name: cells for name, cells in filled.items() if 20 * cells.width * cells.height > largest}
    if len(filled) > 1:
        raise StudyError(
            f"{member.name} has several tables. Set data.sheet (for init, --sheet) to one of: "
            f"{', '.join(filled)}."
        )
    cells = next(iter(filled.values()), pl.DataFrame())
    rows = [[cell or "" for cell in row] for row in cells.head(_HEAD_ROWS).rows()]
    at = _header_row(rows, member.name)
    return Table(member.name, [name.strip() for name in rows[at]], iter([cells[at + 1 :]]), separator="")


def _open_text(member: Member, encoding: str) -> Table:
    try:
        encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise StudyError(f"data.encoding: '{encoding}' is unknown. Try utf-8, cp1252 or utf-16.") from None
    try:
        with member.open() as stream:
            text = io.TextIOWrapper(stream, encoding)
            lines = list(islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), _HEAD_ROWS))
        separator = max(",;\t|", key=lambda candidate: _agreement(lines, candidate))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = [(row, reader.line_num) for row in reader]
    except UnicodeError:
        raise _wrong_encoding(member) from None
    except csv.Error as error:
        raise StudyError(f"{member.name}: not a table ({error}). Save it as CSV.") from None
    at = _header_row([row for row, _ in rows], member.name)
    header, header_ends = rows[at]
    # Some exports end each row, or only the header, with a separator.
    widths = Counter(len(row) for row, _ in rows[at + 1 :] if "".join(row).strip())
    named = max(position for position, name in enumerate(header, 1) if name.strip())
    width = max(named, widths.most_common(1)[0][0]) if widths else named
    if any("".join(row[len(header) :]).strip() for row, _ in rows[at + 1 :]):
        width = len(header)
    header = [name.strip() for name in (header + [""] * width)[:width]]
    return Table(
        member.name, header, _text_batches(member, encoding, separator, header_ends, width), separator
    )


def _agreement(lines: list[str], separator: str) -> int:
    """How well a separator cuts the lines into equal rows."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(
        (count * MAX_COLUMNS + min(width, MAX_COLUMNS - 1) for width, count in widths.items()), default=0
    )


def _header_row(rows: list[list[str]], name: str) -> int:
    """The first row that is nearly as full as any. Titles above it fill a cell or two."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if sum(count > 1 for count in filled) < 2:
        raise StudyError(f"{name}: no table found. It needs a header and rows, with two columns or more.")
    return next(at for at, count in enumerate(filled) if count > 0.7 * max(filled))


def _text_batches(
    member: Member, encoding: str, separator: str, skip: int, width: int
) -> Iterator[pl.DataFrame]:
    # polars pads a short row with nulls and says nothing; pyarrow's parser names the line.
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    ragged: list[Any] = []

    def on_ragged(row: Any) -> str:
        if not row.text.strip(f" \t\x1a{separator}"):
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(at) for at in range(width)]
    with member.open() as stream:
        try:
            for batch in arrow_csv.open_csv(
                stream,
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=8 << 20,
                    skip_rows=skip,
                    column_names=names,
                    encoding=encoding,
                ),
                arrow_csv.ParseOptions(
                    delimiter=separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_ragged,
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ):
                yield pl.DataFrame(batch)
        except UnicodeError:
            raise _wrong_encoding(member) from None
        except pa.ArrowInvalid as error:
            if not ragged:
                raise StudyError(f"{member.name}: not a readable table ({error}). Export it again.") from None
            raise StudyError(
                f"{member.name}, line {ragged[0].number:,}: {ragged[0].actual_columns} fields where the "
                "header "
                f"has {width}. The file is cut off, or the line is not a loan. Mend the line, or export "
                "again."
            ) from None


def _wrong_encoding(member: Member) -> StudyError:
    return StudyError(
        f"{member.name}: the text is in another encoding. Save it as UTF-8, or set data.encoding "
        '("cp1252" for Excel\'s plain CSV, "utf-16" for its Unicode text).'
    )
