"""Nothing that happens after a fit's as-of month can change it."""

import random
from contextlib import chdir
from pathlib import Path

import polars as pl
import pytest
from helpers import SMALL_BOOSTING, SMALL_FOREST, loans, predictions, run, table_study
from polars.testing import assert_frame_equal

from vintagelab import StudyError

MODELS = {
    "logistic": {},
    "lasso_logistic": {},
    "forest": SMALL_FOREST,
    "boosting": SMALL_BOOSTING | {"resample": "undersample"},
}
ONE_MODEL = {"logistic": {}}


def scores(book, name, rewrite=lambda file, rows: rows, outcome=None, models=MODELS):
    Path(name).mkdir()
    for path in book.glob("sample_*200[6-9].txt"):
        rows = rewrite(path.stem, [line.split("|") for line in path.read_text().splitlines()])
        Path(name, path.name).write_text("".join("|".join(row) + "\n" for row in rows))
    walk = {"train": [2006, 2006], "gaps": [2], "bootstraps": 2}
    run(
        {
            "data": {"format": "freddie", "path": name},
            "outcome": outcome or {"days_past_due": 60},
            "models": models,
            "walk_forward": walk,
        },
        out=f"{name}-out",
    )
    return predictions(f"{name}-out").drop("outcome").sort(pl.all())


def later_histories(file, rows):
    """Every 2006 loan still on the book after December 2008 is sold short, with the sale
    dated back into 2007.
    """
    return [
        [*row[:3], "9", *row[4:8], "03", "200706", *row[10:]]
        if file == "sample_svcg_2006" and row[1] > "200812"
        else row
        for row in rows
    ]


def other_outcomes(file, rows):
    return [
        [*row[:3], "7" if row[0][-1] in "37" else "0", *row[4:]]
        if "svcg" in file and "2006" not in file
        else row
        for row in rows
    ]


def features_between(file, rows):
    return [
        ["500", *row[1:16], "ZZ", *row[17:]] if file in ("sample_orig_2007", "sample_orig_2008") else row
        for row in rows
    ]


def shuffled(file, rows):
    return random.Random(0).sample(rows, len(rows))


@pytest.fixture(autouse=True, scope="module")
def _no_figures():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vintagelab.report.page.Document.figures", [])
        patch.setattr("vintagelab.report.page.render", lambda *parts: "")
        yield


@pytest.fixture(scope="module")
def plain(book, tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("plain")):
        return scores(book, "plain")


@pytest.mark.parametrize("rewrite", [later_histories, other_outcomes, features_between, shuffled])
def test_no_score_changes(book, plain, rewrite):
    assert_frame_equal(scores(book, "rewritten", rewrite), plain, check_exact=True)


def test_the_same_rewriting_before_the_as_of_month_does_change_them(book, plain):
    def earlier(file, rows):
        return [
            [*row[:3], "9", *row[4:]]
            if file == "sample_svcg_2006" and row[1] == "200806" and row[0][-1] == "1"
            else row
            for row in rows
        ]

    assert not scores(book, "rewritten", earlier).equals(plain)


def paused_until(last, then):
    """A tenth of the 2006 loans are late on a plan from mid-2007 to `last`, and `then` have this status."""

    def pause(row):
        if row[1] <= last:
            return [*row[:3], "4", *row[4:29], "F", *row[30:]]
        return [*row[:3], then, *row[4:]]

    def rewrite(file, rows):
        is_2006 = file == "sample_svcg_2006"
        return [pause(row) if is_2006 and row[0][-1] == "1" and row[1] >= "200707" else row for row in rows]

    return rewrite


def test_how_a_forbearance_plan_ends_reaches_a_fit_only_once_it_has_ended(book):
    def both_endings(last):
        return [
            scores(book, f"{last}-{then}", paused_until(last, then), models=ONE_MODEL) for then in ("0", "9")
        ]

    assert_frame_equal(*both_endings("200812"), check_exact=True)
    caught_up, still_late = both_endings("200811")
    assert not caught_up.equals(still_late)


