"""What a run says of an earlier one."""

from pathlib import Path

import polars as pl
import pytest
from helpers import ROOT, loans, run, table_study

import vintagelab
from vintagelab import StudyError
from vintagelab.results.changes import compare_runs
from vintagelab.verdicts import Verdict, verdicts_table

BOOK = loans(range(2000, 2005), 300)
IN_2001 = pl.col("issued").str.starts_with("2001")


def study(until, **more):
    return table_study(
        {"own": {"kind": "column", "column": "risk"}},
        data={"observed_until": until, "features": ["a"]},
        walk_forward={"period": "year", "bootstraps": 2},
        **more,
    )


def as_of(until, book=BOOK, **options):
    return run(study(until), book.filter(pl.col("issued") <= f"{until}-31"), **options)


def found(results):
    return results.changes.filter(pl.col("kind") != "verdict").select("kind", "period", "measure").rows()


def test_the_passing_of_time_gives_new_and_matured_periods_and_restates_nothing():
    later = as_of("2004-06", against=as_of("2003-06"))
    assert found(later) == [
        ("matured", "2002", "loans"),
        ("new period", "2003", "loans"),
        ("new period", "2004", "rows"),
    ]
    assert "2 new periods" in later.findings[-1]


def test_the_same_data_gives_no_change_even_in_its_own_folder():
    as_of("2003-12", out="out")
    again = as_of("2003-12", out="out", against="out")
    assert again.changes.is_empty()
    assert vintagelab.load("out").board["answer"][-1] == "Nothing"
    assert 'href="#changes"' in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("restated", "expected"),
    [
        (
            BOOK.with_columns(bad=pl.col("bad") | (IN_2001 & (pl.col("a") > 1)).cast(int)),
            ("restated", "2001", "events"),
        ),
        (BOOK.filter(~(IN_2001 & (pl.col("a") < -2))), ("restated", "2001", "rows")),
        (BOOK.filter(~IN_2001), ("lost period", "2001", "rows")),
    ],
)
def test_restated_history_is_a_problem(restated, expected):
    later = as_of("2003-12", restated, against=as_of("2003-12"))
    assert expected in found(later)
    assert {period for _, period, _ in found(later)} == {"2001"}
    assert ("problem", "History was restated") in later.board.select("status", "answer").rows()


def test_restated_scores_show_as_changed_results():
    rescored = BOOK.with_columns(risk=pl.when(IN_2001).then(pl.col("risk").round(1)).otherwise("risk"))
    assert found(as_of("2003-12", rescored, against=as_of("2003-12"))) == [("result", "2001", "auc")]


def test_a_changed_setting_is_named():
    later = run(study("2004-12", seed=2), BOOK, against=as_of("2004-12"))
    assert later.changes.filter(kind="setting")["text"].to_list() == ["seed is 2, and was 1."]


def test_a_verdict_is_listed_if_its_answer_changed_or_one_run_alone_showed_it():
    results = as_of("2003-12")

    def answering(**answers):
        verdicts = [Verdict("ages", name, None, answer, None, name) for name, answer in answers.items()]
        return results.manifest, {**results.tables, "verdicts": verdicts_table(verdicts)}

    earlier = answering(same="yes", turned="undecided", gone="yes", quietly_gone="no")
    later = answering(same="yes", turned="yes", new="yes", quietly_new="undecided")
    assert compare_runs(earlier, later).select("subject", "before", "after").rows() == [
        ("turned", "undecided", "yes"),
        ("new", None, "yes"),
        ("gone", "yes", None),
    ]


@pytest.mark.parametrize(("answer", "expected"), [("yes", []), ("no", [("yes", "no")])])
def test_a_claim_whose_span_has_grown_is_the_same_claim(answer, expected):
    results = as_of("2003-12")

    def claiming(span, answer):
        verdicts = verdicts_table([Verdict("level_off", "own", span, answer, None, "")])
        return results.manifest, {**results.tables, "verdicts": verdicts}

    changes = compare_runs(claiming("2000 to 2001", "yes"), claiming("2000 to 2002", answer))
    assert changes.select("before", "after").rows() == expected


def test_a_folder_of_format_1_can_be_the_earlier_run():
    later = as_of("2003-12", against=ROOT / "tests/stored/format-1")
    assert "verdict" not in later.changes["kind"]
    assert "models.own" in later.changes["subject"]


def test_a_missing_earlier_run_is_refused_before_any_work():
    with pytest.raises(StudyError, match=r"--against: .* no vintagelab manifest"):
        as_of("2003-12", against="nowhere")
    assert not Path(".vintagelab-cache/labels").exists()
