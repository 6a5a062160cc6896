"""Whether a young cohort is running worse than it should."""

import polars as pl

from vintagelab.analyses.vintages.settings import Vintages
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table
from vintagelab.tables import numbers, texts
from vintagelab.verdicts import Verdict

_QUESTION = "Is a young cohort running worse than expected?"
_USUAL = "Mature cohorts"
_QUIET = "Young cohorts"
_MARK = " \N{BLACK UP-POINTING TRIANGLE}"
_WARNED = f"Running worse{_MARK}"
_COLOURS = {_USUAL: "#6b7480", _QUIET: "#0072B2", _WARNED: "#D55E00"}
_ANSWERS = {"yes": "running worse", "no": "cleared", "undecided": "cannot tell yet"}
_MOST_NAMED = 6
_FEWEST_FOR_QUANTILES = 10


def section(context: Context) -> Section | None:
    if not context.has("vintage_curves"):
        return None
    verdicts = context.verdicts("early_warning")
    judged = _judged(context, verdicts)
    finding = _finding(context, verdicts, judged)
    blocks: list[Block] = [_curves(context, judged)]
    if len(judged):
        blocks += [_basis(context, judged), _warnings(context, judged)]
    blocks += [_triangle(context), *context.notes("vintages")]
    return Section("vintages", _QUESTION, [finding.text], blocks, [finding])


def _judged(context: Context, verdicts: list[Verdict]) -> pl.DataFrame:
    if not context.has("vintage_warnings"):
        return pl.DataFrame(schema=texts("period answer") | numbers("events expected low"))
    answers = pl.DataFrame(
        [(verdict.other, verdict.answer, verdict.p_value, verdict.text) for verdict in verdicts],
        schema=["period", "answer", "p_value", "text"],
        orient="row",
    )
    return context.tables["vintage_warnings"].join(answers, on="period", maintain_order="left")


def _by_concern(judged: pl.DataFrame) -> pl.DataFrame:
    """Warnings first, by their events over the expectation. The rest by how near they are to one."""
    excess = pl.when(answer="yes").then(pl.col("events") - pl.col("expected"))
    return judged.sort(excess, "low", "period", descending=True, nulls_last=True)


def _finding(context: Context, verdicts: list[Verdict], judged: pl.DataFrame) -> Finding:
    if not verdicts:
        text = "No cohort with a curve is still inside its window, so there is none to warn of."
        return Finding(_QUESTION, "fact", "No young cohort", "", text)
    if not len(judged):
        return Finding(_QUESTION, "open", "Cannot tell", "Too little to compare with", verdicts[0].text)
    warned = judged.filter(answer="yes")
    worst = _by_concern(judged).row(0, named=True)
    figure = (
        f"{worst['period']}: {_events(context, worst['events'])} by month {worst['months_on_book']}, "
        f"{_expected(worst['expected'])} expected"
    )
    if len(warned):
        text = worst["text"]
        if worst["predicted"] is not None and worst["events"] > worst["predicted"]:
            text += f" Its scores predicted {_expected(worst['predicted'])} for the whole window."
        if others := [period for period in warned["period"] if period != worst["period"]]:
            text += f" There is also a warning for {w.listing(others, most=_MOST_NAMED)}."
        return Finding(_QUESTION, "problem", f"Yes: {w.listing(warned['period'], most=3)}", figure, text)
    matters = context.settings("vintages", Vintages).ratio_matters
    still_open = [verdict.other for verdict in verdicts if verdict.answer == "undecided"]
    if not still_open:
        text = (
            f"No young cohort is running at {matters:g} times its expected rate. The nearest to a warning is "
            f"{figure}."
        )
        return Finding(_QUESTION, "clear", "No", figure, text)
    text = (
        f"No young cohort is shown to run worse than expected, but {matters:g} times the expected rate is "
        f"not yet ruled out for {w.listing(still_open, most=_MOST_NAMED)}. The nearest to a warning is "
        f"{figure}."
    )
    return Finding(_QUESTION, "open", "Cannot tell yet", figure, text)


def _events(context: Context, events: float) -> str:
    return w.plural(round(events), context.event)


def _expected(events: float) -> str:
    return w.fixed(events, 1 if events < 10 else 0)


def _age(context: Context) -> str:
    if context.manifest.get("snapshots") or "observe_every_months" in context.study["outcome"]:
        return "Months since the snapshot"
    return "Months since default" if context.event == "cure" else "Months on book"


def _in_window(context: Context) -> pl.DataFrame:
    horizon = context.study["outcome"]["horizon_months"]
    return context.tables["vintage_curves"].filter(pl.col("months_on_book") <= horizon)


