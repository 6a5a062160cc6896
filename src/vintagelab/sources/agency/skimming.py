"""A fast first pass over a block of a performance file.

Nearly every monthly row repeats the row above it a month later. Dropping those leaves the real parser
a few rows for each loan. Any doubt about a line, such as its number of fields, keeps it.
`tests/benchmarks/reading.py` shows what this saves.
"""

from typing import NamedTuple

import numpy as np

from vintagelab.compiled import kernel, lowest_bit
from vintagelab.sources.byte_spans import (
    HASH_FACTOR,
    ONE,
    SPAN,
    append,
    byte_at,
    bytes_above,
    bytes_equal,
    count_bits,
    differs,
)

_NOT_A_MONTH = -9
_NOT_A_NUMBER = -100_000
_BAR, _NEWLINE, _ZERO, _NINE = b"|\n09"


class Places(NamedTuple):
    """Where a line's fields are, counted from 0. None of the six named ones is its last."""

    width: int
    loan: int
    month: int
    status: int
    exit: int
    balance: int
    rate: int
    first_flag: int
    last_flag: int
    """The forbearance flags, which are letters, lie between these two."""
    year_first: bool


@kernel(inline="always")
def _digits(address: int, count: int) -> int:
    """The number that these bytes spell, or one far below zero if any is no digit."""
    number = 0
    for offset in range(count):
        digit = int(byte_at(address + offset) ^ _ZERO)
        number = 10 * number + (digit if digit <= 9 else _NOT_A_NUMBER)
    return number


@kernel(inline="always")
def _month_of(first: int, stop: int, year_first: bool) -> int:
    """Months since the year 0, from the YYYYMM, MMYYYY or MM/DD/YYYY between two addresses."""
    if stop - first != 6 and stop - first != 10:
        return _NOT_A_MONTH
    year = _digits(first if year_first else stop - 4, 4)
    month = _digits(first + 4 if year_first else first, 2)
    return 12 * year + month - 1 if year >= 0 and 1 <= month <= 12 else _NOT_A_MONTH


@kernel()
def skim(text: np.ndarray, size: int, places: Places, watched: np.ndarray) -> tuple:
    """The fields of `blocks.Sifted`. The first `size` bytes of `text` end with a newline.

    A dropped line extends the kept one above by a month. `watched` says, for January to December, whether
    the balance and rate of such a line are wanted.
    """
    assert size + SPAN <= len(text)
    kept = np.empty(size + SPAN, np.uint8)
    numbers = np.empty(size, np.int32)
    amounts = np.empty(size + SPAN, np.uint8)
    amount_numbers = np.empty(size, np.int32)
    last_placed = max(places.loan, places.month, places.status, places.exit)
    if watched.any():
        last_placed = max(last_placed, places.balance, places.rate)
    starts = np.zeros(last_placed + 2, np.int64)
    # Places in the texts are addresses.
    begin = loan_above = status_above = np.int64(text.ctypes.data)
    stop = begin + size
    kept_end = np.int64(kept.ctypes.data)
    amounts_end = np.int64(amounts.ctypes.data)
    line = kept_lines = amount_lines = 0
    month_above = _NOT_A_MONTH
    flags_above = np.uint64(0)
    regular = True
    flagged = False
    while begin < stop:
        starts[0] = at = begin
        fields = 0
        flags = newlines = np.uint64(0)
        while not newlines:
            newlines = bytes_equal(at, _NEWLINE)
            in_line = newlines ^ (newlines - ONE)
            bars = bytes_equal(at, _BAR) & in_line
            fields_after = fields + count_bits(bars)
            unplaced = bars
            for field in range(fields + 1, min(fields_after, last_placed + 1) + 1):
                starts[np.uint64(field)] = at + lowest_bit(unplaced) + 1
                unplaced &= unplaced - ONE
            if fields_after >= places.first_flag:
                # Letters are rare among the last fields, so it is quickest to find them and ask their field.
                letters = bytes_above(at, _NINE) & in_line & ~bars
                initials = letters & ~(letters << ONE)
                while initials:
                    field = fields + count_bits(bars & (initials ^ (initials - ONE)))
                    if places.first_flag <= field <= places.last_flag:
                        initial = byte_at(at + lowest_bit(initials))
                        flags = flags * HASH_FACTOR + np.uint64(256 * field + initial)
                    initials &= initials - ONE
            at += lowest_bit(newlines)
            fields = fields_after

        month = _NOT_A_MONTH
        if fields != places.width - 1:
            regular = False
        elif last_placed < fields and starts[places.exit + 1] - starts[places.exit] == 1:
            month = _month_of(starts[places.month], starts[places.month + 1] - 1, places.year_first)
        # A field is compared with its separator, so that a longer one differs.
        if (
            month != month_above + 1
            or flags != flags_above
            or differs(starts[places.loan], starts[places.loan + 1], loan_above)
            or differs(starts[places.status], starts[places.status + 1], status_above)
        ):
            kept_end = append(kept_end, begin, at + 1)
            numbers[kept_lines] = line
            kept_lines += 1
            loan_above = starts[places.loan]
            status_above = starts[places.status]
        elif watched[np.uint64(month) % np.uint64(12)]:
            for field in (places.balance, places.rate):
                amounts_end = append(amounts_end, starts[field], starts[field + 1])
            amounts[amounts_end - np.int64(amounts.ctypes.data) - 1] = _NEWLINE
            amount_numbers[amount_lines] = line
            amount_lines += 1
        month_above = month
        flags_above = flags
        flagged |= flags != 0
        begin = at + 1
        line += 1
    return (
        kept[: kept_end - np.int64(kept.ctypes.data)],
        numbers[:kept_lines],
        line,
        regular,
        flagged,
        amounts[: amounts_end - np.int64(amounts.ctypes.data)],
        amount_numbers[:amount_lines],
    )
