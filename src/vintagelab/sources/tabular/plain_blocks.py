"""Parses a text table with polars for as long as its lines are plain, which is the faster way."""

import io
from collections.abc import Generator
from typing import IO, Any

import numpy as np
import polars as pl

from vintagelab.sources.limits import MAX_LINE_BYTES
from vintagelab.sources.tabular.likeness import Sieve
from vintagelab.sources.tabular.table import Batch, sifted
from vintagelab.sources.tabular.text_lines import LineKeeper


def plain_batches(
    stream: IO[bytes], keeper: LineKeeper, block_bytes: int, sieve: Sieve | None
) -> Generator[Batch, None, IO[bytes] | None]:
    """Batches of UTF-8 lines that have no quotes and all of their fields.

    It returns the rest of the stream, from the first block that is not so, or None if it read to the end.
    """
    head = b"".join(stream.readline(MAX_LINE_BYTES) for _ in range(keeper.last_line))
    if _has_lone_returns(head):
        return _resumed(head, stream)
    keeper.restart_records()
    while block := stream.read(block_bytes) + stream.readline(MAX_LINE_BYTES):
        batch = _read(block, keeper, sieve)
        if batch is None:
            return _resumed(block, stream)
        yield batch
    return None


def _has_lone_returns(text: bytes) -> bool:
    return b"\r" in text and text.count(b"\r") != text.count(b"\r\n")


def _read(block: bytes, keeper: LineKeeper, sieve: Sieve | None) -> Batch | None:
    # polars would drop a byte order mark here, and take a few other first bytes for compressed data.
    if b'"' in block or not block.endswith(b"\n") or not block[:2].isascii() or _has_lone_returns(block):
        return None
    # A last column with no name is checked on every line.
    if sieve and sieve.skims and keeper.header[-1] and (batch := _skim(block, keeper, sieve)):
        return batch
    cells = _parse_whole(block, keeper)
    return None if cells is None else sifted(keeper.place_plain(cells), sieve)


def _skim(block: bytes, keeper: LineKeeper, sieve: Sieve) -> Batch | None:
    from vintagelab.sources.tabular.skimming import skim

    if not block.isascii():
        block.decode()  # another encoding is refused, even in a line that is dropped
    if not (skimmed := skim(block, keeper.separator, len(keeper.header), sieve)):
        return None
    lines = keeper.next_lines(len(skimmed.likeness.is_alike))
    is_kept = sieve.keep(skimmed.likeness, lines)
    # Behind an empty line, no first bytes can be taken for compressed data.
    cells = _parse(b"\n" + skimmed.lines(is_kept), keeper, skip_lines=1)
    return keeper.place_plain(cells, is_kept)


def _parse(text: bytes, keeper: LineKeeper, skip_lines: int = 0) -> pl.DataFrame:
    return pl.read_csv(
        text,
        has_header=False,
        skip_lines=skip_lines,
        separator=keeper.separator,
        quote_char=None,
        schema={str(at): pl.String for at in range(len(keeper.header))},
        empty_string_is_null=False,
    )


def _parse_whole(block: bytes, keeper: LineKeeper) -> pl.DataFrame | None:
    try:
        cells = _parse(block, keeper)
    except (pl.exceptions.PolarsError, OSError):
        return None
    # polars refuses a long line but pads a short one, which leaves the block a separator short.
    text = np.frombuffer(block, np.uint8)
    is_whole = np.count_nonzero(text == ord(keeper.separator)) == len(cells) * (len(keeper.header) - 1)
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
