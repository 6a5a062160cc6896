"""The command line, study files and their messages."""

import json
import re
import sys
from pathlib import Path

import polars as pl
import pytest
from helpers import ROOT, command, loans, run

import vintagelab
from vintagelab import StudyError, cli
from vintagelab.analyses import reference
from vintagelab.pipeline.setup import set_up
from vintagelab.study.loading import read_document

STUDY = """title = "Prêts"
[data]
format = "table"
path = "loans.csv"
date = "issued"
features = ["a", "b"]
[outcome]
column = "bad"
horizon_months = 12
[models]
logistic = {}
[walk_forward]
gaps = [1]
"""


@pytest.fixture
def main(monkeypatch, capsys):
    def call(*words):
        monkeypatch.setattr(sys, "argv", ["vintagelab", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    loans().write_csv("loans.csv")
    return call


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("gaps", "gap", "walk_forward: unknown key 'gap'. Did you mean 'gaps'?"),
        ("[walk_forward]", "[walkforward]", "unknown key 'walkforward'. Did you mean 'walk_forward'?"),
        ('"table"', '"tabel"', "data.format cannot be 'tabel'. Did you mean 'table'?"),
        ("logistic", "logistc", "models.logistc: there is no kind 'logistc'. Did you mean 'logistic'?"),
        (
            "logistic = {}",
            "boosted_trees = { params = { max_dept = 2 } }",
            "no parameter 'max_dept'. Did you mean 'max_depth'?",
        ),
        ("logistic = {}", 'logistic = { log = ["c"] }', "models.logistic.log: 'c' is not a feature."),
        ('"issued"', '"issue"', "data.date: loans.csv has no column 'issue'. Did you mean 'issued'?"),
        ("loans.csv", "loan.csv", "Did you mean 'loans.csv'?"),
        ("gaps = [1]", "gaps = [0]", "gap 0 would look ahead"),
        ("gaps = [1]", "gaps = [9]", "gap 9 from 2000 forecasts 2010, which has no labelled loans"),
        ("gaps = [1]", 'gaps = "one"', "walk_forward.gaps: this should be a valid integer"),
        ("gaps = [1]", 'period = "quater"', "Did you mean 'quarter'?"),
        ("gaps = [1]", 'benchmark = "logit"', "Did you mean 'logistic'?"),
        ("gaps = [1]", "gaps = [1", "not valid TOML"),
        ('features = ["a", "b"]', "", "data.features: list the columns"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2_before_any_fitting(main, right, wrong, message):
    Path("study.toml").write_text(STUDY.replace(right, wrong), encoding="utf-8")
    status, printed, errors = main("run", "study.toml", "--jobs", 1)
    assert (status, printed, errors.count("\n")) == (2, "", 1)
    assert errors.startswith("Error: study.toml: ")
    assert message in errors
    assert not Path(".vintagelab-cache/fits").exists()


def test_a_study_saved_on_windows_reads_the_same(main):
    Path("plain.toml").write_text(STUDY, encoding="utf-8")
    windows = (
        STUDY.replace('"loans.csv"', r"'.\loans.csv'")
        .replace('format = "table"', 'Format = "Table"')
        .replace("\n", "\r\n")
    )
    Path("windows.toml").write_bytes(windows.encode("utf-8-sig"))
    assert run("windows.toml").auc.equals(run("plain.toml").auc)


def test_plan_counts_and_fits_nothing(main):
    Path("study.toml").write_text(STUDY, encoding="utf-8")
    status, printed, _ = main("plan", "study.toml")
    assert status == 0
    assert re.search(r"2000 .* 2001-12 +800", printed)
    assert not Path(".vintagelab-cache/fits").exists()


def test_simulate_init_and_run_need_no_edit_and_print_plain_text_when_piped():
    steps = [
        ("simulate", "raw", "--loans-per-year", 2500, "--years", 2006, 2009, "--until", 2012),
        ("init", "raw"),
        ("run", "study.toml"),
    ]
    for step in steps:
        done = command(*step)
        assert done.returncode == 0, done.stderr
        assert "\x1b" not in done.stdout + done.stderr
    assert "These loans are simulated" in Path("results/study/report.html").read_text(encoding="utf-8")
    draft = Path("study.toml").read_bytes()
    assert command("init", "raw").returncode == 2
    assert Path("study.toml").read_bytes() == draft
    assert command("run", "study.toml", "--quiet").stdout == ""
    assert command("--version").stdout == f"vintagelab {vintagelab.__version__}\n"


def test_init_on_a_table_comments_out_a_leak_and_finds_an_existing_score():
    loans(range(2000, 2007)).with_columns(lost=pl.col("bad") * pl.col("a").abs()).rename(
        {"risk": "PD", "issued": "Issue date"}
    ).write_csv("loans.csv")
    draft = vintagelab.init("loans.csv")
    document = read_document(draft)
    assert '# "lost",  # suspected leak' in draft.read_text()
    assert document["data"]["features"] == ["a", "b", "grade"]
    assert {"walk_forward", "calibration", "drift"} <= set(document)
    assert run(document).ranks["mean_auc"][0] > 0.7


def test_init_on_a_panel():
    vintagelab.simulate("raw", layout="panel", loans_per_year=600, years=(2007, 2007), until=2011, jobs=1)
    document = read_document(vintagelab.init("raw"))
    assert "credit_score" in document["data"]["features"]
    assert document["data"]["exits"]["default"] == ["repossessed", "short sale"]
    assert run(document | {"models": {"lasso_logistic": {}}}).accounting["loans"].sum() == 600


def test_an_estimator_in_a_file_beside_the_study_reaches_the_workers(main):
    Path("mine.py").write_text(
        "from sklearn.tree import DecisionTreeClassifier\ndef stump():\n    return "
        "DecisionTreeClassifier(max_depth=1)\n"
    )
    Path("study.toml").write_text(
        STUDY.replace("logistic = {}", 'own = { kind = "mine.stump" }'), encoding="utf-8"
    )
    assert run("study.toml", jobs=2).ranks["mean_auc"][0] > 0.6


@pytest.mark.parametrize("path", sorted((ROOT / "studies").glob("*.toml")), ids=lambda path: path.name)
def test_every_shipped_study_loads(path):
    assert set_up(path, None, None, None).study.models


def test_the_schema_and_the_key_reference_are_current():
    assert (
        json.loads((ROOT / "docs/study.schema.json").read_text(encoding="utf-8")) == reference.json_schema()
    ), "run `make docs`"
    assert (ROOT / "docs/keys.md").read_text(encoding="utf-8") == reference.key_reference(), "run `make docs`"


def test_a_folder_without_results_is_refused():
    with pytest.raises(StudyError, match="no vintagelab manifest"):
        vintagelab.redraw(".")
