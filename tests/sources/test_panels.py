"""A lender's loan-month table, in the forms that lenders have it."""

import polars as pl
import pytest
from helpers import labelled, month
from monthly_books import notes_of, random_book

from vintagelab import StudyError
from vintagelab.months import to_text
from vintagelab.sources.tabular import text_files


def panel(**columns):
    rows = {
        "Loan": ["a"] * 4 + ["b"] * 4,
        "As Of": ["Jan-2020", "Feb-2020", "Mar-2020", "Apr-2020"] * 2,
        "DPD": [0, 35, 95, 0, 0, 0, 89, 120],
    }
    return pl.DataFrame(rows | {"score": [600, 1, 2, 3, 700, 4, 5, 6]} | columns)


PANEL_DATA = {
    "format": "panel",
    "features": ["score"],
    "columns": {"id": "loan", "month": "as_of", "days_past_due": "dpd"},
}


def test_a_panel_without_a_loan_table_takes_features_from_each_loans_first_row():
    rows = labelled(PANEL_DATA, {"horizon_months": 3, "days_past_due": 90}, panel().reverse())
    assert rows.select("outcome", "score").rows() == [(1, 600), (0, 700)]


def test_an_exit_word_that_is_not_mapped_is_refused():
    data = PANEL_DATA | {"columns": PANEL_DATA["columns"] | {"exit": "state"}}
    with pytest.raises(StudyError, match="what does 'active' mean"):
        labelled(data, {"horizon_months": 3}, panel(state=["Active"] * 8))


def test_loans_older_than_the_panel_have_no_label():
    data = PANEL_DATA | {"columns": PANEL_DATA["columns"] | {"originated": "opened"}}
    rows = labelled(data, {"horizon_months": 3}, panel(opened=["2015-01"] * 4 + ["2020-01"] * 4))
    assert rows["excluded"].to_list() == ["window opens before the data starts", None]


NINETY = {"horizon_months": 4, "days_past_due": 90}


def with_columns(**columns):
    return PANEL_DATA | {"columns": PANEL_DATA["columns"] | columns}


def outcomes(source, data=PANEL_DATA, outcome=NINETY):
    return labelled(data, outcome, source)["outcome"].to_list()


@pytest.mark.parametrize("late", ["90+", ">90", ">= 90", "90-119", "91 - 120", "95 days", "95.0"])
def test_a_band_of_days_is_read_as_its_start(late):
    assert outcomes(panel(DPD=["Current", "30-59", late, "0", "0", "<30", "61-90", "60-89"])) == [1, 0]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("60+", "does not say whether 90 days"), ("tbc", "is no measure"), ("#N/A", "is no measure")],
)
def test_a_cell_that_could_change_a_label_is_refused_by_its_line(cell, message):
    panel(DPD=["0", "35", "95", "0", "0", "0", cell, "0"]).write_csv("panel.csv")
    with pytest.raises(StudyError, match=f"panel.csv, line 8: '.*' {message}"):
        outcomes("panel.csv")


@pytest.mark.parametrize("at", [4, 6])
def test_a_code_for_unknown_days_is_refused_until_it_is_listed(at):
    days = [0, 35, 95, 0, 0, 0, 0, 0]
    days[at] = 9999
    with pytest.raises(StudyError, match=r"loan 'b' leaps to 333 months.*data\.missing"):
        outcomes(panel(DPD=days))
    data = PANEL_DATA | {"missing": [9999, 0]}
    assert outcomes(panel(DPD=days), data) == [1, 0]
    assert "arrears are unknown, which are no default: 1." in notes_of(data, NINETY, panel(DPD=days))


def test_days_that_are_named_as_months_are_refused():
    with pytest.raises(StudyError, match=r"name the column as data\.columns\.days_past_due"):
        outcomes(panel(), with_columns(days_past_due=None, status="dpd"))


def test_empty_arrears_are_up_to_date_where_most_are_empty():
    assert outcomes(panel(DPD=[None, 60, 95, None, None, None, None, None])) == [1, 0]


