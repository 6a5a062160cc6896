"""Times `blend`, `additive` and the paper's five on a large made-up table with 0.5% events.

python tests/benchmarks/blend_scale.py 30000 750000
"""

import sys

import numpy as np
import polars as pl
from blend import FIVE, measure
from blend_tables import Split
from scipy.special import expit
from threadpoolctl import threadpool_limits

TEST_ROWS = 30_000


def made_up(size: int, rng: np.random.Generator) -> tuple[pl.DataFrame, np.ndarray]:
    numbers = rng.normal(size=(10, size))
    levels = {f"of {count}": rng.integers(count, size=size) for count in (2, 3, 5, 30, 50)}
    log_odds = -6.4 + numbers[0] + 0.5 * np.abs(numbers[1]) + 0.4 * numbers[0] * numbers[2]
    x = pl.DataFrame(numbers.T).hstack(pl.DataFrame(levels).cast(pl.String))
    return x, (rng.random(size) < expit(log_odds)).astype(np.int64)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    with threadpool_limits(1):
        for size in (8_000, *map(int, sys.argv[1:])):  # the first size pays for imports and compiling
            rows = Split(*made_up(size, generator), *made_up(TEST_ROWS, generator), np.ones(TEST_ROWS))
            for name in ("blend", "additive", *FIVE):
                print(size, rows.y.sum(), name, measure(name, rows, 0), flush=True)