def _curves(context: Context, judged: pl.DataFrame) -> Figure:
    curves = _in_window(context)
    origins = curves.filter(months_on_book=1).with_columns(
        pl.col("months_on_book") * 0, cumulative_rate=pl.lit(0.0)
    )
    curves = pl.concat([origins, curves]).sort("period", "months_on_book")
    mature = curves.filter("is_reference")
    count = mature["period"].n_unique()
    trim = 0.1 if count >= _FEWEST_FOR_QUANTILES else 0.0
    rate = pl.col("cumulative_rate")
    band = mature.group_by(x="months_on_book").agg(
        y=rate.median(),
        low=rate.quantile(trim, "linear"),
        high=rate.quantile(1 - trim, "linear"),
        series=pl.lit(_USUAL),
        curve=pl.lit(_USUAL),
    )
    period = pl.col("period")
    warned = judged.filter(answer="yes")["period"].to_list()
    young = curves.filter("is_young")
    by_concern = [*_by_concern(judged)["period"], *young["period"].unique().sort()]
    named = list(dict.fromkeys(by_concern))[:_MOST_NAMED]
    name = pl.when(period.is_in(warned)).then(period + _MARK).otherwise(period)
    is_end = pl.col("months_on_book") == pl.max("months_on_book").over("period")
    young = young.select(
        x="months_on_book",
        y=rate,
        series=pl.when(period.is_in(warned)).then(pl.lit(_WARNED)).otherwise(pl.lit(_QUIET)),
        curve=period,
        label=pl.when(is_end & period.is_in(named)).then(name),
    )
    caption = (
        f"The band holds {'the middle 80% of ' if trim else ''}the {w.plural(count, 'mature cohort')}, and "
        "the dashed line is their median. A young cohort above the band may only hold riskier loans."
    )
    options = {
        "colours": _COLOURS,
        "dashed": [_USUAL],
        "x_label": _age(context),
        "y_label": f"Cumulative {context.event} rate",
    }
    data = pl.concat([band.sort("x"), young], how="diagonal")
    title = f"Cumulative {context.event} rate of each cohort"
    return Figure("vintage_curves", "curves", data, title, caption if count else "", options, may_lead=True)


def _basis(context: Context, judged: pl.DataFrame) -> str:
    model = judged["model"][0]
    if judged["predicted"].count():
        basis = (
            f"takes {context.name(model)} at its word, and spreads it over the months as in the mature "
            "cohorts"
        )
    elif model:
        basis = f"is that of mature loans which {context.name(model)} scores alike, at the same age"
    else:
        basis = (
            "is that of the mature cohorts at the same age. No score is used, so a riskier mix counts as "
            "worse"
        )
    return (
        f"The expectation {basis}. A warning needs more than sampling, and than the usual step from one "
        "cohort to the next where three or more mature ones show it. It does not say why: the economy may "
        "be the cause."
    )


def _warnings(context: Context, judged: pl.DataFrame) -> Table:
    columns: Columns = {
        "Cohort": (str, "period"),
        "Months": (w.count, "months_on_book"),
        "Loans": (w.count, "loans"),
        f"{context.event.title()}s": (w.count, "events"),
        "Expected by now": (_expected, "expected"),
        "Ratio": (w.two, "ratio"),
        "Limits": (_limits, "low", "high"),
        "Predicted for the window": (_expected, "predicted"),
        "p": (w.p_value, "p_value"),
        "Verdict": (_ANSWERS.__getitem__, "answer"),
    }
    caption = "The limits and p-values allow for looking at every young cohort."
    return Table.of("vintage_warnings", "Young cohorts so far", judged, columns, caption)


def _limits(low: float, high: float | None) -> str:
    return f"{w.two(low)} or more" if high is None else f"{w.two(low)} to {w.two(high)}"


def _triangle(context: Context) -> Table:
    horizon = context.study["outcome"]["horizon_months"]
    step = next(step for step in (1, 3, 6, 12, 24, 60, 120) if horizon <= 6 * step)
    ages = sorted({*range(step, horizon, step), horizon})
    rate = pl.col("cumulative_rate")
    rows = (
        _in_window(context)
        .group_by("period", maintain_order=True)
        .agg(
            pl.first("at_risk"),
            *(rate.filter(pl.col("months_on_book") == age).first().alias(f"month {age}") for age in ages),
        )
    )
    columns: Columns = {"Cohort": (str, "period"), "At the start": (w.count, "at_risk")}
    columns |= {f"Month {age}": (w.percent, f"month {age}") for age in ages}
    caption = (
        "A loan that leaves in another way stays in the denominator. tables/vintage_curves.csv has every "
        "month, with intervals."
    )
    return Table.of("vintage_curves", f"Cumulative {context.event} rate by cohort", rows, columns, caption)
