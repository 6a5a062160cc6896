"""Finds the tables among a study's files, and names every file that it does not read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from vintagelab.errors import StudyError
from vintagelab.notes import Note, warning
from vintagelab.sources.files import MARKER, Member, members
from vintagelab.sources.limits import MAX_COLUMNS
from vintagelab.sources.tabular.table import NoTableError, Table
from vintagelab.sources.tabular.text_files import open_text
from vintagelab.sources.tabular.typed_files import open_parquet, open_sas, open_stata
from vintagelab.sources.tabular.workbooks import open_workbook
from vintagelab.study.own_data import OwnData

__all__ = ["Table", "open_tables"]

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TEXT = (".csv", ".tsv", ".txt", ".tab", ".psv", ".dat", ".data", ".gz")
_TABLES = (*_TEXT, *_PARQUET, *_WORKBOOKS, ".sas7bdat", ".dta")
_DOCUMENTS = (".md", ".pdf", ".doc", ".docx", ".html", ".png", ".jpg", ".py", ".r", ".sql", ".ipynb", ".log")
_NAMES_SHOWN = 20


def open_tables(paths: Sequence[Path], data: OwnData) -> Iterator[Table]:
    """Each table among the files. The first one's ledger names the files that hold none.

    Where no file has a table's suffix, any that is no document is read as text.
    """
    found = [member for path in paths for member in members(Member(path))]
    chosen = [member for member in found if member.file_name.endswith(_TABLES)]
    chosen = chosen or [member for member in found if not member.file_name.endswith(_DOCUMENTS)]
    tables: list[Table] = []
    unread = [member for member in found if member not in chosen and member.name != MARKER]
    for member in chosen:
        try:
            tables += _open(member, data)
        except NoTableError:
            if len(chosen) == 1:
                raise
            unread.append(member)
    if not tables:
        raise StudyError(f"data.path: no CSV, Parquet, Excel, SAS or Stata table is in {paths[0].parent}.")
    for table in tables:
        if len(table.header) > MAX_COLUMNS:
            raise StudyError(f"{table.name}: more than {MAX_COLUMNS:,} columns. Export only those you need.")
    tables[0].ledger.unread += _unread_notes(unread)
    return iter(tables)


def _open(member: Member, data: OwnData) -> list[Table]:
    name = member.file_name.removesuffix(".gz")
    if name.endswith(_WORKBOOKS):
        return open_workbook(member, data.sheet or ())
    if name.endswith(_PARQUET):
        return [open_parquet(member)]
    if name.endswith(".sas7bdat"):
        return [open_sas(member, data.encoding)]
    if name.endswith(".dta"):
        return [open_stata(member)]
    return [open_text(member, data.encoding)]


def _unread_notes(unread: list[Member]) -> list[Note]:
    documents = [
        member
        for member in unread
        if member.file_name.endswith(_DOCUMENTS) or member.file_name.startswith(("readme", "licen"))
    ]
    others = [member for member in unread if member not in documents]
    notes = []
    if documents:
        notes.append(Note("not read", f"These files are documents, and were not read: {_listed(documents)}."))
    if others:
        text = (
            f"These files were not read, since they hold no table of a known kind: {_listed(others)}. If "
            "they hold loans, save them as CSV with a header."
        )
        notes.append(warning("not read", text))
    return notes


def _listed(files: list[Member]) -> str:
    names = ", ".join(member.name for member in files[:_NAMES_SHOWN])
    return names if len(files) <= _NAMES_SHOWN else f"{names} and {len(files) - _NAMES_SHOWN:,} more"
