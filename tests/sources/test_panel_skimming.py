"""The compiled first pass over a panel's text, against a plain reading of the same lines."""

from pathlib import Path

import numpy as np
import pytest
from helpers import labelled

from vintagelab.errors import StudyError
from vintagelab.sources.tabular.likeness import Sieve
from vintagelab.sources.tabular.skimming import skim

SIEVE = Sieve(alike=[0, 4], dating=2, keep=None, skims=True)
DATA = {"format": "panel", "path": "panel.csv", "features": ["score"], "columns": {"status": "status"}}


def random_rows(seed):
    rng = np.random.default_rng(seed)
    return [
        [
            f"L{at // 40}",
            "é" * rng.integers(70),
            rng.choice([f"{2000 + at // 12}-{at % 12 + 1}", "", "2000-1"], p=[0.9, 0.05, 0.05]),
            "x" * rng.integers(3),
            rng.choice(["0", "01", ""], p=[0.9, 0.05, 0.05]),
        ]
        for at in range(3000)
    ]


def lines_of(rows, separator=","):
    return [(separator.join(row) + "\n").encode() for row in rows]


@pytest.mark.parametrize(("seed", "separator"), list(enumerate(",;\t|")))
def test_it_finds_what_splitting_the_lines_finds(seed, separator):
    rows = random_rows(seed)
    lines = lines_of(rows, separator)
    skimmed = skim(b"".join(lines), separator, 5, SIEVE)
    is_alike, spellings, spelling = skimmed.likeness
    assert list(is_alike) == [at > 0 and row[::4] == rows[at - 1][::4] for at, row in enumerate(rows)]
    assert list(spellings) == list(dict.fromkeys(row[2] for row in rows))
    assert list(spellings.gather(spelling)) == [row[2] for row in rows]
    assert skimmed.lines(~is_alike) == b"".join(lines[at] for at in np.flatnonzero(~is_alike))


@pytest.mark.parametrize("odd", [[""], ["L1", "", "", ""], ["L1", *[""] * 200]])
@pytest.mark.parametrize("at", [0, 1500, 3000])
def test_a_block_with_a_line_of_another_width_is_left_to_the_parser(odd, at):
    rows = random_rows(0)
    rows.insert(at, odd)
    assert skim(b"".join(lines_of(rows)), ",", 5, SIEVE) is None


def test_so_is_a_block_with_more_spellings_than_dates_have():
    rows = [["L1", "", str(at), "", "0"] for at in range(40_000)]
    assert skim(b"".join(lines_of(rows)), ",", 5, SIEVE) is None


def test_cells_too_long_to_compare_at_once_count_as_unlike():
    rows = [["L" * 70 + last, "", "2000-1", "", "0"] for last in "112"]
    assert not skim(b"".join(lines_of(rows)), ",", 5, SIEVE).likeness.is_alike.any()


def write_panel(loan, last_score):
    rows = [f"{loan},{2000 + at // 12}-{at % 12 + 1:02},0,700\n".encode() for at in range(600)]
    rows[-1] = rows[-1].replace(b"700", last_score)
    Path("panel.csv").write_bytes(b"loan_id,month,status,score\n" + b"".join(rows))


def test_an_id_that_starts_like_compressed_data_is_read(monkeypatch):
    monkeypatch.setattr("vintagelab.sources.panel.rows.SKIM_FROM_BYTES", 0)
    write_panel("x^1", b"700")
    assert labelled(DATA).select("loan_id", "outcome").rows() == [("x^1", 0)]


def test_another_encoding_is_refused_even_in_a_line_that_is_dropped(monkeypatch):
    monkeypatch.setattr("vintagelab.sources.panel.rows.SKIM_FROM_BYTES", 0)
    write_panel("L1", b"\xe9")
    with pytest.raises(StudyError, match="another encoding"):
        labelled(DATA)
