"""The curves of an additive model, in the tables and the report."""

import numpy as np
import pytest
from helpers import loans, run, table_study

from vintagelab import StudyError


def test_a_relationship_that_reverses_shows_in_the_curves(tmp_path):
    def risk(year, a, b):
        return -1.5 + (1 if year == 2000 else -1) * a

    results = run(
        table_study({"additive": {}}), loans(range(2000, 2004), log_odds=risk), out=tmp_path / "out"
    )
    for vintage, slope in ((2000, 1), (2001, -1)):
        points = results["feature_curves"].filter(train=vintage, feature="a")
        assert np.polyfit(points["value"], points["effect"], 1)[0] == pytest.approx(slope, abs=0.3)
    assert {"curves_1", "levels_1"} <= set(results.figures)
    assert "leans most on a," in (tmp_path / "out" / "report.html").read_text()


def test_a_blend_says_what_it_is_made_of():
    shares = run(table_study({"blend": {}}), loans(range(2000, 2003), 300))["blend_shares"]
    assert shares["member"][0] == "additive"
    assert shares["share"].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [({"c": 1}, "not a feature"), ({"grade": 1}, "category"), ({"a": 2}, "direction")],
)
def test_a_wrong_constraint_is_refused_before_any_fit(constraints, message):
    study = table_study({"additive": {"params": {"monotone_constraints": constraints}}})
    with pytest.raises(StudyError, match=message):
        run(study, loans(range(2000, 2003), 300))


@pytest.mark.parametrize("kind", ["additive", "blend"])
def test_synthetic_rows_are_refused(kind):
    with pytest.raises(StudyError, match="needs no resampling"):
        run(table_study({kind: {"resample": "smote"}}), loans(range(2000, 2003), 300))
