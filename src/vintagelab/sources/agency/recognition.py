"""Recognises an agency file by its rows, whatever it is called."""

import csv
import re
from dataclasses import dataclass

from vintagelab.errors import StudyError
from vintagelab.sources.agency.layouts import LAYOUTS
from vintagelab.sources.files import Member
from vintagelab.sources.limits import MAX_COLUMNS

_AGENCY_NAME = re.compile(
    r"((sample_|harp_)?(orig|svcg|perf|historical_data|acquisition|performance).*\d.*|\d{4}q[1-4])\.(txt|csv)"
)
_HEAD_LINES = 30
_HEAD_BYTES = 1 << 16
_NUMBER = re.compile(r"[\d.,/-]*\d")
_TOTAL = re.compile(r"(grand |sub-? ?)?totals?:?", re.IGNORECASE)


@dataclass(frozen=True)
class Shape:
    layout: str
    separator: str
    width: int
    skip_lines: int
    """Lines above the first row: a title, a header, or blanks."""
    line_end: str = "\n"


def split_line(line: str, separator: str) -> list[str]:
    """The agencies never quote, so a quote between bars is part of a name."""
    if separator == "|" or '"' not in line:
        return line.split(separator)
    return next(csv.reader([line.replace("\r", "")[:_HEAD_BYTES]], delimiter=separator))


def is_caption(cells: list[str]) -> bool:
    """Whether a line is surely no loan's: empty, a total, or led by a word and with hardly a number.

    A loan's row leads with its id or its score, so what is left of one that was cut off is no caption.
    """
    filled = [text for cell in cells if re.search(r"\w", text := cell.strip(' "\t\r'))]
    if not filled or _TOTAL.fullmatch(filled[0]):
        return True
    numbers = sum(bool(_NUMBER.fullmatch(text)) for text in filled)
    return numbers < 3 and bool(re.search(r"[^\W\d]{2}", filled[0]))


def recognise(member: Member) -> Shape | None:
    """The file's shape, or None for a guide or any other file that holds no loans."""
    with member.open() as stream:
        head = stream.read(_HEAD_BYTES).decode("utf-8-sig", errors="replace")
    line_end = "\r" if head.count("\r") > 2 * head.count("\n") + 1 else "\n"
    for number, line in enumerate(head.split(line_end, _HEAD_LINES)[:_HEAD_LINES]):
        if "\0" in line:
            break
        separator = max("|;\t,", key=line.count)
        row = split_line(line, separator)
        for name, layout in LAYOUTS.items():
            if layout.matches(row):
                if len(row) > MAX_COLUMNS:
                    raise StudyError(
                        f"{member.name}: more than {MAX_COLUMNS:,} columns. Is this a loan file?"
                    )
                return Shape(name, separator, len(row), number, line_end)
        if not is_caption(row) and any(_NUMBER.fullmatch(cell.strip()) for cell in row[1:]):
            break  # a row of data, so skipping it as a title would lose it
    if _AGENCY_NAME.match(member.file_name):
        raise StudyError(
            f"{member.name}, line {number + 1}: it fits no Freddie Mac or Fannie Mae layout. "
            "The file may be empty, cut off, or not plain UTF-8 text. Fetch it again."
        )
    return None
