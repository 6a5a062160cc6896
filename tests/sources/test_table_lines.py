"""Every file, sheet and line of a table is used, counted with its place, or refused."""

import json
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from helpers import loans, run, table_study
from table_helpers import lines_accounted, read_table, said

from vintagelab import StudyError
from vintagelab.sources.files import find_files

HEADER = "grade,id,issued,bad,remark\n"
ROWS = "Good,L1,2011-01-15,0,ok\nAverage,L2,2011-02-15,1,\nTotal,,2011-03-15,0,ok\n"
DATA = {"id": "id", "date": "issued", "features": ["grade"]}


def test_a_loan_is_not_dropped_for_the_word_it_starts_with():
    assert read_table(HEADER + ROWS, **DATA).rows["outcome"].to_list() == [0, 1, 0]
    assert len(read_table(HEADER + ROWS + "Total,,,12,\nAverage,,,0.33,\n", features=["grade"]).rows) == 3


def test_titles_captions_totals_and_footers_are_counted_by_line():
    text = (
        f'Book\n{HEADER}Good,L0,2010-12-15,0,"two\nlines"\n\nOld policy\n{HEADER}{ROWS}Total,,,1,\nLent: '
        "4,000"
    )
    table = read_table(text, **DATA)
    assert table.rows["outcome"].count() == 4
    assert lines_accounted(table) == 12
    for part in (
        "footer (line 6, 12)",
        "totals (line 11)",
        "empty (line 5)",
        "repeating the header (line 7)",
    ):
        assert part in said(table, "lines")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + ROWS.replace("0,ok", '0,"ok', 1), "line 2: a quote opens"),
        (HEADER + ROWS.replace(",ok", ',"ok'), "line 2: a quote opens"),
        (HEADER + ROWS + ROWS.replace("L2", '"L2'), "line 6: a quote opens"),
        (HEADER + ROWS + "id,grade,issued,bad,remark\n", "line 5: a second header"),
        (HEADER + ROWS + "Goo", "line 5: 1 fields"),
        (HEADER + ROWS + "Good;L4;2011-01-15;0;ok\n", "line 5: 1 fields"),
        (
            (HEADER + ROWS).replace("\n", ",\n") + "Good,L4,x,2011-01-15,0,ok\n",
            "line 5: there is a field after",
        ),
        (HEADER + "".join(f'"{row}"\n' for row in ROWS.splitlines()), "wrapped in quotes"),
        (HEADER + ROWS.replace("2011-02-15", "soon"), "line 3, column 'issued'"),
    ],
)
def test_a_line_that_may_hide_a_loan_is_refused(text, message):
    with pytest.raises(StudyError, match=message):
        read_table(text, **DATA)


def test_bytes_in_another_encoding_are_named_however_late_they_come():
    Path("loans.csv").write_bytes((HEADER + ROWS * 500 + "Caf\xe9,L9,2011-01-15,0,ok\n").encode("cp1252"))
    with pytest.raises(StudyError, match=r"data\.encoding"):
        read_table("loans.csv", **DATA)


def test_single_spaces_separate_columns():
    assert read_table("a bad\n0.5 1\n-2 0\n", features=["a"]).rows["outcome"].to_list() == [0, 1]


def test_a_file_that_is_not_read_is_named():
    Path("data").mkdir()
    for name in ("a.csv", "b.dat", "c.bak"):
        Path("data", name).write_text(HEADER + ROWS.replace("L", name))
    Path("data/README.txt").write_text("These are the loans of\nour branch.")
    table = read_table("data", **DATA)
    assert len(table.rows) == 6
    levels = {name: note.level for note in table.notes for name in ("c.bak", "README") if name in note.text}
    assert levels == {"c.bak": "warning", "README": "note"}


def write_workbook(**sheets):
    with xlsxwriter.Workbook("loans.xlsx") as workbook:
        for name, frame in sheets.items():
            frame.write_excel(workbook, name)


def test_a_small_sheet_of_loans_is_never_passed_over():
    book = loans(each=100)
    write_workbook(old=book[3:], new=book[:3], legend=pl.DataFrame({"code": ["A"], "meaning": ["best"]}))
    with pytest.raises(StudyError, match="several tables: old, new"):
        read_table("loans.xlsx", **DATA)
    table = read_table("loans.xlsx", sheet=["old", "new"], **DATA)
    assert len(table.rows) == 400
    assert "not read: legend" in said(table, "not read")


def test_a_workbook_keeps_every_digit():
    write_workbook(loans=pl.DataFrame({"pd": [1.234567890123e-8, 0.5], "bad": [0, 1]}))
    assert read_table("loans.xlsx", scores=["pd"]).rows["x"].struct["pd"][0] == 1.234567890123e-8


def test_a_study_never_reads_its_own_output():
    loans(each=100).write_csv("loans.csv")
    Path("study.toml").write_text("")
    run(table_study(data={"path": "."}), cache="cache")
    Path("out/tables").mkdir(parents=True)
    for name in ("out/tables/auc.csv", "out/mine.csv"):
        Path(name).write_text("")
    Path("out/manifest.json").write_text(json.dumps({"tool": "vintagelab", "files": ["tables/auc.csv"]}))
    for pattern in (".", "**/*.*"):
        assert [path.name for path in find_files(pattern, Path.cwd())] == ["loans.csv", "mine.csv"]
