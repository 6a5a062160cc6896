"""Arrears under a forbearance plan are no default until the plan has failed."""

from pathlib import Path

import polars as pl
import pytest
from helpers import labelled, month
from monthly_books import Row, cohort_of, notes_of, one_loan

import vintagelab
from vintagelab.designs.plan import Selection
from vintagelab.sources.simulator.formats import PANEL

FIRST = month(2000, 3)


def paused(*after, flags="F"):
    """Current for 17 months, and then 1 to 9 months late on a plan: six months late in month 23."""
    rows = [Row(FIRST + age) for age in range(17)]
    rows += [Row(FIRST + 16 + late, str(late), flags=flags) for late in range(1, 10)]
    return rows + [Row(FIRST + 26 + at, **fields) for at, fields in enumerate(after)]


@pytest.mark.parametrize(
    ("rows", "known_in_month"),
    [
        pytest.param(paused({"status": "0", "flags": "D"}), None, id="deferred"),
        pytest.param(paused({"status": "0"}, flags="Y"), None, id="a disaster, and caught up"),
        pytest.param(
            paused({"status": "10", "flags": "D"}, {"status": "0"}), None, id="late while it is deferred"
        ),
        pytest.param(paused({"status": "10", "flags": "T"}, {"status": "0"}), None, id="a trial follows on"),
        pytest.param(paused({"status": "9", "code": "01"}), None, id="repaid"),
        pytest.param(paused({"status": "5"}, {"status": "6"}), None, id="below the threshold after the plan"),
        pytest.param(
            paused({"status": "0"}, {"status": "3", "code": "03"}), None, id="a loss after catching up"
        ),
        pytest.param(paused(), None, id="still on the plan when last seen"),
        pytest.param(paused({"status": "10"}), 27, id="still late after the plan"),
        pytest.param(
            paused({"status": "10", "flags": "D"}, {"status": "11"}), 28, id="and after the deferral"
        ),
        pytest.param(paused({"status": "9", "code": "03", "flags": "F"}), 27, id="a credit exit"),
        pytest.param(paused({"status": "RA", "flags": "F"}), 27, id="repossessed"),
        pytest.param(paused(flags="R"), 23, id="a repayment plan alone is no forbearance"),
    ],
)
def test_how_the_plan_ends_decides_the_label_and_dates_it(rows, known_in_month):
    row = labelled(one_loan(rows)).row(0, named=True)
    assert row["outcome"] == bool(known_in_month)
    assert row["event_known"] == (known_in_month and FIRST + known_in_month - 1)
    assert row["known"] == FIRST + 23


def test_a_competing_default_reaches_no_fit_before_the_plan_has_failed():
    outcome = {"event": "prepayment", "competing": "default"}
    store = cohort_of(one_loan(paused({"status": "10"})), outcome).store
    as_known = [store.load(Selection((2000,), as_of=FIRST + age))["competing"][0] for age in (25, 26)]
    assert as_known == [0, 1]


def test_the_old_rule_counts_them_and_the_new_one_says_how_many_it_spares():
    data = one_loan(paused({"status": "0"}))
    assert labelled(data, {"forbearance": "count"})["outcome"][0] == 1
    assert "1 loan was 180 days late under forbearance" in notes_of(data)
    assert "forbearance" not in notes_of(data, {"forbearance": "count"})


def test_every_layout_that_shows_forbearance_gives_the_same_labels():
    found = {}
    for layout in ("freddie", "freddie-r47", "fannie", "panel"):
        book = {
            "loans_per_year": 400,
            "years": (2007, 2007),
            "until": 2010,
            "forbearance": 0.5,
            "bought_late": 0.2,
        }
        vintagelab.simulate(layout, layout=layout, jobs=1, **book)
        data = {"format": layout.split("-")[0], "path": layout}
        if layout == "panel":
            data = PANEL.model_dump(exclude_defaults=True) | {
                "path": "panel/panel_*",
                "loans": "panel/loans_*",
            }
            data["columns"]["forbearance"] = "forbearance"
        found[layout] = labelled(data).select("outcome", "event_known", "excluded", "entry")
    rows = found["freddie"]
    assert all(other.equals(rows) for other in found.values())
    counted = labelled({"format": "freddie", "path": "freddie"}, {"forbearance": "count"})
    assert counted["outcome"].sum() > 3 * rows["outcome"].sum() > 0
    assert set(rows.filter(pl.col("outcome").is_null())["entry"]) == {18}
    assert not Path("freddie/truth").exists()
