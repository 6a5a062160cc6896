"""Labels the digests one year of origination at a time, so that memory follows the largest vintage."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from vintagelab import months
from vintagelab.cohorts.book_counts import count_book
from vintagelab.cohorts.doubts import settle_doubts
from vintagelab.cohorts.events import summarise_loans
from vintagelab.cohorts.monthly import Labeller
from vintagelab.cohorts.observations import Observer, market_rates
from vintagelab.cohorts.renewals import find_renewals, kept_open
from vintagelab.cohorts.rows import as_rows
from vintagelab.cohorts.settling import settle_histories
from vintagelab.cohorts.timeline import key_of_month
from vintagelab.designs.row_files import hash_frame, write_observations, write_rows
from vintagelab.engine.cache import Entry
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Job, Runner
from vintagelab.errors import StudyError
from vintagelab.pipeline.reading import digests
from vintagelab.pipeline.reading.digests import VINTAGE, scan
from vintagelab.sources.distinct import by_runs
from vintagelab.sources.request import Request
from vintagelab.sources.spells import SPELL_COLUMNS, Coverage
from vintagelab.sources.tally import Tally
from vintagelab.study.outcome import Outcome

_LOAN_COLUMNS = ("loan_id", "originated", "first_payment", "maturity", "weight", "contract")
_MONTH_COLUMNS = ("month", "status", "in_default", "current_balance", "current_rate", "market_rate", "x")


class _Inputs(NamedTuple):
    loans: list[Entry]
    histories: list[Entry]
    market: Entry | None


def label_vintages(
    entries: list[Entry], rule: Outcome, request: Request, coverage: Coverage, runner: Runner
) -> tuple[dict[int, Entry], Entry]:
    """Each vintage's rows and histories, and the rows of the loans that have no origination record."""
    with_loans = [entry for entry in entries if "years" in entry.meta]
    any_history = next(entry for entry in entries if "ids" in entry.meta)
    market = None
    if rule.observed_in_life or request.monthly:
        key = key_of("market", _keys(with_loans))
        market = runner.run_one("Labelling", Job("labels", key, _write_market, (with_loans,)))
    jobs: dict[int | None, Job] = {}
    for year in sorted({vintage[0] for entry in with_loans for vintage in entry.meta["years"]}):
        ranges = [(entry, ids) for entry in with_loans for at, *ids in entry.meta["years"] if at == year]
        first = min(ids[0] for _, ids in ranges)
        last = max(ids[1] for _, ids in ranges)
        histories = digests.holding_histories(entries, first, last) or [any_history]
        inputs = _Inputs([entry for entry, _ in ranges], histories, market)
        settings = (rule, request, coverage)
        key = key_of(year, _keys(inputs.loans), _keys(histories), market and market.key, *settings)
        jobs[year] = Job("labels", key, _label_vintage, (year, inputs, *settings))
    jobs[None] = Job("labels", key_of("orphans", _keys(entries)), digests.find_orphans, (entries,))
    labelled = runner.run("Labelling", jobs)
    return {year: entry for year, entry in labelled.items() if year is not None}, labelled[None]


def _keys(entries: Sequence[Entry]) -> list[str]:
    return [entry.key for entry in entries]


def _write_market(folder: Path, with_loans: list[Entry]) -> None:
    market_rates(scan(with_loans, "loans")).write_parquet(folder / "market.parquet")


