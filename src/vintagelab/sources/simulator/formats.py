"""Spells simulated loans and histories as each agency's files, or as a lender's panel."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from vintagelab.sources.agency.layouts import LAYOUTS, STANDARD_FEATURES
from vintagelab.sources.simulator import process
from vintagelab.sources.spells import Relief
from vintagelab.study.monthly_data import Book, Exits, PanelColumns, PanelData


@dataclass(frozen=True)
class FreddieRelease:
    loan_width: int
    month_width: int
    layout: str = "freddie_origination"
    monthly_name: str = "svcg"
    blank_for_missing: bool = False
    long_ids: bool = True


FREDDIE_RELEASES = {
    "freddie-2016": FreddieRelease(25, 22, blank_for_missing=True, long_ids=False),
    "freddie-2017": FreddieRelease(26, 23, blank_for_missing=True, long_ids=False),
    "freddie-2020": FreddieRelease(27, 28, long_ids=False),
    "freddie-2021": FreddieRelease(31, 30),
    "freddie": FreddieRelease(32, 32),
    "freddie-r47": FreddieRelease(31, 35, "freddie_origination_r47", "perf"),
}
FORMATS = (*FREDDIE_RELEASES, "fannie", "fannie-pair", "panel")

_PANEL_EXITS = {
    process.PREPAID: "redeemed",
    process.SHORT_SALE: "short sale",
    process.REPOSSESSION: "repossessed",
    process.REPURCHASE: "sold",
    process.TRANSFER: "transfer",
}
PANEL = PanelData(
    format="panel",
    path="panel_*.csv",
    loans="loans_*.csv",
    features=STANDARD_FEATURES,
    columns=PanelColumns(
        status="status",
        exit="exit",
        balance="current_balance",
        rate="current_rate",
        term="term",
        originated="originated",
        first_payment="first_payment",
    ),
    exits=Exits(
        default=("short sale", "repossessed"),
        prepayment=("redeemed",),
        transfer=("transfer",),
        other=("sold",),
    ),
)
"""How to read what the `panel` format writes."""

_MISSING_CODES = {"credit_score": "9999", "dti": "999", "borrowers": "99", "first_time_buyer": "9"}
_LEFT = pl.col("exit") > 0
_ON_PLAN = pl.col("relief") == Relief.PLAN
_DEFERRED = pl.col("relief") == Relief.WORKOUT
MONTHS_TO_FIX_END = (pl.col("fixed_months") - pl.col("age")).alias("months_to_fix_end")
FREDDIE_CONSTANTS = {"prepayment_penalty": "N", "amortisation": "FRM", "interest_only": "N"}


def loan_id(form: str) -> pl.Expr:
    year = _two_digits(pl.col("originated") // 12 % 100)
    quarter = pl.col("originated") % 12 // 3 + 1
    serial = (pl.col("number") // 4 + 1).cast(pl.String)
    if form in FREDDIE_RELEASES and not FREDDIE_RELEASES[form].long_ids:
        return pl.format("F1{}Q{}{}", year, quarter, serial.str.zfill(6))
    pattern = "1{}0{}{}" if form.startswith("fannie") else "F{}Q{}{}"
    return pl.format(pattern, year, quarter, serial.str.zfill(7))


def with_balances(months: pl.DataFrame) -> pl.DataFrame:
    """Monthly rows that have their loan's contract gain `age`, `current_balance` and `current_rate`."""
    age = pl.col("month") - pl.col("first_payment") + 1
    growth = 1 + pl.col("rate") / 1200
    repaid = (growth**age - 1) / (growth ** pl.col("term") - 1)
    owed = (pl.col("balance") * (1 - repaid).clip(0)).round(2)
    return months.with_columns(
        age=age, current_balance=pl.when(_LEFT).then(0.0).otherwise(owed), current_rate="rate"
    )


def shows_forbearance(form: str) -> bool:
    if form in FREDDIE_RELEASES:
        return FREDDIE_RELEASES[form].month_width >= LAYOUTS["freddie_performance"].month_fields["assistance"]
    return form != "fannie-pair"


def spell_out(
    form: str, year: int, loans: pl.DataFrame, months: pl.DataFrame, book: Book
) -> dict[str, pl.DataFrame]:
    """Each file's name, and the rows to add to it."""
    whole = ("credit_score", "cltv", "dti", "balance", "ltv")
    loans = loans.with_columns(pl.col(whole).cast(pl.Int32))
    months = with_balances(months.hstack(loans[months["row"]]))
    if form in FREDDIE_RELEASES:
        return _freddie(FREDDIE_RELEASES[form], year, loans, months)
    return _panel(year, loans, months, book) if form == "panel" else _fannie(form, year, loans, months)


