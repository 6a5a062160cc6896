"""A fast first pass over a block of a performance file.

Nearly every monthly row repeats the row above it a month later. Dropping those leaves the real parser
a few rows for each loan. Any doubt about a line, such as its number of fields, keeps it.
`tests/benchmarks/reading.py` shows what this saves.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types

from vintagelab.compiled import kernel

SPAN = 64
"""The bytes compared at once. A block needs as many spare ones after its end."""
_NOT_A_MONTH = -9
_BAR, _NEWLINE, _ZERO, _NINE = b"|\n09"
_ONE = np.uint64(1)
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_intrinsic: Any = extending.intrinsic


class Places(NamedTuple):
    """Where a line's fields are, counted from 0. The exit code comes after the id, month and status."""

    width: int
    loan: int
    month: int
    status: int
    exit: int
    first_flag: int
    last_flag: int
    """The forbearance flags, which are letters, lie between these two."""
    year_first: bool


def _comparison(operator: str) -> Any:
    """A bit for each of the 64 bytes at an address that passes: one vector comparison, which numba lacks."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        span = ir.VectorType(ir.IntType(8), SPAN)
        loaded = builder.load(builder.inttoptr(arguments[0], span.as_pointer()), align=1, typ=span)
        passed = builder.icmp_unsigned(operator, loaded, span([signature.args[1].literal_value] * SPAN))
        return builder.bitcast(passed, ir.IntType(SPAN))

    def compare(_: Any, address: Any, byte: Any) -> Any:
        return (types.uint64(types.int64, byte), generate) if isinstance(byte, types.Literal) else None

    return _intrinsic(compare)


_bytes_equal = _comparison("==")
_bytes_above = _comparison(">")


@_intrinsic
def _count_bits(_: Any, bits: Any) -> Any:
    return types.int64(bits), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@_intrinsic
def _lowest_bit(_: Any, bits: Any) -> Any:
    """Its place, or 64 if no bit is set."""
    defined_at_zero = ir.IntType(1)(0)
    return types.int64(bits), lambda context, builder, _, values: builder.cttz(values[0], defined_at_zero)


@kernel(inline="always")
def _month_of(text: np.ndarray, first: int, stop: int, year_first: bool) -> int:
    """Months since the year 0, from YYYYMM, MMYYYY or MM/DD/YYYY."""
    if stop - first != 6 and stop - first != 10:
        return _NOT_A_MONTH
    year_at = first if year_first else stop - 4
    month_at = first + 4 if year_first else first
    year = month = highest = 0
    for offset in range(4):
        digit = int(text[np.uint64(year_at + offset)] ^ _ZERO)
        year = 10 * year + digit
        highest = max(highest, digit)
    for offset in range(2):
        digit = int(text[np.uint64(month_at + offset)] ^ _ZERO)
        month = 10 * month + digit
        highest = max(highest, digit)
    return 12 * year + month - 1 if highest <= 9 and 1 <= month <= 12 else _NOT_A_MONTH


@kernel(inline="always")
def _differs(text: np.ndarray, first: int, stop: int, other: int) -> int:
    difference = 0
    for offset in range(stop - first):
        difference |= text[np.uint64(first + offset)] ^ text[np.uint64(other + offset)]
    return difference


@kernel()
def skim(
    text: np.ndarray, size: int, places: Places, watched: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int, bool, bool]:
    """The lines to keep, joined; each one's number; how many lines there were; and two facts about them.

    The facts are whether all were of full width, and whether any had a flag.

    A dropped line extends the kept one above by a month. The first `size` bytes of `text` end with a newline.
    `watched` says, for January to December, whether that month's lines are always kept.
    """
    assert size + SPAN <= len(text)
    address = np.int64(text.ctypes.data)
    kept = np.empty(size, np.uint8)
    numbers = np.empty(size, np.int32)
    starts = np.zeros(places.exit + 2, np.int64)
    line = kept_lines = kept_size = begin = loan_above = status_above = 0
    month_above = _NOT_A_MONTH
    flags_above = np.uint64(0)
    regular = True
    flagged = False
    while begin < size:
        starts[0] = at = begin
        fields = 0
        flags = newlines = np.uint64(0)
        while not newlines:
            newlines = _bytes_equal(address + at, _NEWLINE)
            in_line = newlines ^ (newlines - _ONE)
            bars = _bytes_equal(address + at, _BAR) & in_line
            fields_after = fields + _count_bits(bars)
            unplaced = bars
            for field in range(fields + 1, min(fields_after, places.exit + 1) + 1):
                starts[np.uint64(field)] = at + _lowest_bit(unplaced) + 1
                unplaced &= unplaced - _ONE
            if fields_after >= places.first_flag:
                # Letters are rare among the last fields, so it is quickest to find them and ask their field.
                letters = _bytes_above(address + at, _NINE) & in_line & ~bars
                initials = letters & ~(letters << _ONE)
                while initials:
                    field = fields + _count_bits(bars & (initials ^ (initials - _ONE)))
                    if places.first_flag <= field <= places.last_flag:
                        initial = text[np.uint64(at + _lowest_bit(initials))]
                        flags = flags * _HASH_FACTOR + np.uint64(256 * field + initial)
                    initials &= initials - _ONE
            at += _lowest_bit(newlines)
            fields = fields_after

        month = _NOT_A_MONTH
        if fields != places.width - 1:
            regular = False
        elif places.exit < fields and starts[places.exit + 1] - starts[places.exit] == 1:
            month = _month_of(text, starts[places.month], starts[places.month + 1] - 1, places.year_first)
        # A field is compared with its separator, so that a longer one differs.
        if (
            month != month_above + 1
            or flags != flags_above
            or watched[np.uint64(month) % np.uint64(12)]
            or _differs(text, starts[places.loan], starts[places.loan + 1], loan_above)
            or _differs(text, starts[places.status], starts[places.status + 1], status_above)
        ):
            for place in range(begin, at + 1):
                kept[np.uint64(kept_size + place - begin)] = text[np.uint64(place)]
            kept_size += at + 1 - begin
            numbers[kept_lines] = line
            kept_lines += 1
            loan_above = starts[places.loan]
            status_above = starts[places.status]
        month_above = month
        flags_above = flags
        flagged |= flags != 0
        begin = at + 1
        line += 1
    return kept[:kept_size], numbers[:kept_lines], line, regular, flagged
