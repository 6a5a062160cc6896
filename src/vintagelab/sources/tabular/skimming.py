"""A fast first pass over a block of a panel's text, so that only the lines worth keeping are parsed."""

from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.compiled import kernel, lowest_bit
from vintagelab.sources.byte_spans import (
    HASH_FACTOR,
    ONE,
    SPAN,
    append,
    byte_at,
    bytes_equal,
    differs,
)
from vintagelab.sources.tabular.likeness import Likeness, Sieve

_NEWLINE = ord("\n")
_SLOT_BITS = 16
_SLOTS = 1 << _SLOT_BITS


class Skimmed(NamedTuple):
    text: np.ndarray
    bounds: np.ndarray
    """Where each line starts, and where the last one ends."""
    likeness: Likeness

    def lines(self, is_kept: np.ndarray) -> bytes:
        return _gather(self.text, self.bounds, np.flatnonzero(is_kept)).tobytes()


def skim(block: bytes, separator: str, width: int, sieve: Sieve) -> Skimmed | None:
    """None unless every line has `width` fields. The block has no quotes, and ends with a newline."""
    text = np.frombuffer(block + bytes(SPAN), np.uint8)
    bounds, is_alike, spelling, spans = _compare(
        text, len(block), ord(separator), width, np.array(sieve.alike), sieve.dating
    )
    if bounds[-1] < len(block):
        return None
    spellings = pl.Series(
        [block[first : stop - 1].decode() for first, stop in spans.tolist()], dtype=pl.String
    )
    return Skimmed(text, bounds, Likeness(is_alike, spellings, spelling))


@kernel()
def _compare(
    text: np.ndarray, size: int, separator: int, width: int, alike: np.ndarray, dating: int
) -> tuple:
    """The bounds of the lines, the two arrays of a `Likeness`, and where each spelling was first found.

    It stops at a line of another width, or at more spellings than dates would have.
    """
    origin = np.int64(text.ctypes.data)
    bounds = np.empty(size // width + 2, np.int64)
    bounds[0] = 0
    is_alike = np.empty(len(bounds), np.bool_)
    spelling = np.empty(len(bounds), np.int32)
    spans = np.empty((_SLOTS // 2, 2), np.int64)
    slots = np.full(_SLOTS, -1, np.int32)
    starts = np.full(width + 1, origin)
    above = np.full(len(alike), origin)
    line = spellings = 0
    while starts[0] < origin + size and spellings < len(spans):
        at = starts[0]
        fields = 0
        newlines = np.uint64(0)
        while not newlines:
            newlines = bytes_equal(at, _NEWLINE)
            ends = (bytes_equal(at, separator) | newlines) & (newlines ^ (newlines - ONE))
            while ends:
                fields += 1
                starts[np.uint64(min(fields, width))] = at + lowest_bit(ends) + 1
                ends &= ends - ONE
            at += SPAN
        if fields != width:
            break

        # A field is compared with what ends it, so that a longer one differs.
        has_changed = line == 0
        for place in range(len(alike)):
            field = np.uint64(alike[place])
            has_changed |= differs(starts[field], starts[field + ONE], above[place])
            above[place] = starts[field]
        is_alike[line] = not has_changed

        first = starts[dating]
        stop = starts[dating + 1]
        found = spelling[line - 1] + 1 if line else spellings  # months mostly come in the order first seen
        if found == spellings or differs(first, stop, origin + spans[found, 0]):
            slot = _slot_of(first, stop)
            while slots[slot] >= 0 and differs(first, stop, origin + spans[slots[slot], 0]):
                slot = (slot + 1) % _SLOTS
            if slots[slot] < 0:
                slots[slot] = spellings
                spans[spellings] = first - origin, stop - origin
                spellings += 1
            found = slots[slot]
        spelling[line] = found

        line += 1
        starts[0] = starts[width]
        bounds[line] = starts[0] - origin
    return bounds[: line + 1], is_alike[:line], spelling[:line], spans[:spellings]


@kernel(inline="always")
def _slot_of(first: int, stop: int) -> np.int64:
    total = np.uint64(0)
    for address in range(first, stop):
        total = np.uint64(31) * total + byte_at(address)
    return np.int64(total * HASH_FACTOR >> np.uint64(64 - _SLOT_BITS))


@kernel()
def _gather(text: np.ndarray, bounds: np.ndarray, lines: np.ndarray) -> np.ndarray:
    size = (bounds[lines + 1] - bounds[lines]).sum()
    kept = np.empty(size + SPAN, np.uint8)
    origin = np.int64(text.ctypes.data)
    end = np.int64(kept.ctypes.data)
    for line in lines:
        end = append(end, origin + bounds[line], origin + bounds[line + 1])
    return kept[:size]
