"""What the commands print. rich is imported only to print, so that `--help` answers at once."""

import codecs
import io
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl
    from rich.console import Console

    from vintagelab.engine.upkeep import Usage
    from vintagelab.results.named_tables import NamedTables, Results

_PLAIN = {"\N{MINUS SIGN}": "-", "\N{LESS-THAN OR EQUAL TO}": "<=", "\N{GREATER-THAN OR EQUAL TO}": ">="}
_STYLES = {"problem": "bold red", "open": "bold yellow", "clear": "bold green", "fact": "bold"}
_UNLIMITED = 10_000


def survive_narrow_encodings() -> None:
    """Redirected output on Windows is cp1252, which has no minus sign, let alone a user's Greek."""
    codecs.register_error("vintagelab", _spell_plainly)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="vintagelab")


def _spell_plainly(error: Any) -> tuple[str, int]:
    character = error.object[error.start]
    return _PLAIN.get(character) or ascii(character)[1:-1], error.start + 1


def _console() -> "Console":
    """Piped output is never wrapped, so that it can be searched by line."""
    from rich.console import Console

    width = None if sys.stdout.isatty() else _UNLIMITED
    return Console(markup=False, highlight=False, emoji=False, width=width)


def print_findings(results: "Results") -> None:
    from rich.padding import Padding
    from rich.text import Text

    console = _console()
    for status, question, answer, _, text in results.board.iter_rows():
        console.print(
            Text.assemble((f"{status.upper():9}", _STYLES[status]), (question, "bold"), " ", answer)
        )
        console.print(Padding(Text(text), (0, 0, 0, 9), expand=False))
        console.print()
    if results.board.is_empty():
        console.print(*results.findings)


def print_plan(planned: "NamedTables") -> None:
    _print_frame(planned.accounting)
    if len(planned.windows):
        _print_frame(planned.windows)
        fits = planned.windows["fits"].sum()
        print(f"{fits:,} fits on {len(planned.windows)} training sets, besides any cross-validation.")


def print_usage(usage: "Usage") -> None:
    from rich.filesize import decimal

    if usage.kinds:
        rows = [(name, f"{kind.entries:,}", decimal(kind.size)) for name, kind in usage.kinds.items()]
        _print_table(["kind", "entries", "size"], [False, True, True], rows)
    print(f"{usage.folder} holds {decimal(usage.size)}, and keeps to {decimal(usage.limit)}.")
    if usage.live_runs:
        print(f"Runs that are using it now: {usage.live_runs}. What they use is kept.")


def _print_frame(frame: "pl.DataFrame") -> None:
    columns = [column for column in frame if column.count()]
    is_count = [each.dtype.is_integer() and not each.name.endswith(("train", "year")) for each in columns]
    cells = [
        ["" if cell is None else format(cell, "," if counts else "") for cell in column]
        for column, counts in zip(columns, is_count, strict=True)
    ]
    _print_table([column.name.replace("_", " ") for column in columns], is_count, zip(*cells, strict=True))


def _print_table(header: list[str], is_number: list[bool], rows: Iterable[Sequence[str]]) -> None:
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading, is_right in zip(header, is_number, strict=True):
        table.add_column(heading, justify="right" if is_right else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    _console().print(table, "")
