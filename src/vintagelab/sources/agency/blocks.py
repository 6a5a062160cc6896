"""Cuts an agency file into batches of checked lines, so that a file of any size is read in flat memory."""

import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl
import xxhash

from vintagelab.errors import StudyError
from vintagelab.sources.agency.layouts import LAYOUTS
from vintagelab.sources.agency.recognition import Shape, is_caption, split_line
from vintagelab.sources.files import Member
from vintagelab.sources.limits import MAX_LINE_BYTES
from vintagelab.sources.spells import is_observed

BLOCK_BYTES = 1 << 20
"""Small enough to stay in the processor's cache through several passes."""
BATCH_BYTES = 16 << 20
SKIM_AFTER_LINES = 50_000
"""For a short file, loading the compiled pass costs more than it saves."""
_BYTES_IN_A_LINE = 100
_SPARE_BYTES = 128
_NEWLINE = ord("\n")


class Lines(NamedTuple):
    text: bytes
    numbers: np.ndarray
    months: np.ndarray
    """How many monthly rows each line stands for."""
    may_have_flags: bool
    """False where the forbearance fields are known to be empty. They come late in a line."""
    amounts: bytes
    """A line of `balance|rate` for each watched line that was dropped."""
    amount_numbers: np.ndarray


class Sifted(NamedTuple):
    """What is kept of a block. Its lines are numbered from 0."""

    text: np.ndarray
    numbers: np.ndarray
    lines: int
    """How many there were."""
    is_regular: bool
    """Whether all were of full width."""
    may_have_flags: bool
    amounts: np.ndarray = np.zeros(0, np.uint8)
    amount_numbers: np.ndarray = np.zeros(0, np.int32)


def line_batches(
    member: Member, shape: Shape, digest: xxhash.xxh3_128, every_months: int | None = None
) -> Iterator[Lines]:
    """The lines below the file's title, less those that only repeat the line above a month later.

    The amounts are kept of those in the months that end a span of `every_months`. Every byte also goes
    through `digest`, so the file is hashed without being read twice.
    """
    skimmer = _Skimmer(shape, every_months)
    lines_read = shape.skip_lines
    batch: list[Lines] = []
    batch_bytes = 0
    is_large = member.path.stat().st_size > SKIM_AFTER_LINES * _BYTES_IN_A_LINE
    with member.open() as opened:
        stream: Any = io.BufferedReader(_ReturnsAsNewlines(opened)) if shape.line_end == "\r" else opened
        for _ in range(shape.skip_lines):
            digest.update(stream.readline())
        for buffer, size in _blocks(stream, member.name):
            digest.update(buffer.data[:size])
            is_long = lines_read >= SKIM_AFTER_LINES or is_large
            sift = skimmer.skim if skimmer.applies and is_long else skimmer.keep_all
            sifted = sift(buffer, size)
            lines = _numbered(sifted, lines_read + 1)
            batch.append(lines if sifted.is_regular else _checked(lines, shape, member.name))
            lines_read += sifted.lines
            batch_bytes += len(lines.text) + len(lines.amounts)
            if batch_bytes >= BATCH_BYTES:
                yield _joined(batch)
                batch = []
                batch_bytes = 0
    if batch:
        yield _joined(batch)


class _Skimmer:
    def __init__(self, shape: Shape, every_months: int | None) -> None:
        self.shape = shape
        self.layout = LAYOUTS[shape.layout]
        self.applies = bool(self.layout.month_fields) and shape.separator == "|"
        self.watched = np.zeros(12, bool)
        if every_months:
            self.watched[:] = pl.select(is_observed(pl.int_range(12), every_months)).to_series()

    def skim(self, buffer: np.ndarray, size: int) -> Sifted:
        from vintagelab.sources.agency import skimming

        at = {name: position - 1 for name, position in self.layout.month_fields.items()}
        flags = [at[name] for name in self.layout.relief_codes] or [self.shape.width]
        fields = (
            at[name] for name in ("loan_id", "month", "status", "exit", "current_balance", "current_rate")
        )
        places = skimming.Places._make(
            [self.shape.width, *fields, min(flags), max(flags), self.layout.year_first]
        )
        return Sifted(*skimming.skim(buffer, size, places, self.watched))

    def keep_all(self, buffer: np.ndarray, size: int) -> Sifted:
        text = buffer[:size]
        ends = np.flatnonzero(text == _NEWLINE)
        separators = np.flatnonzero(text == ord(self.shape.separator))
        expected = (self.shape.width - 1) * np.arange(1, len(ends) + 1)
        is_regular = np.array_equal(np.searchsorted(separators, ends), expected)
        has_quotes = self.shape.separator != "|" and bool((text == ord('"')).any())
        return Sifted(text, np.arange(len(ends)), len(ends), is_regular and not has_quotes, True)


def _joined(batch: list[Lines]) -> Lines:
    texts, numbers, months, flags, amounts, amount_numbers = zip(*batch, strict=True)
    return Lines(
        b"".join(texts),
        np.concatenate(numbers),
        np.concatenate(months),
        any(flags),
        b"".join(amounts),
        np.concatenate(amount_numbers),
    )


def _numbered(sifted: Sifted, first_line: int) -> Lines:
    return Lines(
        sifted.text.tobytes(),
        sifted.numbers.astype(int) + first_line,
        np.diff(sifted.numbers, append=sifted.lines).astype(np.int32),
        sifted.may_have_flags,
        sifted.amounts.tobytes(),
        sifted.amount_numbers.astype(int) + first_line,
    )


class _ReturnsAsNewlines(io.RawIOBase):
    """Excel for Mac can end each line with a carriage return alone."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        text = self._stream.read(len(buffer)).replace(b"\r", b"\n")
        buffer[: len(text)] = text
        return len(text)


def _blocks(stream: io.BufferedReader, name: str) -> Iterator[tuple[np.ndarray, int]]:
    """One buffer, refilled each time with whole lines, and how many of its bytes they take."""
    buffer = np.zeros(BLOCK_BYTES + MAX_LINE_BYTES + _SPARE_BYTES, np.uint8)
    while size := stream.readinto(buffer[:BLOCK_BYTES].data):
        rest = stream.readline(MAX_LINE_BYTES)
        if len(rest) == MAX_LINE_BYTES:
            raise StudyError(f"{name}: a line is longer than {MAX_LINE_BYTES:,} bytes. Is this a loan file?")
        if not rest.endswith(b"\n") and (rest or buffer[size - 1] != _NEWLINE):
            rest += b"\n"
        buffer.data[size : size + len(rest)] = rest
        yield buffer, size + len(rest)


def _checked(lines: Lines, shape: Shape, name: str) -> Lines:
    """Refuse a line that is neither a whole row nor a caption. A caption loses any quotes."""
    texts = lines.text.split(b"\n")
    for at, number in enumerate(lines.numbers):
        text = texts[at].decode("latin-1")
        cells = split_line(text, shape.separator)
        has_open_quote = shape.separator != "|" and text.count('"') % 2
        if is_caption(cells):
            texts[at] = texts[at].replace(b'"', b"")
        elif has_open_quote:
            raise StudyError(f"{name}, line {number:,}: a quote is never closed. Mend the line.")
        elif len(cells) != shape.width:
            raise StudyError(
                f"{name}, line {number:,}: {len(cells)} fields where the first row has {shape.width}. "
                "The file is cut off or mixes layouts. Fetch it again."
            )
    return lines._replace(text=b"\n".join(texts))
