"""How loans move between grades, or into arrears."""

import polars as pl

from vintagelab.analyses.migration.settings import DEFAULT, EXIT, Migration
from vintagelab.report import wording as w
from vintagelab.report.context import PALETTE, Context, time_axis
from vintagelab.report.parts import MISSING, Block, Columns, Figure, Finding, Section, Table
from vintagelab.verdicts import Verdict

_FEWEST_FOR_A_RATE = 20
_MOST_PERIODS_LISTED = 24


def section(context: Context) -> Section | None:
    if not context.has("migration_periods"):
        return None
    if context.has("migration_concentration"):
        title = "Are the ratings stable?"
        findings = [
            _downgraded(context),
            *_jumps(context),
            *_concentrated(context),
        ]
        blocks = [_matrix(context), _moves(context), _periods(context), *_ecb_tests(context)]
    else:
        title = "Are loans rolling into arrears faster?"
        findings = [_rolled(context, verdict) for verdict in context.verdicts("migration_worsened")]
        blocks = [_roll_rates(context), _matrix(context)]
    answer = [finding.text for finding in findings]
    return Section("migration", title, answer, [*blocks, *context.notes("migration")], findings)


def _finding(question: str, deciding: Verdict, verdicts: list[Verdict], figure: str) -> Finding:
    """`deciding` is the latest `yes` if there is one, and otherwise the latest of all."""
    if deciding.answer == "no":
        return Finding(question, "clear", "No", figure, deciding.text)
    if deciding.answer == "undecided":
        return Finding(question, "open", "Cannot tell", figure, deciding.text)
    others = [verdict.other for verdict in verdicts if verdict.answer == "yes" and verdict != deciding]
    also = f" The same test fails in {w.listing(others, most=5)}." if others else ""
    answer = f"Yes, in {len(others) + 1} of {len(verdicts)} periods" if len(verdicts) > 1 else "Yes"
    return Finding(question, "problem", answer, figure, deciding.text + also)


def _deciding(verdicts: list[Verdict]) -> Verdict:
    return ([verdict for verdict in verdicts if verdict.answer == "yes"] or verdicts)[-1]


def _latest_two(rates: pl.DataFrame, what: str) -> str:
    """From rows of `period` and `rate`."""
    figure = f"{w.percent(rates['rate'][-1])} {what} from {rates['period'][-1]}"
    return figure + (f", {w.percent(rates['rate'][-2])} from {rates['period'][-2]}" if len(rates) > 1 else "")


def _downgraded(context: Context) -> Finding:
    verdicts = context.verdicts("migration_worsened")
    rates = context.tables["migration_periods"].select("period", rate=pl.col("worse") + pl.col("default"))
    return _finding(
        "Have downgrades risen?", verdicts[0], verdicts, _latest_two(rates, "downgraded or defaulted")
    )


def _rolled(context: Context, verdict: Verdict) -> Finding:
    is_current = verdict.subject == "current"
    rolls = _rolls(context).filter((pl.col("from") == "0") == is_current)
    rates = rolls.group_by("period").agg(rate=pl.sum("rolled") / pl.sum("loans")).sort("period")
    question = "Are more loans falling behind?" if is_current else "Are arrears deepening faster?"
    return _finding(question, verdict, [verdict], _latest_two(rates, "rolled"))


def _jumps(context: Context) -> list[Finding]:
    verdicts = context.verdicts("grades_jump")
    deciding = _deciding(verdicts)
    row = context.tables["migration_periods"].filter(period=deciding.other).row(0, named=True)
    upper, lower = (
        MISSING if row[key] is None else w.two(row[key]) for key in ("upper_bandwidth", "lower_bandwidth")
    )
    figure = f"Bandwidth {upper} for downgrades, {lower} for upgrades, from {deciding.other}"
    return [_finding("Do ratings jump past nearer grades?", deciding, verdicts, figure)]


def _concentrated(context: Context) -> list[Finding]:
    if not (verdicts := context.verdicts("grades_concentrated")):
        return []
    deciding = _deciding(verdicts)
    row = context.tables["migration_concentration"].filter(period=deciding.other).row(0, named=True)
    figure = (
        f"Herfindahl index {w.fixed(row['herfindahl'])} in {deciding.other}, initially "
        f"{w.fixed(row['herfindahl_initial'])}"
    )
    return [_finding("Has the book crowded into fewer grades?", deciding, verdicts, figure)]


def _span(context: Context) -> str:
    return w.plural(context.tables["migration_periods"]["months"][0], "month")


def _states(context: Context) -> dict[str, str]:
    """The grades in order, and what the report calls each."""
    grades = context.tables["migration_grades"]["grade"].unique(maintain_order=True)
    if context.has("migration_concentration"):
        return {grade: grade for grade in grades}
    days = {grade: f"{30 * int(grade)} days" for grade in grades if grade.isdecimal()}
    return {grade: "current" if grade == "0" else days.get(grade, grade) for grade in grades}


def _in_per_cent(share: float | None) -> str:
    if share is None:
        return ""
    return "<0.1" if share < 0.0005 else w.fixed(100 * share, 1)