def _freddie(release: FreddieRelease, year: int, loans: pl.DataFrame, months: pl.DataFrame) -> dict:
    def date(month: pl.Expr) -> pl.Expr:
        return month // 12 * 100 + month % 12 + 1

    r47 = release.layout.endswith("r47")
    coded = {
        name: pl.col(name).cast(pl.String).fill_null("   " if release.blank_for_missing else code)
        for name, code in _MISSING_CODES.items()
    }
    loan = {
        **coded,
        **{name: pl.lit(code) for name, code in FREDDIE_CONSTANTS.items()},
        "first_payment": date(pl.col("first_payment")),
        "maturity": date(pl.col("first_payment") + pl.col("term") - 1),
        "occupancy": pl.col("occupancy").replace({"P": "O"} if release.blank_for_missing else {}),
        "super_conforming": pl.lit("N" if r47 else None),
        "vantage_score": pl.lit(9999),
    }
    month = {
        "month": date(pl.col("month")),
        "status": _two_digits(pl.col("status")) if r47 else pl.col("status"),
        "exit": pl.when(_LEFT).then(_two_digits(pl.col("exit"))),
        "exit_month": pl.when(_LEFT).then(date(pl.col("month"))),
        "assistance": pl.when(_ON_PLAN).then(pl.lit("F")),
        "deferral": pl.when(_DEFERRED).then(pl.lit("C" if r47 else "Y")),
    }
    unread = {
        5: pl.col("age"),
        6: pl.col("term") - pl.col("age"),
        12: pl.lit("0.00"),
        26: pl.lit(999),
        32: pl.col("current_balance"),
        34: pl.col("seller"),
    }
    servicer = {} if r47 else {25: pl.lit("Other servicers"), 32: pl.lit("7")}
    return {
        f"sample_orig_{year}.txt": _place(
            loans, LAYOUTS[release.layout].loan_fields, loan, release.loan_width, servicer
        ),
        f"sample_{release.monthly_name}_{year}.txt": _place(
            months, LAYOUTS["freddie_performance"].month_fields, month, release.month_width, unread
        ),
    }


def _fannie(form: str, year: int, loans: pl.DataFrame, months: pl.DataFrame) -> dict:
    def date(name: str, between: str) -> pl.Expr:
        return _two_digits(pl.col(name) % 12 + 1) + between + (pl.col(name) // 12).cast(pl.String)

    slash = "" if form == "fannie" else "/"
    fields = {
        "originated": date("originated", slash),
        "first_payment": date("first_payment", slash),
        "purpose": pl.col("purpose").replace({"N": "R"}),
        "mi_percent": pl.when(pl.col("mi_percent") > 0).then("mi_percent"),
        "month": date("month", slash and "/01/"),
        "status": _two_digits(pl.col("status")),
        "exit": pl.when(_LEFT).then(_two_digits(pl.col("exit").replace(process.REPURCHASE, 6))),
        "exit_month": pl.when(_LEFT).then(date("month", slash)),
        "assistance": pl.when(_ON_PLAN).then(pl.lit("F")),
        "deferral": pl.when(_DEFERRED).then(pl.lit("C")),
    }
    if form == "fannie":
        layout = LAYOUTS["fannie_single"]
        return {f"{year}.csv": _place(months, {**layout.loan_fields, **layout.month_fields}, fields, 110, {})}
    return {
        f"Acquisition_{year}.txt": _place(loans, LAYOUTS["fannie_acquisition"].loan_fields, fields, 25, {}),
        f"Performance_{year}.txt": _place(months, LAYOUTS["fannie_performance"].month_fields, fields, 31, {}),
    }


def _panel(year: int, loans: pl.DataFrame, months: pl.DataFrame, book: Book) -> dict:
    def date(name: str) -> pl.Expr:
        return pl.date(pl.col(name) // 12, pl.col(name) % 12 + 1, 1).alias(name)

    return {
        f"loans_{year}.csv": loans.select(
            "loan_id", date("originated"), date("first_payment"), *STANDARD_FEATURES
        ),
        f"panel_{year}.csv": months.select(
            "loan_id",
            date("month"),
            "status",
            pl.col("exit").replace_strict(_PANEL_EXITS, default=None, return_dtype=pl.String),
            "current_balance",
            "current_rate",
            MONTHS_TO_FIX_END,
            *[
                pl.when(_ON_PLAN)
                .then(pl.lit("1"))
                .when(_DEFERRED)
                .then(pl.lit("deferral"))
                .alias("forbearance")
            ]
            * bool(book.forbearance),
        ),
    }


def _place(
    rows: pl.DataFrame,
    positions: Mapping[str, int],
    spelled: Mapping[str, pl.Expr],
    width: int,
    unread: Mapping[int, pl.Expr],
) -> pl.DataFrame:
    known = {name: pl.col(name) for name in rows.columns}
    known.update(spelled)
    fields = dict(unread)
    fields.update({position: known[name] for name, position in positions.items() if name in known})
    blank = pl.lit(None, pl.String)
    return rows.select(fields.get(position, blank).alias(str(position)) for position in range(1, width + 1))


def _two_digits(number: pl.Expr) -> pl.Expr:
    return number.cast(pl.String).str.zfill(2)
