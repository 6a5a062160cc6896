"""A run-off that cannot be made says why."""

import pytest
from helpers import loans, run, table_study
from known_books import Book, runoff

from vintagelab.errors import StudyError

BOOK = Book(200)


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        (runoff(as_of="2031-01"), "2031-01 is after the data's last month, 2015-12"),
        (runoff(as_of="2001-01"), "no loan is live at the end of 2001-01"),
        (runoff(as_of="December"), "write a month as"),
        (runoff(scenarios=["slump.csv"]), r"Add \[macro.NAME\]"),
        (runoff(scenarios=["frozen.csv"]), "always exists"),
        (runoff(fix="fxi"), "'fxi' is not in data.features"),
        (runoff() | {"models": {"flat": {"kind": "logistic"}}}, "baseline of that name"),
        (runoff() | {"models": {"pd": {"kind": "column", "column": "risk"}}}, "existing score cannot"),
        (runoff() | {"macro": {"jobless": {}}}, "macro.jobless.path is missing"),
    ],
)
def test_a_fault_is_named(sections, message):
    with pytest.raises(StudyError, match=message):
        run(BOOK.study(**sections), BOOK.table())


def test_a_table_needs_its_exits():
    with pytest.raises(StudyError, match=r"Name data.columns.exit and exit_date"):
        run(table_study(runoff={}), loans(each=20))


def test_a_tiny_book_with_no_features_or_contract_is_forecast_with_warnings():
    study = BOOK.study(runoff={"months": 3, "paths": 20})
    study["data"] |= {"features": [], "columns": {"exit": "status", "exit_date": "ended"}}
    results = run(study, BOOK.table().head(40))
    assert results.tables["runoff_books"]["as_of"].to_list() == ["2015-09", "2015-12"]
    assert "balance" not in results.tables["runoff"]["measure"]
    warnings = " ".join(results.notes.filter(level="warning")["text"])
    assert "under 30 defaults" in warnings and "have no term" in warnings
