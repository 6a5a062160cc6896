"""A fast first pass over a block of a performance file.

Nearly every monthly row repeats the row above it a month later. Dropping those leaves the real parser
a few rows for each loan. Any doubt about a line, such as its number of fields, keeps it.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.cpython.unsafe import numbers

_SPAN = 64
_NOT_A_MONTH = -9
_BAR, _NEWLINE, _ZERO = b"|\n0"
_trailing_zeros: Any = numbers.trailing_zeros
_intrinsic: Any = extending.intrinsic


@_intrinsic
def _find_in_span(_: Any, text: Any, at: Any, byte: Any) -> Any:
    """A bit for each of the 64 bytes from `at` that is `byte`: one vector comparison, which numba lacks."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        span = ir.VectorType(ir.IntType(8), _SPAN)
        start = builder.gep(context.make_array(text)(context, builder, arguments[0]).data, [arguments[1]])
        loaded = builder.load(builder.bitcast(start, span.as_pointer()), align=1)
        found = builder.icmp_unsigned("==", loaded, span([byte.literal_value] * _SPAN))
        return builder.bitcast(found, ir.IntType(_SPAN))

    return (types.uint64(text, types.int64, byte), generate) if isinstance(byte, types.Literal) else None


@_intrinsic
def _count_bits(_: Any, bits: Any) -> Any:
    return types.int64(bits), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@njit(cache=True, nogil=True)
def skim(
    text: np.ndarray, width: int, loan: int, date: int, status: int, code: int, year_first: bool
) -> tuple[np.ndarray, np.ndarray, int]:
    """The lines to keep, joined; each one's number; and how many lines there were.

    A dropped line extends the kept one above by a month. `text` ends with a newline. The id, the month, the
    status and, after them all, the exit code are given by their positions from 0.
    """
    kept, lines = np.empty(len(text), np.uint8), np.empty(len(text), np.int32)
    starts, above = np.zeros(code + 2, np.int64), np.zeros(code + 2, np.int64)
    line = count = size = begin = 0
    above_month = _NOT_A_MONTH
    while begin < len(text):
        starts[0], at, bars, newlines = begin, begin, 0, np.uint64(0)
        while not newlines:
            if at + _SPAN > len(text):  # too near the end to load a whole span
                break
            newlines = _find_in_span(text, at, _NEWLINE)
            bits = _find_in_span(text, at, _BAR) & (newlines ^ (newlines - np.uint64(1)))
            found = _count_bits(bits)
            for field in range(bars + 1, min(bars + found, code + 1) + 1):
                starts[np.uint64(field)] = at + np.int64(_trailing_zeros(bits)) + 1
                bits &= bits - np.uint64(1)
            at, bars = at + (int(np.int64(_trailing_zeros(newlines))) if newlines else _SPAN), bars + found
        while text[np.uint64(at)] != _NEWLINE:
            at += 1

        month = _NOT_A_MONTH
        if newlines and code < bars == width - 1 and starts[code + 1] - starts[code] == 1:
            first, stop = starts[date], starts[date + 1] - 1
            if stop - first in (6, 10):
                year_at, month_at = (first, first + 4) if year_first else (stop - 4, first)
                year = number = highest = 0
                for offset in range(4):
                    digit = int(text[np.uint64(year_at + offset)] ^ _ZERO)
                    year, highest = 10 * year + digit, max(highest, digit)
                for offset in range(2):
                    digit = int(text[np.uint64(month_at + offset)] ^ _ZERO)
                    number, highest = 10 * number + digit, max(highest, digit)
                if highest <= 9 and 1 <= number <= 12:
                    month = 12 * year + number

        differs = np.int64(month != above_month + 1)
        for field in (loan, status):
            if not differs:
                for offset in range(starts[field + 1] - starts[field]):  # the separator is compared too
                    differs |= (
                        text[np.uint64(starts[field] + offset)] ^ text[np.uint64(above[field] + offset)]
                    )
        if differs:
            for place in range(begin, at + 1):
                kept[np.uint64(size)] = text[np.uint64(place)]
                size += 1
            lines[count], above[loan], above[status] = line, starts[loan], starts[status]
            count += 1
        above_month, begin, line = month, at + 1, line + 1
    return kept[:size], lines[:count], line