def _matrix(context: Context) -> Figure:
    latest = context.tables["migration_periods"]["period"][-1]
    cells = context.tables["migration"].filter(period=latest)
    names = _states(context)
    others = [state for state in cells["to"].unique().sort() if state not in (*names, DEFAULT, EXIT)]
    starts = cells.group_by("from", maintain_order=True).agg(total=pl.sum("loans"))
    grid = starts.join(
        pl.DataFrame({"to": [*names, *others, DEFAULT, EXIT]}), how="cross", maintain_order="left_right"
    )
    grid = grid.join(cells, on=["from", "to"], how="left", maintain_order="left")
    data = grid.select(
        x=pl.col("to").replace(names),
        y=pl.Series(
            [f"{names.get(state, state)} ({w.count(total)})" for state, total in grid["from", "total"].rows()]
        ),
        value=100 * pl.col("share").fill_null(0),
        label=pl.Series([_in_per_cent(share) for share in grid["share"]]),
    )
    caption = (
        "Each row adds up to 100%, and its count of moves is in brackets. A default in between counts, even "
        "if the loan recovered. tables/migration.csv has every period."
    )
    options = {
        "ramp": "blues",
        "legend": "%",
        "limits": (0, 50),
        "every_x": True,
        "x_label": f"{_span(context)} later",
        "y_label": "At the start",
    }
    return Figure(
        "migration", "heat_map", data, f"Moves over {_span(context)}, from {latest}", caption, options
    )


def _over_time(colours: dict[str, str], y_label: str) -> dict[str, object]:
    return {"colours": colours, "x_label": "", "y_label": y_label, "y_scale": "percent", "rule": 0}


def _moves(context: Context) -> Figure:
    names = {"worse": "Downgraded", "better": "Upgraded", "default": "Defaulted"}
    periods = context.tables["migration_periods"]
    data = pl.concat(periods.select(x=time_axis(), y=key, series=pl.lit(name)) for key, name in names.items())
    colours = dict(zip(names.values(), ("#D55E00", "#0072B2", "#000000"), strict=True))
    caption = (
        "Dated by the earlier snapshot. Downgrades that pull away from upgrades often come before defaults."
    )
    options = _over_time(colours, "Share of the book") | {"height": 2.6}
    return Figure("migration_moves", "lines", data, f"Moves over {_span(context)}", caption, options)


def _rolls(context: Context) -> pl.DataFrame:
    """For each period and state of arrears, its `loans`, and those that `rolled` to a worse one."""
    places = {state: at for at, state in enumerate([*_states(context), DEFAULT])}
    start, end = (pl.col(side).replace_strict(places, default=None) for side in ("from", "to"))
    by_state = context.tables["migration"].group_by("period", "from")
    rolls = by_state.agg(pl.sum("loans"), rolled=pl.col("loans").filter(end > start).sum())
    return rolls.sort(start, "period")


def _roll_rates(context: Context) -> Figure:
    names = _states(context)
    rates = _rolls(context).filter(
        pl.col("loans") >= _FEWEST_FOR_A_RATE, pl.col("from").is_in(["0", "1", "2"])
    )
    rates = rates.with_columns(y=pl.col("rolled") / pl.col("loans"))
    data = rates.select(
        "y", x=time_axis(), series=pl.lit("all"), panel="From " + pl.col("from").replace(names)
    )
    caption = (
        f"The share that is further behind, or in default, {_span(context)} later. A period with under "
        f"{_FEWEST_FOR_A_RATE} such loans is left out."
    )
    options = _over_time({"all": PALETTE[0]}, "Roll rate") | {"scales": "free_y", "height": 1.9}
    return Figure("roll_rates", "lines", data, "Roll rates through time", caption, options)


def _periods(context: Context) -> Table:
    columns: Columns = {
        "From": (str, "period"),
        "Loans": (w.count, "loans"),
        "Upgraded": (w.percent, "better"),
        "Unchanged": (w.percent, "same"),
        "Downgraded": (w.percent, "worse"),
        "Defaulted": (w.percent, "default"),
        "Left": (w.percent, "exit"),
        "Upper bandwidth": (w.fixed, "upper_bandwidth"),
        "Lower bandwidth": (w.fixed, "lower_bandwidth"),
    }
    caption = (
        "The ECB's matrix weighted bandwidth is how far loans moved, against the furthest that they could. "
        "The upper one is for downgrades."
    )
    periods = context.tables["migration_periods"].tail(_MOST_PERIODS_LISTED)
    return Table.of("migration_periods", f"Moves over {_span(context)}, by period", periods, columns, caption)


def _ecb_tests(context: Context) -> list[Block]:
    flagged = context.tables["migration_tests"].group_by("period")
    counted = flagged.agg(tested=pl.count("z"), flagged=(pl.col("p_value") < 0.05).sum())
    rows = context.tables["migration_concentration"].join(
        counted, on="period", how="left", maintain_order="left"
    )
    columns: Columns = {
        "Period": (str, "period"),
        "z-tests under 5%": (lambda flagged, tested: f"{flagged} of {tested}", "flagged", "tested"),
        "Herfindahl index": (w.fixed, "herfindahl"),
        "Initial": (w.fixed, "herfindahl_initial"),
        "p": (w.p_value, "p_value"),
        "By exposure": (w.fixed, "herfindahl_exposure"),
    }
    is_stated = context.settings("migration", Migration).initial_herfindahl is not None
    caption = (
        "As the ECB defines them, with no allowance for making many tests. The concentration test counts "
        "grades and not loans, so the answers above rest on tests of their own. The initial index is "
        f"{'that of development' if is_stated else 'that of the first snapshot'}. tables/migration_tests.csv "
        "has each cell's z."
    )
    title = "The ECB's tests of stability and concentration"
    return [Table.of("migration_tests", title, rows.tail(_MOST_PERIODS_LISTED), columns, caption)]
