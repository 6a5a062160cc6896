"""The public credit tables behind docs/blend.md, which says where each file is from."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

TEST_ROWS_OF_A_CLASS = 3_000


class Table(NamedTuple):
    """Features and a column `y`. Without `later` rows to test on, the splits are random."""

    rows: pl.DataFrame
    later: pl.DataFrame | None = None


class Split(NamedTuple):
    x: pl.DataFrame
    y: np.ndarray
    test_x: pl.DataFrame
    test_y: np.ndarray
    test_weights: np.ndarray


def read(path: Path, **options) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema_length=None, **options)


def labelled(rows: pl.DataFrame, column: str, *events) -> pl.DataFrame:
    return rows.with_columns(y=pl.col(column).is_in(events)).drop(column)


def by_time(rows: pl.DataFrame, train: tuple[int, int], test: tuple[int, int]) -> Table:
    return Table(*(rows.filter(pl.col("when").is_between(*span)).drop("when") for span in (train, test)))


def months(column: str) -> pl.Expr:
    date = pl.col(column).str.to_date()
    return date.dt.year() * 12 + date.dt.month()


def lending_club(folder: Path) -> pl.DataFrame:
    features = """loan_amnt term int_rate grade emp_length home_ownership annual_inc verification_status
        purpose dti delinq_2yrs inq_last_6mths open_acc pub_rec revol_bal revol_util total_acc"""
    months_paid = (months("last_pymnt_d") - months("issue_d")).fill_null(0)
    return read(folder / "lending_club_2007_2011.csv.gz").select(
        *features.split(),
        history=months("issue_d") - months("earliest_cr_line"),
        when="issue_year",
        y=pl.col("loan_status").str.ends_with("Charged Off") & (months_paid < 12),
    )


def sba_504(folder: Path) -> Table:
    rows = read(folder / "sba_504.csv.gz").with_columns(
        when=pl.col("ApprovalDate").str.to_date().dt.year(),
        y=(months("ChargeOffDate") - months("ApprovalDate") < 60).fill_null(False),
    )
    return by_time(rows.drop("ApprovalDate", "ChargeOffDate", "ChargedOff"), (2004, 2006), (2007, 2008))


def sba_national(folder: Path) -> Table:
    features = """state bank bank_state no_emp new_exist create_job retained_job urban_rural rev_line_cr
        low_doc gr_appv sba_appv"""
    rows = read(folder / "sba_national_sample.csv.gz").select(
        *features.split(),
        sector=pl.col("naics").cast(pl.String).str.head(2),
        when="approval_fy",
        y=pl.col("mis_status") == "CHGOFF",
    )
    return by_time(rows, (2002, 2005), (2006, 2008))


def mortgages(folder: Path) -> Table:
    rows = labelled(read(folder / "mortgage.csv"), "default_time", 1)
    rows = rows.with_columns(age=pl.col("time") - pl.col("orig_time"), when="time")
    dates = ["time", "orig_time", "first_time", "mat_time"]
    return by_time(rows.drop("id", "payoff_time", "status_time", *dates), (0, 34), (35, 60))


def vehicles(folder: Path) -> Table:
    rows = read(folder / "vehicle_loans.csv.gz", null_values=["$", "#VALUE!", "x", "&", ""])
    return Table(labelled(rows.drop("ID").unique(maintain_order=True), "Default", 1))


def polish(path: Path) -> Table:
    text = b"\n".join(line for line in path.read_bytes().splitlines() if line.endswith((b",0", b",1")))
    rows = pl.read_csv(text, has_header=False, null_values="?", infer_schema_length=None)
    return Table(labelled(rows.unique(maintain_order=True), rows.columns[-1], 1))


def unnamed(path: Path, event: int) -> Table:
    rows = read(path, separator=" ", has_header=False)
    return Table(labelled(rows, rows.columns[-1], event))


def pakdd(folder: Path) -> Table:
    rows = read(
        folder / "PAKDD2010_Modeling_Data.txt",
        separator="\t",
        has_header=False,
        encoding="utf8-lossy",
        quote_char=None,
        null_values=["NULL", " ", "#DIV/0!"],
    )
    numbers = rows[:, [2, 8, 19, 21, 22, 23, 24, 25, 29, 31, 32, 39, 50]]
    codes = rows[:, [3, 6, 7, 13, 16, 17, 18, 33, 37, 40, 41, 48]].cast(pl.String)
    return Table(numbers.hstack(codes).with_columns(y=rows[:, -1] == 1))


def lending_club_2018(folder: Path) -> Table:
    rows = read(folder / "lending_club_2018.csv")
    rows = rows.with_columns(y=~pl.col("loan_status").is_in(["Current", "Fully Paid"]))
    return Table(rows.drop("loan_status", "emp_title", "issue_month", "balance", "^paid_.*$"))


def plain(name: str, column: str, event, **options) -> Callable[[Path], Table]:
    return lambda folder: Table(labelled(read(folder / name, **options), column, event))


DEVELOPMENT: dict[str, Callable[[Path], Table]] = {
    "Lending Club 2007-08 to 2010": lambda folder: by_time(lending_club(folder), (2007, 2008), (2010, 2010)),
    "Lending Club 2009 to 2011": lambda folder: by_time(lending_club(folder), (2009, 2009), (2011, 2011)),
    "US mortgages": mortgages,
    "SBA 504": sba_504,
    "SBA national": sba_national,
    "Taiwan cards": plain("taiwan_cards.csv.gz", "default", 1),
    "HMEQ": plain("hmeq.csv", "BAD", 1),
    "Vehicle loans": vehicles,
    "German": lambda folder: unnamed(folder / "german.data", 2),
    "Give Me Some Credit": plain("give_me_some_credit.csv", "SeriousDlqin2yrs", 1),
    "Polish firms, one year": lambda folder: polish(folder / "5year.arff"),
    "PAKDD 2010": pakdd,
}
SET_ASIDE: dict[str, Callable[[Path], Table]] = {
    "Lending Club 2016": plain("lending_club_2016.csv", "Class", "bad"),
    "Lending Club 2018": lending_club_2018,
    "HELOC": plain("heloc.csv", "RiskPerformance", 0.0),
    "Credit data": plain("credit_data.csv", "Status", "bad"),
    "Boston mortgage denials": plain("hmda.csv", "deny", "yes"),
    "Thomas": plain("thomas.csv", "BAD", 1.0, separator=";"),
    "Australian": lambda folder: unnamed(folder / "australian.dat", 0),
}


def largest_size(table: Table) -> int:
    """A random split keeps at least a quarter of the rows for the test."""
    return len(table.rows) if table.later is not None else len(table.rows) * 3 // 4


def split(table: Table, size: int, repeat: int) -> Split:
    """Samples are stratified and nested, and every size of a repeat has the same test rows."""
    rng = np.random.default_rng(repeat)
    rows = table.rows[rng.permutation(len(table.rows))]
    rows = rows.sort(((pl.int_range(pl.len()) + 0.5) / pl.len()).over("y"), maintain_order=True)
    test = rows[min(largest_size(table), 4_000) :] if table.later is None else table.later
    test = test[rng.permutation(len(test))].with_columns(
        weight=(pl.len() / TEST_ROWS_OF_A_CLASS).over("y").clip(lower_bound=1)
    )
    test = test.filter(pl.int_range(pl.len()).over("y") < TEST_ROWS_OF_A_CLASS)
    return Split(*_parts(rows[:size]), *_parts(test.drop("weight")), test["weight"].to_numpy())


def _parts(rows: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    features = rows.drop("y").with_columns(pl.selectors.numeric().cast(pl.Float64))
    return features, rows["y"].to_numpy().astype(np.int64)
