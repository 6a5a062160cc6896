"""Parses a text table with polars for as long as its lines are plain, which is the faster way."""

import io
from collections.abc import Generator
from typing import IO, Any

import numpy as np
import polars as pl

from vintagelab.sources.limits import MAX_LINE_BYTES
from vintagelab.sources.tabular.table import Batch
from vintagelab.sources.tabular.text_lines import LineKeeper


def plain_batches(
    stream: IO[bytes], keeper: LineKeeper, block_bytes: int
) -> Generator[Batch, None, IO[bytes] | None]:
    """Batches of UTF-8 lines that have no quotes and all of their fields.

    It returns the rest of the stream, from the first block that is not so, or None if it read to the end.
    """
    head = b"".join(stream.readline(MAX_LINE_BYTES) for _ in range(keeper.last_line))
    if _has_lone_returns(head):
        return _resumed(head, stream)
    keeper.restart_records()
    while block := stream.read(block_bytes) + stream.readline(MAX_LINE_BYTES):
        cells = _parse(block, keeper)
        if cells is None:
            return _resumed(block, stream)
        yield keeper.place_plain(cells)
    return None


def _has_lone_returns(text: bytes) -> bool:
    return b"\r" in text and text.count(b"\r") != text.count(b"\r\n")


def _parse(block: bytes, keeper: LineKeeper) -> pl.DataFrame | None:
    # polars would drop a byte order mark here, and take a few other first bytes for compressed data.
    if b'"' in block or not block.endswith(b"\n") or not block[:2].isascii() or _has_lone_returns(block):
        return None
    width = len(keeper.header)
    try:
        cells = pl.read_csv(
            block,
            has_header=False,
            separator=keeper.separator,
            quote_char=None,
            schema={str(at): pl.String for at in range(width)},
            empty_string_is_null=False,
        )
    except (pl.exceptions.PolarsError, OSError):
        return None
    # polars refuses a long line but pads a short one, which leaves the block a separator short.
    text = np.frombuffer(block, np.uint8)
    is_whole = np.count_nonzero(text == ord(keeper.separator)) == len(cells) * (width - 1)
    return cells if is_whole and np.count_nonzero(text == ord("\n")) == len(cells) else None


def _resumed(taken: bytes, stream: IO[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Resumed(taken, stream))


class _Resumed(io.RawIOBase):
    """A stream, with the bytes that were last taken from it put back."""

    def __init__(self, taken: bytes, stream: Any) -> None:
        self._taken = io.BytesIO(taken)
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self._taken.readinto(buffer) or self._stream.readinto(buffer))