def test_a_loan_month_given_twice_counts_once_unless_its_rows_disagree():
    assert outcomes(pl.concat([panel(), panel()])) == [1, 1]
    assert "count once: 8." in notes_of(PANEL_DATA, NINETY, pl.concat([panel(), panel()]))
    with pytest.raises(StudyError, match="loan 'a' is given twice for 2020-02"):
        outcomes(pl.concat([panel(), panel(DPD=[0] * 8)[1]]))
    with pytest.raises(StudyError, match="two rows for its first month, which disagree on 'score'"):
        outcomes(pl.concat([panel(), panel(score=[1] * 8)[0]]))


def test_a_month_with_no_rows_is_a_warning():
    rows = panel().filter(pl.col("As Of") != "Feb-2020")
    assert "has no rows for 2020-02." in notes_of(PANEL_DATA, NINETY, rows, "warning")


@pytest.mark.parametrize(
    ("columns", "exits"),
    [
        ({"default": "bad", "prepayment": "paid"}, {}),
        ({"exit": "state"}, {"default": [1], "prepayment": [2]}),
    ],
)
def test_exit_flags_need_no_arrears(columns, exits):
    rows = panel(bad=[0, 0, 0, 1, 0, 0, 0, 0], paid=[False] * 7 + [True], state=[0, 0, 0, 1, 0, 0, 0, 2])
    data = with_columns(days_past_due=None, **columns) | {"exits": exits}
    assert labelled(data, NINETY, rows).select("outcome", "cause").rows() == [
        (1, "default"),
        (0, "prepayment"),
    ]


def test_with_no_arrears_the_study_must_say_which_exits_are_defaults():
    with pytest.raises(StudyError, match=r"data\.exits\.default"):
        outcomes(panel(state=[0, 0, 0, 1] * 2), with_columns(days_past_due=None, exit="state"))


def test_an_exit_that_is_repeated_on_every_row_needs_its_date():
    rows = panel(DPD=[0] * 8, state=["03"] * 8, left=["2020-02"] * 4 + ["2020-04"] * 4)
    with pytest.raises(StudyError, match="has left the book in its first row"):
        outcomes(rows, with_columns(exit="state"))
    without_an_exit_row = rows.head(7)
    found = labelled(with_columns(exit="state", exit_date="left"), {"horizon_months": 3}, without_an_exit_row)
    assert found.select("outcome", "duration", "cause").rows() == [(1, 2, "default"), (0, 4, "default")]


QUARTERS = {
    "ends": (["2020-03-31", "2020-06-30", "2020-09-30", "2020-12-31"], {}),
    "names": (["2020Q1", "2020Q2", "2020Q3", "2020Q4"], {}),
    "numbers": ([1, 2, 3, 4], {"origin": "2019-12", "period": "quarter"}),
}


@pytest.mark.parametrize(("dates", "keys"), QUARTERS.values(), ids=QUARTERS)
def test_a_quarterly_panel_reads_the_same_however_its_quarters_are_written(dates, keys):
    # Loan b is 150 days late in September, so it was 90 days late in July.
    rows = panel(**{"As Of": dates * 2}, DPD=[0, 0, 90, 180, 0, 60, 150, 240], opened=["2020-01"] * 8)
    data = with_columns(originated="opened") | keys
    found = labelled(data, {"horizon_months": 7, "days_past_due": 90}, rows)
    assert found.select("outcome", "known").rows() == [(0, month(2020, 9)), (1, month(2020, 9))]
    observed = labelled(data, {"horizon_months": 3, "days_past_due": 90, "observe_every_months": 3}, rows)
    assert observed["outcome"].to_list() == [0, 1, 0, 1]
    with pytest.raises(StudyError, match="reports every 3 months"):
        labelled(data, {"horizon_months": 1, "observe_every_months": 3}, rows)


