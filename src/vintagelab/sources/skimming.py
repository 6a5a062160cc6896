"""A fast first pass over a block of a performance file.

Nearly every monthly row repeats the row above it a month later. Dropping those leaves the real parser
a few rows for each loan.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe import numbers

_NOT_A_MONTH = -9
trailing_zeros: Any = numbers.trailing_zeros


def skim(
    text: np.ndarray, separators: np.ndarray, newlines: np.ndarray, fields: list[int], year_first: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The lines to keep, joined, and each one's number. A dropped line extends the kept one above by a month.

    `separators` and `newlines` mark those bytes of `text`, which ends with a newline. `fields` holds the
    positions, from 0, of the id, the month, the status and, after them all, the exit code.
    """
    # Set bits past the end stop the search in a last line that is short of fields.
    padding = np.full(24 + -((len(text) + 7) // 8) % 8, 255, np.uint8)
    words = [
        np.append(np.packbits(marks, bitorder="little"), padding).view(np.uint64)
        for marks in (separators, newlines)
    ]
    loan, date, status, code = fields
    return _skim(
        text, words[0], words[1], int(np.count_nonzero(newlines)), loan, date, status, code, year_first
    )


@njit(cache=True, nogil=True)
def _skim(
    text: np.ndarray,
    words: np.ndarray,
    newlines: np.ndarray,
    total: int,
    loan: int,
    date: int,
    status: int,
    code: int,
    year_first: bool,
) -> tuple[np.ndarray, np.ndarray]:
    kept, lines = np.empty_like(text), np.empty(total, np.int64)
    starts, above = np.zeros(code + 2, np.int64), np.zeros(code + 2, np.int64)
    count = size = begin = end_word = 0
    above_month, end_bits = _NOT_A_MONTH, newlines[0]
    for line in range(total):
        while not end_bits:
            end_word += 1
            end_bits = newlines[end_word]
        end = 64 * end_word + np.int64(trailing_zeros(end_bits))
        end_bits &= end_bits - np.uint64(1)
        word = begin >> 6
        bits = words[word] & (~np.uint64(0) << np.uint64(begin & 63))
        starts[0] = begin
        for field in range(1, code + 2):
            while not bits:
                word += 1
                bits = words[word]
            starts[field] = 64 * word + np.int64(trailing_zeros(bits)) + 1
            bits &= bits - np.uint64(1)

        # Any doubt leaves the month unread, and so leaves the line to the real parser.
        month, first, stop = _NOT_A_MONTH, starts[date], starts[date + 1] - 1
        if starts[code + 1] <= end and starts[code + 1] - starts[code] == 1 and stop - first in (6, 10):
            year_at, month_at = (first, first + 4) if year_first else (stop - 4, first)
            year = number = highest = 0
            for offset in range(4):
                digit = int(text[np.uint64(year_at + offset)] ^ 48)
                year, highest = 10 * year + digit, max(highest, digit)
            for offset in range(2):
                digit = int(text[np.uint64(month_at + offset)] ^ 48)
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
            for at in range(begin, end + 1):
                kept[size] = text[at]
                size += 1
            lines[count], above[loan], above[status] = line, starts[loan], starts[status]
            count += 1
        above_month, begin = month, int(end) + 1
    return kept[:size], lines[:count]
