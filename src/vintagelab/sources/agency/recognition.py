"""Recognises an agency file by its rows, whatever it is called."""

import csv
import re
from dataclasses import dataclass

from vintagelab.errors import StudyError
from vintagelab.sources.agency.layouts import LAYOUTS
from vintagelab.sources.files import Member
from vintagelab.sources.limits import MAX_COLUMNS, MAX_LINE_BYTES

_AGENCY_NAME = re.compile(
    r"(sample_|harp_)?(orig|svcg|perf|historical_data|acquisition|performance).*\d.*\.(txt|csv)"
)
_HEAD_LINES = 30


@dataclass(frozen=True)
class Shape:
    layout: str
    separator: str
    width: int
    skip_lines: int
    """Lines above the first row: a title, a header, or blanks."""


def recognise(member: Member) -> Shape | None:
    """The file's shape, or None for a guide or any other file that holds no loans."""
    with member.open() as stream:
        head = stream.read(MAX_LINE_BYTES).decode("utf-8-sig", errors="replace").split("\n", _HEAD_LINES)
    for number, line in enumerate(head[:_HEAD_LINES]):
        separator = max("|;\t,", key=line.count)
        if "\0" in line or "\r" in line.rstrip() or len(line) > csv.field_size_limit():
            break
        row = next(csv.reader([line], delimiter=separator), [])
        for name, layout in LAYOUTS.items():
            if layout.matches(row):
                if len(row) > MAX_COLUMNS:
                    raise StudyError(
                        f"{member.name}: more than {MAX_COLUMNS:,} columns. Is this a loan file?"
                    )
                return Shape(name, separator, len(row), number)
        if sum(field.isdecimal() for field in row) >= 2:
            break  # a row of data, so skipping it as a title would lose it
    if _AGENCY_NAME.match(member.file_name):
        raise StudyError(
            f"{member.name}: its first rows fit no Freddie Mac or Fannie Mae layout. "
            "It may be empty, cut off, or not plain UTF-8 text. Fetch it again."
        )
    return None
