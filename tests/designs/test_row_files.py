"""A loan's unchanging columns are kept once, and read back as if they were on every row."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from vintagelab.cohorts.rows import as_rows
from vintagelab.designs.row_files import scan_rows, write_observations, write_rows

FEATURES = ["score", "age", "state"]


def book(seed, scores=(600.0, 700.0, None), weight=1.0):
    rng = np.random.default_rng(seed)
    x = pl.DataFrame({"score": rng.choice(scores, 40).tolist(), "state": rng.choice(["CA", "NY"], 40)})
    loans = as_rows(
        pl.DataFrame({"loan_id": [f"L{n}" for n in range(40)], "weight": weight, "x": x.to_struct()})
    )
    months = {"month": rng.integers(24_000, 24_036, 300), "outcome": rng.integers(2, size=300)}
    ages = pl.DataFrame({"age": rng.integers(3, size=300)}).to_struct()
    rows = as_rows(pl.DataFrame({**months, "x": ages})).with_columns(loan=rng.integers(40, size=300))
    return rows, loans


def written(name, write, *frames):
    Path(name).mkdir()
    meta = write(Path(name), *frames, FEATURES)
    return meta, [Path(name) / f"{year}.parquet" for year, *_ in meta["parts"]]


@pytest.mark.parametrize("keep", [None, pl.col("outcome") == 1])
def test_they_read_back_as_the_whole_rows_would(keep):
    rows, loans = book(1)
    own = loans.gather(rows["loan"])
    x = pl.DataFrame([*rows["x"].struct.unnest(), *own["x"].struct.unnest()]).to_struct()
    whole = rows.drop("loan").with_columns(*own.select("loan_id", "weight", "contract"), x=x)
    meta, paths = written("once", write_observations, rows, loans)
    plain_meta, plain_paths = written("plain", write_rows, whole)
    found = scan_rows(paths, keep=keep).collect()
    expected = scan_rows(plain_paths, keep=keep).collect()
    assert_frame_equal(found.drop("fingerprint"), expected.drop("fingerprint"))
    assert (
        len(found.unique("x")) == len(found.unique("fingerprint")) == len(found.unique(["x", "fingerprint"]))
    )
    assert (meta["numeric"], meta["loans_recur"]) == (plain_meta["numeric"], True)


def test_a_change_to_a_loan_changes_just_the_hash_that_covers_it():
    def hashes(name, **changes):
        _, labels, columns = written(name, write_observations, *book(1, **changes))[0]["parts"][0]
        return {"labels": labels, **columns}

    first = hashes("first")
    for name, changes in {"score": {"scores": (601.0, 700.0, None)}, "labels": {"weight": 2.0}}.items():
        assert [key for key, value in hashes(name, **changes).items() if value != first[key]] == [name]