def _label_vintage(
    folder: Path, year: int, inputs: _Inputs, rule: Outcome, request: Request, coverage: Coverage
) -> dict[str, Any]:
    listed = scan(inputs.loans, "loans").filter(year == VINTAGE).collect()
    loans = listed.sort("loan_id", maintain_order=True).filter(
        pl.col("loan_id").ne_missing(pl.col("loan_id").shift())
    )
    loans = loans.with_row_index("loan")
    tally = Tally()
    if len(listed) > len(loans):
        what = "Origination records that repeat a loan, which counts once"
        tally.add("repeated", what, len(listed) - len(loans), f"the vintage {year}")

    in_range = pl.col("loan_id").is_between(pl.lit(loans["loan_id"][0]), pl.lit(loans["loan_id"][-1]))

    def number_of(ids: pl.Series) -> pl.Series:
        numbers = loans.select("loan_id", "loan")
        return ids.to_frame().join(numbers, on="loan_id", how="left", maintain_order="left")["loan"]

    def of_these_loans(name: str) -> pl.DataFrame:
        table = scan(inputs.histories, name).filter(in_range).collect()
        table = table.with_columns(loan=by_runs(table["loan_id"], number_of))
        return table.drop_nulls("loan") if table["loan"].has_nulls() else table

    read = of_these_loans("spells")
    spells = settle_histories(read, rule, coverage, tally)
    histories = {
        "spells": spells.select(*SPELL_COLUMNS, "forborne", "in_default", "cutoff").drop("relief"),
        "loans": loans.select(*_LOAN_COLUMNS, *["x"] * request.monthly),
    }
    labeller = Labeller(spells, rule, coverage)
    summaries = summarise_loans(loans, spells)
    windows = labeller.at_origination(summaries)
    if inputs.market:
        market = scan([inputs.market], "market").collect()
        snapshots = pl.concat(digests.read_snapshots(entry, number_of) for entry in inputs.histories)
        observer = Observer(summaries, spells, _one_a_month(snapshots, loans["loan_id"]), market, coverage)
        if rule.observed_in_life:
            windows = observer.windows(rule)
        if request.monthly:
            histories["months"] = observer.live_months().select("loan_id", *_MONTH_COLUMNS)
            histories |= _through_transfers(read, observer, rule, histories["spells"].columns)
    rows = labeller.label(windows)
    doubts = of_these_loans("doubts")
    in_use = (doubts["cutoff"] >= summaries["cutoff"].gather(doubts["loan"])) & (
        doubts["start"] <= summaries["cutoff"].gather(doubts["loan"])
    )
    settle_doubts(doubts.filter(in_use), rows, rule, tally)
    for name, table in histories.items():
        table.write_parquet(folder / f"{name}.parquet", compression="lz4")
    if rule.observed_in_life:
        written = write_observations(
            folder, as_rows(rows).with_columns(rows["loan"]), loans, request.features
        )
    else:
        written = write_rows(folder, as_rows(rows), request.features)
    return {
        **written,
        "histories": {name: hash_frame(table) for name, table in histories.items()},
        **count_book(summaries, rows, rule),
        "tally": list(tally.counts.values()),
    }


def _through_transfers(
    read: pl.DataFrame, observer: Observer, rule: Outcome, columns: list[str]
) -> dict[str, pl.DataFrame]:
    """The whole histories of the loans that transfer, for a forecast that keeps them on the book."""
    if (renewals := find_renewals(read)).is_empty():
        return {}
    spells = settle_histories(kept_open(read), rule, observer.coverage, Tally())
    months = replace(observer, spells=spells).live_months().select("loan_id", *_MONTH_COLUMNS)
    return {"renewals": renewals, "renewed_spells": spells.select(columns), "renewed_months": months}


def _one_a_month(snapshots: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """The watched rows in order. Of two for one loan-month, the later release's holds."""
    keys = key_of_month(snapshots["loan"], snapshots["month"])
    order = np.argsort(keys, kind="stable")
    if np.diff(keys[order]).all():
        return snapshots.drop("cutoff").gather(order)
    snapshots = snapshots.sort("loan", "month", "cutoff", descending=[False, False, True])
    repeats = (pl.col("loan") == pl.col("loan").shift()) & (pl.col("month") == pl.col("month").shift())
    snapshots = snapshots.unique(maintain_order=True)
    if len(clashes := snapshots.filter(repeats & (pl.col("cutoff") == pl.col("cutoff").shift()))):
        loan, month = clashes.select("loan", "month").row(0)
        raise StudyError(
            f"data.path: loan '{ids[loan]}' is given twice for {months.to_text(month)}, and the rows "
            f"disagree on its balance, rate or a feature. Keep one row for each loan and month."
        )
    return snapshots.filter(~repeats.fill_null(False)).drop("cutoff")
