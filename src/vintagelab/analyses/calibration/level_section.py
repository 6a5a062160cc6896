"""Whether the predicted level holds."""

import polars as pl

from vintagelab.analyses.calibration.period_blocks import latest_periods, period_table, rates, traffic_lights
from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.analyses.claims import Row, against_predicted, between, when
from vintagelab.analyses.standing import Standing, largest_misses, span_rows, standing
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Finding, Section

_TITLE = "Is the predicted level right?"
_MISS = pl.col("events") - pl.col("expected")


def section(context: Context) -> Section | None:
    if not context.has("calibration"):
        return None
    context = context.led_by("calibration")
    rows = context.first_gap("calibration")
    levels = rows.drop_nulls("predicted")
    blocks: list[Block] = [*context.notes("orderings")]
    findings = []
    answer = ["No model gives probabilities, so only the ordering is tested."]
    if len(levels):
        findings = [_level_finding(context, levels), *_bias_finding(context)]
        answer = [finding.text for finding in findings] + _recurring(context)
        blocks += rates(context, levels)
    blocks += [*latest_periods(context, rows), *traffic_lights(context, rows), period_table(context, rows)]
    return Section("calibration", _TITLE, answer, blocks, findings)


def _level_finding(context: Context, levels: pl.DataFrame) -> Finding:
    spans = span_rows(context.first_gap("calibration_spans")) if context.has("calibration_spans") else {}
    found = standing(context, "level_off", lambda row: spans[row.subject, row.other]["kind"] == "whole")
    model = found.model if found else context.lead_model(levels["model"])
    name = context.name(model)
    total, misses = _facts(context, levels.filter(model=model))
    if not found:
        return Finding(
            _TITLE, "fact", "Not tested", f"{name}: {total}", f"In all, {name} had {total}. {misses}".strip()
        )
    factor = f"{context.settings('calibration', Calibration).level_matters:g}"
    if found.status != "problem":
        short = f"Overall, to within a factor of {factor}" if found.status == "clear" else "Cannot tell"
        text = [found.rows[0].text, misses, *_undecided_periods(context, model, factor)]
        return Finding(_TITLE, found.status, short, f"{name}: {total}", " ".join(filter(None, text)))
    shown = _shown_misses(context, found, spans)
    worst = max(
        (row for rows in shown.values() for row in rows), key=lambda row: abs(row["events"] - row["expected"])
    )
    sentences = [
        w.sentence(f"{name} {direction}-predicted {context.event}s in {w.listing(map(_with_counts, rows))}.")
        for direction, rows in shown.items()
    ]
    sentences += _also_off([spans[row.subject, row.other] for row in found.rows], shown)
    sentences.append("That is more than sampling explains; the economy may be the cause.")
    short = "No: " + " and ".join({"under": "too low", "over": "too high"}[direction] for direction in shown)
    text = [*sentences, *found.also, f"In all it had {total}." if misses else "", misses]
    return Finding(_TITLE, "problem", short, f"{name}: {_with_counts(worst)}", " ".join(filter(None, text)))


def _also_off(off: list[Row], shown: dict[str, list[Row]]) -> list[str]:
    """The other periods that are a `yes`, or years where no period of theirs is."""
    named = [row for rows in shown.values() for row in rows]
    periods = [row for row in off if row["kind"] == "period"]
    years = [row for row in off if row["kind"] == "year" and not any(_holds(row, each) for each in periods)]
    rest = sorted(row["span"] for row in periods + years if not any(_holds(each, row) for each in named))
    return [f"It was also off in {w.listing(rest, most=6)}."] if rest else []


def _holds(outer: Row, inner: Row) -> bool:
    return outer["first"] <= inner["first"] and inner["last"] <= outer["last"]


def _with_counts(row: Row) -> str:
    return f"{when(row['span'])} ({against_predicted(row['events'], row['expected'])})"


def _shown_misses(
    context: Context, found: Standing, spans: dict[tuple[str, str | None], Row]
) -> dict[str, list[Row]]:
    """For each direction: the largest runs that are far off, or else the largest miss that is a `yes`."""
    shown = {}
    verdicts = [spans[row.subject, row.other] for row in found.rows]
    for direction, sign in (("under", 1), ("over", -1)):
        rows = [row for row in verdicts if sign * (row["events"] - row["expected"]) > 0]
        if runs := _runs(context, found.model, direction):
            shown[direction] = runs
        elif rows:
            shown[direction] = [max(rows, key=lambda row: abs(row["events"] - row["expected"]))]
    return shown


def _runs(context: Context, model: str, direction: str) -> list[Row]:
    if not context.has("calibration_alerts"):
        return []
    runs = context.first_gap("calibration_alerts").filter(model=model, direction=direction)
    span = (
        pl.when(pl.col("first") == pl.col("last"))
        .then("first")
        .otherwise(pl.format("{} to {}", "first", "last"))
    )
    return runs.top_k(3, by=_MISS.abs()).sort("first").with_columns(span=span).to_dicts()


def _facts(context: Context, levels: pl.DataFrame) -> tuple[str, str]:
    """The total, and a sentence on the largest miss each way. These need no test."""
    levels = levels if context.is_walk_forward else levels.head(1)
    periods = levels.select(
        span="period",
        events=pl.col("observed") * pl.col("loans"),
        expected=pl.col("predicted") * pl.col("loans"),
    )
    events, expected = periods.select(pl.sum("events", "expected")).row(0)
    total = against_predicted(events, expected).replace(" against", f" {context.event}s against")
    if len(periods) == 1:
        return total, ""
    years = periods.group_by(pl.col("span").str.head(4), maintain_order=True).sum()
    spans = pl.concat([periods, years]) if len(years) > 1 else periods
    return total, " ".join(largest_misses(spans.rename({"span": "place"})))


def _undecided_periods(context: Context, model: str, factor: str) -> list[str]:
    periods = context.first_gap("calibration_spans").filter(model=model, kind="period")
    undecided = (periods["answer"] == "undecided").sum()
    of_all = f"{undecided} of {w.plural(len(periods), context.period)}"
    return (
        [f"In {of_all}, taken alone, a miss by a factor of {factor} cannot be ruled out."]
        if undecided
        else []
    )


def _bias_finding(context: Context) -> list[Finding]:
    found = standing(context, "level_wrong")
    if not found or not context.is_walk_forward:
        return []
    row = context.first_gap("calibration_bias").filter(model=found.model).row(0, named=True)
    short = {
        "problem": f"Yes: too {'low' if row['ratio'] > 1 else 'high'}",
        "open": "Cannot tell",
        "clear": f"Not by a factor of {context.settings('calibration', Calibration).level_matters:g}",
    }
    interval = between(row["ratio_low"], row["ratio_high"], 2)
    figure = f"{context.name(found.model)}: {w.two(row['ratio'])} times the prediction{interval}"
    text = " ".join([found.rows[0].text, *found.also])
    return [Finding("Is the level biased throughout?", found.status, short[found.status], figure, text)]


def _recurring(context: Context) -> list[str]:
    if not context.has("calibration_spans"):
        return []
    whole = context.first_gap("calibration_spans").filter(kind="whole").row(0, named=True)
    if whole["defaulters"] == whole["events"]:
        return []
    return [
        f"An obligor can be in several rows: the {whole['events']:,} rows with {context.event}s are those of "
        f"{whole['defaulters']:,} obligors. Every test counts an obligor once."
    ]