def test_loans_that_are_bought_later_change_no_fit(book):
    def with_a_pool(file, rows):
        """Copies of the 2006 loans, first seen in 2008 or, after the as-of month, in 2009."""
        if file == "sample_orig_2006":
            return rows + [[*row[:19], row[19] + "9", *row[20:]] for row in rows]
        if file == "sample_svcg_2006":
            pool = [row for row in rows if row[1] >= ("200803" if row[0][-1] < "5" else "200903")]
            return rows + [[row[0] + "9", *row[1:]] for row in pool]
        return rows

    with_pool = scores(book, "rewritten", with_a_pool, models=ONE_MODEL)
    assert_frame_equal(with_pool, scores(book, "plain", models=ONE_MODEL), check_exact=True)


def test_behavioural_fits_do_not_look_ahead_either(book):
    def between(file, rows):
        return [
            [*row[:3], "2", *row[4:]] if "svcg" in file and "200801" <= row[1] <= "200803" else row
            for row in rows
        ]

    outcome = {"event": "prepayment", "observe_every_months": 6, "horizon_months": 12}
    plain, rewritten = (
        scores(book, *args, outcome=outcome, models=ONE_MODEL).filter(pl.col("period") == "2009Q2")
        for args in (("plain",), ("rewritten", between))
    )
    assert len(plain)
    assert_frame_equal(rewritten, plain, check_exact=True)


def test_shuffling_a_table_without_ids_changes_no_result():
    study, table = table_study(MODELS, data={"id": None}), loans()
    assert_frame_equal(
        run(study, table.sample(fraction=1, shuffle=True, seed=1)).auc,
        run(study, table).auc,
        check_exact=True,
    )


def test_open_windows_are_left_out_of_the_fit_and_counted(book):
    results = run(
        {
            "data": {"format": "freddie", "path": str(book)},
            "models": {"logistic": {}},
            "walk_forward": {"train": [2006, 2006]},
        }
    )
    late = sum(
        line.split("|")[1] > "200701" for line in (book / "sample_orig_2006.txt").read_text().splitlines()
    )
    assert results.windows.select("as_of", "loans", "left_out", "tests").row(0) == (
        "2008-12",
        1500 - late,
        late,
        "2009 2010",
    )


@pytest.mark.parametrize(
    ("outcome", "shortest"),
    [({"horizon_months": 13}, 2), ({"reporting_lag_months": 5}, 2), ({"horizon_months": 60}, 5)],
)
def test_a_gap_too_short_for_the_horizon_is_refused(outcome, shortest):
    with pytest.raises(StudyError, match=f"Use gaps of {shortest} or more"):
        run(table_study(outcome=outcome), loans())


@pytest.mark.parametrize("poisoned_from", [2004, 2006])
def test_no_policy_uses_a_label_before_it_was_known(poisoned_from):
    """With a 12-month horizon, the labels of year Y are first usable at the start of Y + 2."""
    models = {
        "logistic": {},
        "a": {"kind": "column", "column": "a", "higher_is": "riskier"},
        "against": {"kind": "column", "column": "a", "higher_is": "safer"},
    }
    study, table = table_study(models, refitting={"every": [1, 2]}), loans(range(2000, 2009), 400)
    is_poisoned = pl.col("issued") >= str(poisoned_from)
    clean, poisoned = (
        run(study, each).policy_periods
        for each in (
            table,
            table.with_columns(bad=pl.when(is_poisoned).then(1 - pl.col("bad")).otherwise("bad")),
        )
    )
    before = pl.col("year") < poisoned_from + 2
    assert_frame_equal(poisoned.filter(before).drop("auc"), clean.filter(before).drop("auc"))
    # Flipping every test label turns an unchanged score's AUC into its complement.
    flipped = before & (pl.col("year") >= poisoned_from)
    assert poisoned.filter(flipped)["auc"].to_numpy() == pytest.approx(
        1 - clean.filter(flipped)["auc"].to_numpy()
    )
    assert set(poisoned.filter(model="(switch)", year=poisoned_from + 2)["used"]) == {"against"}
