"""The parts of a training set on which a model is refitted."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from vintagelab.designs.plan import Fifth, Selection, Split
from vintagelab.designs.replicas import replicas, separate_fits
from vintagelab.designs.sampling import divide
from vintagelab.study.model import ModelSpec

ROWS = pl.DataFrame(
    {"loan_id": np.arange(2000) // 2, "outcome": (np.arange(2000) < 200).astype(int), "weight": 2.0}
)


def chosen(**keys):
    return divide(ROWS, Selection((2000,), **keys), [], seed=1)


def test_the_fifths_part_the_loans_evenly_and_each_has_its_complement():
    fifths = [chosen(fifth=Fifth(repeat, is_alone=True)) for repeat in range(1, 6)]
    assert [(len(part), part["outcome"].sum(), part["loan_id"].n_unique()) for part in fifths] == [
        (400, 40, 200)
    ] * 5
    assert pl.concat(fifths)["loan_id"].n_unique() == 1000
    assert set(chosen(fifth=Fifth(1, is_alone=False))["loan_id"]) == set(range(1000)) - set(
        fifths[0]["loan_id"]
    )


def test_thinned_test_rows_keep_every_event_and_stand_for_the_rest():
    rows = chosen(most_non_events=600)
    assert rows.filter(outcome=1)["weight"].to_list() == [2] * 200
    assert len(rows) == pytest.approx(800, rel=0.1)
    assert rows["weight"].sum() == pytest.approx(4000, rel=0.1)


@pytest.mark.parametrize(("window", "separate"), [(1, 11), (2, 6), (3, 4), (99, 1)])
def test_eleven_vintages_give_fewer_separate_fits_as_the_window_grows(window, separate):
    trainings = [Selection(tuple(range(max(0, last - window + 1), last + 1))) for last in range(11)]
    assert separate_fits(trainings) == separate


@pytest.mark.parametrize(
    ("events", "kind", "most"),
    [(2000, "logistic", 20_000), (999, "logistic", None), (2000, "my.Model", None)],
)
def test_only_disjoint_fifths_of_our_own_kinds_are_thinned(events, kind, most):
    census = SimpleNamespace(tally=lambda rows: (500_000, events, 0))
    study = SimpleNamespace(models={"model": ModelSpec(kind=kind)})
    parts = replicas(Split("walk_forward", Selection((2000,)), ()), study, census)
    assert [part.training.most_non_events for part in parts] == [most] * 5
