"""Cuts an agency file into batches of checked lines, so that a file of any size is read in flat memory."""

import csv
import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
import xxhash

from vintagelab.errors import StudyError
from vintagelab.sources.agency.layouts import LAYOUTS
from vintagelab.sources.agency.recognition import Shape
from vintagelab.sources.files import Member
from vintagelab.sources.limits import MAX_LINE_BYTES

BLOCK_BYTES = 1 << 20
"""Small enough to stay in the processor's cache through several passes."""
BATCH_BYTES = 16 << 20
SKIM_AFTER_LINES = 50_000
"""For a short file, loading the compiled pass costs more than it saves."""
_SKIMMED_FIELDS = ("loan_id", "month", "status", "exit")


class Lines(NamedTuple):
    text: bytes
    numbers: np.ndarray
    months: np.ndarray
    """How many monthly rows each line stands for."""


def line_batches(member: Member, shape: Shape, digest: xxhash.xxh3_128, may_skim: bool) -> Iterator[Lines]:
    """Every byte also goes through `digest`, so the file is hashed without being read twice."""
    layout, lines_read, batch_bytes = LAYOUTS[shape.layout], shape.skip_lines, 0
    may_skim = may_skim and bool(layout.month_fields) and shape.separator == "|"
    batch: list[Lines] = []
    with member.open() as stream:
        for _ in range(shape.skip_lines):
            digest.update(stream.readline())
        for block in _blocks(stream, member.name):
            digest.update(block)
            text = np.frombuffer(block, np.uint8)
            if may_skim and lines_read >= SKIM_AFTER_LINES:
                from vintagelab.sources.agency.skimming import skim

                loan, month, status, code = (layout.month_fields[name] - 1 for name in _SKIMMED_FIELDS)
                text, kept, count = skim(text, shape.width, loan, month, status, code, layout.year_first)
            else:
                count = int(np.count_nonzero(text == ord("\n")))
                kept = np.arange(count)
            if np.count_nonzero(text == ord(shape.separator)) != len(kept) * (shape.width - 1):
                _check_widths(bytes(block), shape, member.name, lines_read)
            batch.append(
                Lines(
                    text.tobytes(),
                    kept.astype(int) + lines_read + 1,
                    np.diff(kept, append=count).astype(np.int32),
                )
            )
            lines_read += count
            if (batch_bytes := batch_bytes + len(text)) >= BATCH_BYTES:
                yield _joined(batch)
                batch, batch_bytes = [], 0
    if batch:
        yield _joined(batch)


def _joined(batch: list[Lines]) -> Lines:
    texts, numbers, months = zip(*batch, strict=True)
    return Lines(b"".join(texts), np.concatenate(numbers), np.concatenate(months))


def _blocks(stream: IO[bytes], name: str) -> Iterator[memoryview]:
    """Blocks that each end with a newline. A block is valid only until the next is asked for."""
    buffer = memoryview(bytearray(BLOCK_BYTES + MAX_LINE_BYTES + 1))
    while size := stream.readinto(buffer[:BLOCK_BYTES]):  # type: ignore[attr-defined]
        rest = stream.readline(MAX_LINE_BYTES)
        if len(rest) == MAX_LINE_BYTES:
            raise StudyError(f"{name}: a line is longer than {MAX_LINE_BYTES:,} bytes. Is this a loan file?")
        if not rest.endswith(b"\n") and (rest or buffer[size - 1] != ord("\n")):
            rest += b"\n"
        buffer[size : size + len(rest)] = rest
        yield buffer[: size + len(rest)]


def _check_widths(block: bytes, shape: Shape, name: str, lines_before: int) -> None:
    quoting: Any = csv.QUOTE_NONE if shape.separator == "|" else csv.QUOTE_MINIMAL
    rows = csv.reader(
        io.StringIO(block.decode("latin-1"), newline=""), delimiter=shape.separator, quoting=quoting
    )
    for row in rows:
        if len(row) != shape.width and "".join(row).strip(" \t\x1a"):
            raise StudyError(
                f"{name}, line {lines_before + rows.line_num:,}: {len(row)} fields where the first row has "
                f"{shape.width}. The file is cut off or mixes layouts. Fetch it again."
            )
