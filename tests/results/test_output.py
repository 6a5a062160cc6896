"""No file of the user's is ever lost to a run."""

import json
import os
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, loans, run, table_study

import vintagelab
from vintagelab import StudyError
from vintagelab.results.output import Output, claimed, files_in

SCORE = {"own": {"kind": "column", "column": "risk"}}


def write(files, inputs=()):
    folder = Path("out")
    output = Output(folder, lambda name: name.startswith("tables/"), tuple(inputs))
    with claimed(folder), output.publishing() as scratch:
        for name, text in files.items():
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_text(text)


def held():
    return {name: Path("out", name).read_text() for name in files_in(Path("out")) if name[0] != "."}


def test_untouched_files_are_replaced_and_those_no_longer_made_are_deleted():
    write({"tables/a": "1", "tables/b": "1"})
    write({"tables/a": "2"})
    assert held() == {"tables/a": "2"}


def test_a_changed_file_is_not_replaced_and_nor_is_anything_else():
    write({"tables/a": "1", "tables/b": "1"})
    Path("out/tables/b").write_text("9")
    with pytest.raises(StudyError, match="has changed since"):
        write({"tables/a": "2", "tables/b": "2"})
    assert held() == {"tables/a": "1", "tables/b": "9"}


def test_a_changed_file_is_not_deleted_and_is_the_users_from_then_on():
    write({"tables/a": "1", "tables/b": "1"})
    Path("out/tables/b").write_text("9")
    write({"tables/a": "2"})
    write({"tables/a": "3"})
    assert held() == {"tables/a": "3", "tables/b": "9"}


def test_an_input_is_neither_replaced_nor_deleted():
    write({"tables/a": "1"})
    inputs = [Path("out/tables/a").resolve()]
    with pytest.raises(StudyError, match="is an input"):
        write({"tables/a": "2"}, inputs)
    write({"tables/b": "2"}, inputs)
    assert held() == {"tables/a": "1", "tables/b": "2"}


def test_a_second_writer_gets_a_message_and_a_failed_one_leaves_no_folder():
    with claimed(Path("out")), pytest.raises(StudyError, match="another run is writing"):
        run(table_study(), loans(), out="out")
    with pytest.raises(StudyError):
        run({"data": {}}, out="new/out")
    assert not Path("new").exists()


def test_results_and_simulated_files_can_share_a_folder():
    vintagelab.simulate("raw", loans_per_year=400, years=(2007, 2007), until=2010, jobs=1)
    book = {name: Path("raw", name).read_bytes() for name in files_in(Path("raw")) if name[0] != "."}
    study = {"data": {"format": "freddie", "features": ["ltv"]}, "holdout": {"repeats": 1}}
    study["models"] = {"fico": {"kind": "column", "column": "credit_score", "higher_is": "safer"}}
    first = run(study, "raw", out="raw")
    assert run(study, "raw", out="raw").accounting.equals(first.accounting)
    assert {name: Path("raw", name).read_bytes() for name in book} == book
    assert first.manifest["runs_to"] == "2010-12"

    vintagelab.simulate("raw", loans_per_year=400, years=(2008, 2008), until=2010, jobs=1)
    assert vintagelab.load("raw").accounting.equals(first.accounting)
    Path("raw/sample_orig_2008.txt").write_text("mine")
    with pytest.raises(StudyError, match="has changed since"):
        vintagelab.simulate("raw", loans_per_year=400, years=(2008, 2008), until=2010, jobs=1)
    Path("raw/report.html").write_text("annotated")
    with pytest.raises(StudyError, match="has changed since"):
        vintagelab.redraw("raw", jobs=1)


def test_a_study_of_its_own_earlier_output_is_refused():
    study = table_study(SCORE, data={"features": ["a"]}, holdout={"repeats": 1})
    run(study, loans(each=200), out="out")
    again = {
        "data": {"format": "table", "features": ["period"]},
        "outcome": {"column": "outcome"},
        "models": {"logistic": {}},
        "holdout": {"repeats": 1},
    }
    with pytest.raises(StudyError, match=r"loans\.parquet is an input"):
        run(again, "out/loan_level/loans.parquet", out="out")


def test_in_format_1_a_file_newer_than_the_run_counts_as_changed():
    shutil.copytree(ROOT / "tests/stored/format-1", "out", copy_function=shutil.copyfile)
    later = Path("out/manifest.json").stat().st_mtime + 60
    os.utime("out/tables/auc.csv", (later, later))
    write({"tables/ranks.csv": "new"})
    listed = json.loads(Path("out/manifest.json").read_text())["files"]
    assert "tables/pairs.csv" in listed
    assert sorted(path.name for path in Path("out/tables").iterdir()) == ["auc.csv", "ranks.csv"]
