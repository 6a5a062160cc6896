"""Opens CSV and its kin."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from vintagelab.errors import StudyError
from vintagelab.sources.files import Member
from vintagelab.sources.limits import MAX_COLUMNS, MAX_LINE_BYTES
from vintagelab.sources.tabular.ledger import TITLE, Ledger
from vintagelab.sources.tabular.likeness import Sieve
from vintagelab.sources.tabular.plain_blocks import plain_batches
from vintagelab.sources.tabular.table import HEAD_ROWS, Batch, NoTableError, Table, header_row, sifted
from vintagelab.sources.tabular.text_lines import SEPARATORS, LineKeeper

if TYPE_CHECKING:
    import pyarrow as pa

_BLOCK_BYTES = 8 << 20


def open_text(member: Member, encoding: str) -> Table:
    try:
        encoding = codecs.lookup(encoding).name
        with member.open() as stream:
            text = io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding)
            lines = list(islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), HEAD_ROWS))
        separator = _separator(lines)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
        records = [(row, reader.line_num) for row in reader]
    except LookupError:
        raise StudyError(f"data.encoding: '{encoding}' is unknown. Try utf-8, cp1252 or utf-16.") from None
    except UnicodeError:
        raise _wrong_encoding(member) from None
    except csv.Error as error:
        raise StudyError(f"{member.name}: not a table ({error}). Save it as CSV.") from None
    rows = [row for row, _ in records]
    at = header_row(rows)
    if at is None:
        raise _no_table(member, rows, separator)
    header = _full_header(rows[at], rows[at + 1 :])
    title_ends = records[at - 1][1] if at else 0
    header_ends = records[at][1]
    ledger = Ledger(member.name, header_lines=header_ends - title_ends)
    ledger.skip(TITLE, range(1, title_ends + 1))

    def load(sieve: Sieve | None) -> Iterator[Batch]:
        return _batches(member, encoding, LineKeeper(header, separator, header_ends, ledger), sieve)

    return Table(member.name, header, lambda _: load(None), ledger, separator, load_sifted=load)


def _separator(lines: list[str]) -> str:
    best = max(SEPARATORS, key=lambda candidate: _agreement(lines, candidate))
    # Prose has spaces too, so they separate columns only if every line agrees.
    widths = {len(row) for row in csv.reader(lines, delimiter=" ") if row}
    is_spaced = len(widths) == 1 and best not in "".join(lines[:1])
    return " " if is_spaced and max(widths) > 1 else best


def _agreement(lines: list[str], separator: str) -> int:
    """How well a separator cuts the lines into equal rows."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(
        (count * MAX_COLUMNS + min(width, MAX_COLUMNS - 1) for width, count in widths.items()), default=0
    )


def _full_header(header: list[str], rows: list[list[str]]) -> list[str]:
    """A name for each field of a row. Some exports end each row, or only the header, with a separator."""
    widths = Counter(len(row) for row in rows if "".join(row).strip())
    named = max(position for position, name in enumerate(header, 1) if name.strip())
    width = max(named, widths.most_common(1)[0][0]) if widths else named
    if rows and all("".join(row[len(header) :]).strip() for row in rows if len(row) == width):
        width = min(width, len(header))
    return [name.strip() for name in (header + [""] * width)[:width]]


def _batches(member: Member, encoding: str, keeper: LineKeeper, sieve: Sieve | None) -> Iterator[Batch]:
    import pyarrow as pa

    with member.open() as stream:
        try:
            plain = plain_batches(stream, keeper, _BLOCK_BYTES, sieve)
            rest = (yield from plain) if encoding == "utf-8" else stream
            for parsed in _parse(rest, encoding, keeper) if rest else ():
                yield sifted(keeper.place(parsed), sieve)
        except UnicodeError:
            raise _wrong_encoding(member) from None
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise _wrong_encoding(member) from None
            raise StudyError(
                f"{member.name}, after line {keeper.last_line:,}: not a readable table ({error}). "
                "Look for a quote that is never closed."
            ) from None
    keeper.finish()


def _parse(stream: Any, encoding: str, keeper: LineKeeper) -> Iterator["pa.RecordBatch"]:
    # polars pads a short row with nulls and says nothing; pyarrow's parser hands it over.
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    names = [str(at) for at in range(len(keeper.header))]
    return arrow_csv.open_csv(
        stream,
        arrow_csv.ReadOptions(
            use_threads=False,
            block_size=_BLOCK_BYTES,
            skip_rows=keeper.records_read,
            column_names=names,
            encoding=encoding,
        ),
        arrow_csv.ParseOptions(
            delimiter=keeper.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=keeper.set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )


def _no_table(member: Member, rows: list[list[str]], separator: str) -> StudyError:
    if sum(len(row) == 1 and separator in row[0] for row in rows) > len(rows) / 2:
        return StudyError(
            f"{member.name}: each row is wrapped in quotes, as when a spreadsheet saves a file that it "
            "opened as one column. Export it again, with the columns apart."
        )
    return NoTableError(
        f"{member.name}: no table found. It needs a header and rows, with two columns or more, separated by "
        "commas, semicolons, tabs, bars or single spaces."
    )


def _wrong_encoding(member: Member) -> StudyError:
    return StudyError(
        f"{member.name}: the text is in another encoding. Save it as UTF-8, or set data.encoding "
        '("cp1252" for Excel\'s plain CSV, "utf-16" for its Unicode text).'
    )
