"""The board, what stands beside it, and the models' names."""

import re
from pathlib import Path

import polars as pl
import pytest
from browser import chromium
from helpers import loans, run, table_study
from pypdfium2 import PdfDocument

from vintagelab.report import page
from vintagelab.report.context import Context
from vintagelab.report.document import Document
from vintagelab.report.first_page import FirstPage
from vintagelab.report.parts import Figure, Finding, Section, Table
from vintagelab.tables import texts

POINTS = pl.DataFrame({"x": [1.0], "y": [1.0], "series": ["grade"]})


def finding(status, words=3):
    return Finding(*("word " * words, status), *["word " * words] * 3)


def table(name, rows):
    return Table(name, name, ["Grade", "PD"], [["A", "1.0%"]] * rows, [False, True], "A caption.", True)


def figure(name="lead", data=POINTS, **options):
    return Figure(name, "lines", data, name, "word " * 50, options, may_lead=True)


def test_the_board_is_worst_first_and_otherwise_in_the_reports_order():
    statuses = {"a": "fact", "b": "clear", "c": "problem", "d": "open", "e": "problem"}
    sections = [Section(anchor, "", [], [], [finding(status)]) for anchor, status in statuses.items()]
    assert [row.anchor for row in FirstPage.of(sections, []).board] == ["c", "e", "d", "b", "a"]


def test_what_does_not_fit_stays_in_its_section_and_no_warning_is_lost():
    warnings = [f"{number} " + "word " * 60 for number in range(8)]
    blocks = [table("short", 3), table("long", 80), figure()]
    first = FirstPage.of([Section("a", "", [], blocks, [finding("open")])], warnings)
    assert [each.name for each in (*first.tables, first.figure)] == ["short", "lead"]
    assert first.warnings
    assert first.warnings + first.further_warnings == warnings


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A model that shares its key with a feature, and has a name of its own."""
    models = {
        "grade": {"kind": "column", "column": "risk"},
        "second_score": {"kind": "column", "column": "a", "higher_is": "riskier"},
    }
    study = table_study(models, data={"observed_until": "2004-06"}, names={"grade": "Our PD"})
    return run(study, loans(each=300), cache=tmp_path_factory.mktemp("cache"))


def test_models_have_their_names_in_every_table_and_figure_and_features_keep_theirs(results):
    document = results._document
    tables = {each.name: each for each in document.tables}
    assert {row[0] for row in tables["models"].rows} == {"Our PD", "second score"}
    assert "grade" in [row[0] for row in tables["features"].rows]
    assert set(results.figures["auc"].data["series"]) == {"Our PD", "second score"}
    shown = [str((each.header, each.rows, each.title, each.caption)) for each in document.tables]
    shown += [each.data.write_csv() + each.title + each.caption for each in document.figures]
    assert not [text for text in shown if "second_score" in text]
    assert set(results.auc["model"]) == {"grade", "second_score"}


@pytest.mark.parametrize(("findings", "words", "table_rows"), [(4, 4, 8), (9, 14, 10), (16, 10, 12)])
def test_a_crowded_first_page_prints_on_one_sheet(results, findings, words, table_rows):
    Path("lead.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="576pt" height="420pt"/>')
    blocks = [table("latest", 5), table("grades", table_rows), figure()]
    section = Section("a", "A", [], blocks, [finding("problem", words)] * findings)
    notes = pl.DataFrame([("t", "word " * 40, "warning")] * 3, texts("topic text level"), orient="row")
    context = Context(results.manifest, {**results.tables, "notes": notes})
    html = page.render(Document(context, [section], []), Path())
    Path("report.html").write_text(html, encoding="utf-8")
    chromium("--print-to-pdf=report.pdf", "--no-pdf-header-footer", Path("report.html").resolve().as_uri())
    first, second = (PdfDocument("report.pdf")[at].get_textpage().get_text_range() for at in (0, 1))
    assert first.count("Problem") == findings
    assert "Data to June 2004" in first
    assert re.match("Contents|Warning", second)


def test_a_study_with_no_model_and_no_design_has_a_whole_report():
    data = {"format": "simulated", "loans_per_year": 400, "years": [2006, 2008], "until": 2010}
    results = run({"data": data, "vintages": {}}, out="out")
    html = Path("out/report.html").read_text(encoding="utf-8")
    assert len(results.board) == 1
    assert re.findall(r"<h2>Appendix (\w)", html) == ["A", "B", "C"]
    assert "Data to December 2010" in html
    assert "forbearance" in html
    assert "AUC" not in re.sub('base64,[^"]+', "", html)
    assert Path("out/figures/periods.pdf").read_bytes().startswith(b"%PDF")
