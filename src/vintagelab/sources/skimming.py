"""A fast first pass over a block of a performance file. It drops the
monthly rows that only repeat the row above a month later, which are nearly all of them."""

import numpy as np
from numba import njit

_ZERO = ord("0")


@njit(cache=True, inline="always")
def _same(text: np.ndarray, start: int, stop: int, other_start: int, other_stop: int) -> bool:
    if stop - start != other_stop - other_start:
        return False
    differs = 0
    for offset in range(np.uint64(stop - start)):
        differs |= text[np.uint64(start) + offset] ^ text[np.uint64(other_start) + offset]
    return differs == 0


@njit(cache=True, inline="always")
def _month(text: np.ndarray, start: int, stop: int, year_first: bool) -> int:
    """The month's index, or -9 for a spelling that is left to the full parser."""
    if stop - start not in (6, 10):
        return -9
    year_at, month_at = (start, start + 4) if year_first else (stop - 4, start)
    number = 0
    for at in (year_at, year_at + 1, year_at + 2, year_at + 3, month_at, month_at + 1):
        digit = np.int64(text[np.uint64(at)]) - _ZERO
        if not 0 <= digit <= 9:
            return -9
        number = number * 10 + digit
    return number // 100 * 12 + number % 100 if 1 <= number % 100 <= 12 else -9


@njit(cache=True, nogil=True)
def skim(
    text: np.ndarray, ends: np.ndarray, separator: int, fields: np.ndarray, year_first: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The lines to keep, joined, and each one's number in the block.

    `ends` holds the offsets of the newlines. `fields` holds the positions, from 0, of the id, month,
    status and exit code. Each dropped line extends the kept line above it by one month.
    """
    loan, month_field, status, code = fields[0], fields[1], fields[2], fields[3]
    needed = np.uint64(code + 2)
    kept, lines = np.empty_like(text), np.empty(len(ends), np.int32)
    starts = np.zeros(code + 3, np.int64)
    count = size = begin = above_loan = above_loan_stop = above_status = above_status_stop = 0
    above_month = -9
    for line in range(len(ends)):
        starts[0], found, at = begin, np.uint64(1), np.uint64(begin)
        while at < np.uint64(ends[line]) and found < needed:
            starts[found] = at + np.uint64(1)
            found += np.uint64(text[at] == separator)
            at += np.uint64(1)
        is_open = found == needed and starts[code + 1] - starts[code] == 1
        month = _month(text, starts[month_field], starts[month_field + 1] - 1, year_first) if is_open else -9
        if not (
            month == above_month + 1
            and _same(text, starts[loan], starts[loan + 1], above_loan, above_loan_stop)
            and _same(text, starts[status], starts[status + 1], above_status, above_status_stop)
        ):
            for at in range(np.uint64(begin), np.uint64(ends[line] + 1)):
                kept[size] = text[at]
                size += 1
            lines[count] = line
            count += 1
            above_loan, above_loan_stop = starts[loan], starts[loan + 1]
            above_status, above_status_stop = starts[status], starts[status + 1]
        above_month, begin = month, ends[line] + 1
    return kept[:size], lines[:count]
