"""Cuts a stream into blocks of whole lines, so that a file of any size is read in flat memory."""

from collections.abc import Iterator
from typing import IO

from vintagelab.errors import StudyError
from vintagelab.sources.limits import MAX_LINE_BYTES

BLOCK_BYTES = 8 << 20


def line_blocks(stream: IO[bytes], name: str) -> Iterator[memoryview]:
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
