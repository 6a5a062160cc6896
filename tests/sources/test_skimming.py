"""The compiled first pass over a performance file, against a plain reading of the same lines."""

import numba
import numpy as np
import pytest

from vintagelab.sources import byte_spans
from vintagelab.sources.agency import skimming

PLACES = skimming.Places(
    width=8, loan=0, month=1, status=3, exit=4, balance=5, rate=2, first_flag=6, last_flag=6, year_first=True
)
QUARTER_ENDS = np.arange(12) % 3 == 2


def random_rows(seed):
    rng = np.random.default_rng(seed)
    rows = []
    for at in range(3000):
        status = rng.choice(["0", "01"], p=[0.95, 0.05])
        code = "1" * (rng.random() < 0.02)
        flag = rng.choice(["", "F", "T"], p=[0.96, 0.02, 0.02])
        before, after = ("x" * rng.integers(90) for _ in range(2))
        row = [
            f"L{at // 40}",
            f"{2000 + at // 12}{at % 12 + 1:02}",
            before,
            status,
            code,
            after,
            flag,
            "Bank",
        ]
        rows.append([*row, "more"][: rng.choice([7, 8, 9], p=[0.02, 0.96, 0.02])])
    return rows


def check(skim, rows, watched):
    lines = [("|".join(row) + "\n").encode() for row in rows]
    block = b"".join(lines)
    buffer = np.frombuffer(bytearray(block + b"|" * byte_spans.SPAN), np.uint8)
    text, kept, count, is_regular, is_flagged, amounts, with_amounts = skim(
        buffer, len(block), PLACES, watched
    )
    plain = [(row[0], row[3], row[6]) if len(row) == 8 and not row[4] else None for row in rows]
    changed = [at == 0 or row is None or row != plain[at - 1] for at, row in enumerate(plain)]
    assert list(kept) == [at for at in range(len(rows)) if changed[at]]
    assert list(with_amounts) == [at for at in range(len(rows)) if watched[at % 12] and not changed[at]]
    assert amounts.tobytes().decode() == "".join(f"{rows[at][5]}|{rows[at][2]}\n" for at in with_amounts)
    assert text.tobytes() == b"".join(lines[at] for at in kept)
    assert is_flagged
    assert count == len(rows)
    assert is_regular == all(len(row) == 8 for row in rows)


@pytest.mark.parametrize("watched", [np.zeros(12, bool), QUARTER_ENDS])
@pytest.mark.parametrize("seed", range(2))
def test_only_lines_that_continue_the_one_above_are_dropped(seed, watched):
    check(skimming.skim, random_rows(seed), watched)


def test_the_installed_numba_still_compiles_the_vector_instructions():
    """They are written in numba's low-level interface. This bypasses the cache, so an upgrade fails here."""

    @numba.njit
    def probe(text):
        address = np.int64(text.ctypes.data)
        bars = byte_spans.bytes_equal(address, 124)
        letters = byte_spans.bytes_above(address, 57) & ~bars
        return (
            byte_spans.count_bits(bars),
            byte_spans.lowest_bit(letters),
            byte_spans.lowest_bit(np.uint64(0)),
        )

    assert probe(np.frombuffer(bytearray(b"12|3|F|".ljust(64)), np.uint8)) == (3, 5, 64)