def test_quarters_that_are_dated_by_their_first_day_are_observed_too():
    rows = panel(**{"As Of": ["2020-01-01", "2020-04-01", "2020-07-01", "2020-10-01"] * 2}, DPD=[0] * 8)
    found = labelled(PANEL_DATA, {"horizon_months": 3, "observe_every_months": 6}, rows)
    assert found["month"].to_list() == [month(2020, 4), month(2020, 10)] * 2


def test_numbered_periods_need_their_origin():
    with pytest.raises(StudyError, match=r"set data\.origin"):
        outcomes(panel(**{"As Of": [1, 2, 3, 4] * 2}))


def test_files_of_several_kinds_make_one_panel():
    panel().head(4).write_csv("panel_a.csv")
    panel().tail(4).write_parquet("panel_b.parquet")
    outcome = {"horizon_months": 1, "observe_every_months": 1}
    assert labelled(PANEL_DATA | {"path": "panel_*"}, outcome).equals(labelled(PANEL_DATA, outcome, panel()))


@pytest.mark.parametrize("outcome", [{}, {"observe_every_months": 3, "horizon_months": 3}, {"event": "cure"}])
@pytest.mark.parametrize("skim_from", [0, 10**9])
def test_a_panel_in_order_gives_the_rows_of_a_shuffled_one(outcome, skim_from, monkeypatch):
    """In order, most rows are dropped early as repeats of the row above. Shuffled, none is."""
    monkeypatch.setattr(text_files, "_BLOCK_BYTES", 100_000)
    monkeypatch.setattr("vintagelab.sources.panel.rows.SKIM_FROM_BYTES", skim_from)
    rows = pl.DataFrame(
        [
            (loan, to_text(row.period), row.status, row.code, "F" * ("F" in row.flags), row.period % 7)
            for loan, (_, history) in random_book(1, loans=200).items()
            for row in history
        ],
        schema=["loan_id", "month", "status", "exit", "plan", "score"],
        orient="row",
    )
    rows.write_csv("in order.csv", quote_style="never")
    rows.sample(fraction=1, shuffle=True, seed=1).write_csv("shuffled.csv", quote_style="always")
    columns = {"status": "status", "exit": "exit", "forbearance": "plan"}
    data = {"format": "panel", "features": ["score"], "columns": columns}
    assert labelled(data, outcome, "in order.csv").equals(labelled(data, outcome, "shuffled.csv"))
    assert notes_of(data, outcome, "in order.csv") == notes_of(data, outcome, "shuffled.csv")


def test_a_stock_of_undated_loans_in_the_first_month_is_a_warning():
    stock = [panel().with_columns(pl.col("Loan") + str(copy)) for copy in range(2)]
    rows = pl.concat([*stock, panel().slice(1, 3)])
    assert "4 loans are there from the panel's first month" in notes_of(PANEL_DATA, NINETY, rows, "warning")
    assert "first month" not in notes_of(PANEL_DATA, NINETY, panel())


def test_an_exit_dated_before_its_loan_is_refused():
    rows = panel(state=[None, None, None, "03"] * 2, left=["1900-01-01"] * 8)
    with pytest.raises(StudyError, match="loan 'a' is dated 1900-01, before the loan was made"):
        outcomes(rows, with_columns(exit="state", exit_date="left"))


def test_exit_codes_that_the_study_leaves_to_their_defaults_are_pointed_out():
    rows = panel(state=[None, None, None, 4] * 2)
    assert "by which 2 exits are defaults" in notes_of(with_columns(exit="state"), NINETY, rows)
    with pytest.raises(StudyError, match="'4' is listed with two meanings"):
        outcomes(rows, with_columns(exit="state") | {"exits": {"default": ["04"], "other": [4]}})


@pytest.mark.parametrize("name", ["*", "^sc.*$"])
def test_a_feature_that_is_named_like_a_pattern_is_refused(name):
    rows = panel().with_columns(pl.Series(name, range(len(panel()))))
    with pytest.raises(StudyError, match=r"data\.features: .* looks like a pattern"):
        labelled(PANEL_DATA | {"features": [name]}, NINETY, rows)
