"""Arrears that could not be read are refused where they could change a label, and counted elsewhere."""

from typing import Any

import polars as pl

from vintagelab import months
from vintagelab.cohorts.rows import IMMATURE
from vintagelab.errors import StudyError
from vintagelab.sources.tally import Tally
from vintagelab.study.outcome import Outcome


def settle_doubts(doubts: pl.DataFrame, rows: pl.DataFrame, rule: Outcome, tally: Tally) -> None:
    """`doubts` are a `History`'s, with `loan`; `rows` are as the labeller leaves them."""
    least = pl.col("status").fill_null(0)
    straddles = (least < rule.default_status) & (pl.col("at_most") >= rule.default_status)
    deciding = _deciding(doubts.filter(straddles), rows, rule) if len(doubts) else doubts
    if len(deciding):
        raise _refusal(deciding.sort("loan", "start").row(0, named=True), rule)
    if len(junk := doubts.filter(pl.col("status").is_null())):
        what = "Cells of arrears that could not be read, and on which no label depends"
        cells = int((junk["end"] - junk["start"] + 1).sum())
        tally.add("unreadable", what, cells, f"{junk['file'][0]} {junk['line'][0]:,}")


def _refusal(doubt: dict[str, Any], rule: Outcome) -> StudyError:
    fault = "is no measure of arrears"
    mend = "Mend it. If it means unknown, write XX, or in a panel list it in data.missing."
    if doubt["status"] is not None:
        fault = f"does not say whether {rule.days_past_due} days were reached"
        mend = "Set outcome.days_past_due to the start of one of the data's bands."
    return StudyError(
        f"{doubt['file']} {doubt['line']:,}: '{doubt['cell']}' {fault}, and in "
        f"{months.to_text(doubt['start'])} it could change the label of loan '{doubt['loan_id']}'. {mend}"
    )


def _deciding(doubts: pl.DataFrame, rows: pl.DataFrame, rule: Outcome) -> pl.DataFrame:
    if rule.event == "cure":
        return doubts  # any of them may be the default that opens a window
    if "default" not in (rule.event, rule.competing):
        return doubts.clear()
    windows = rows.filter(pl.col("excluded").ne_missing(IMMATURE) & ~pl.col("is_survivor"))
    windows = windows.select("loan", "month", "opens", "shuts", "closed", "cause", "duration", "forborne")
    defaulted = pl.when(pl.col("cause") == "default").then(pl.col("opens") + pl.col("duration") - 1)
    # The month of an observation decides whether there is a row, and later ones how forbearance ended.
    first = pl.col("month") if rule.observed_in_life else pl.col("opens")
    last = pl.when(~pl.col("forborne")).then("shuts")
    is_settled = (pl.min_horizontal(last, defaulted, "closed") < pl.col("start")).fill_null(False)
    is_settled |= (defaulted <= pl.col("shuts")).fill_null(False) & (not rule.observed_in_life)
    return doubts.join(windows, on="loan").filter((pl.col("end") >= first) & ~is_settled)
