"""The frames that a worker keeps between jobs."""

import polars as pl

from vintagelab.engine.recent import RecentFrames


def loads_for(keys, rows):
    recent = RecentFrames(budget_bytes=2_000)
    loaded = []

    def load(key):
        loaded.append(key)
        return pl.repeat(key, rows, dtype=pl.Int64, eager=True).to_frame()

    assert [recent.get(key, lambda key=key: load(key)).item(0, 0) for key in keys] == keys
    return loaded


def test_the_least_recently_used_frame_makes_room():
    assert loads_for([1, 2, 3, 1, 4, 1, 2], rows=100) == [1, 2, 3, 4, 2]


def test_a_frame_over_the_budget_stays_only_until_another_is_wanted():
    assert loads_for([1, 1, 2, 1], rows=1_000) == [1, 2, 1]
