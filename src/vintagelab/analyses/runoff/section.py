"""How the book will run off, and how such forecasts fared."""

from collections.abc import Iterator

import polars as pl

from vintagelab.analyses.runoff import figures
from vintagelab.analyses.runoff.settings import ACTUAL, FLAT, FROZEN, MAIN_MEASURES
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Finding, Section, Table

_EXITS = ("defaults", "prepayments", "transfers")
_METHOD = (
    "Each forecast is fitted on what was known at the end of its as-of month, and runs every live loan "
    "forward: balances amortise and ages advance. The frozen scenario holds each economic series at its "
    "last published value. A band holds 90% of paths, which draw the coefficients, a shock that all loans "
    "share, and each loan's luck. It does not allow for a wrong model, or for a shock unlike those of the "
    "past. The baseline, flat, holds the last twelve months' exit rates constant until each loan matures."
)


def section(context: Context) -> Section | None:
    if not context.has("runoff"):
        return None
    runoff = context.tables["runoff"]
    model = context.lead_model(runoff.filter(pl.col("model") != FLAT)["model"])
    back_test = list(_back_test(context, model))
    outlook = list(_outlook(context, model))
    blocks: list[Block] = [
        *figures.fans(context),
        *_miss_tables(context, model),
        *figures.scenarios(context, model),
        *_scenario_table(runoff, model),
        _METHOD,
        *_transfers(context, model),
        *context.notes("hazards", "runoff"),
    ]
    answer = [*(row.text for row in back_test), *_split(context, model), *(row.text for row in outlook)]
    return Section("runoff", "How will the book run off?", answer, blocks, back_test + outlook)


def _back_test(context: Context, model: str) -> Iterator[Finding]:
    if not context.has("runoff_misses"):
        return
    misses = context.tables["runoff_misses"]
    own = misses.filter(model=model)
    exits = own.filter(pl.col("measure").is_in(_EXITS)).drop_nulls("error")
    if exits.is_empty():
        return
    flat = misses.filter(model=FLAT).join(exits, on=["as_of", "measure"], how="semi")
    error, flat_error = (
        w.whole_percent(rows.select(pl.col("error").abs().mean()).item()) for rows in (exits, flat)
    )
    worst = exits.sort(pl.col("error").abs()).row(-1, named=True)
    economy = ", with the economy frozen" if context.study.get("macro") else ""
    held = f"{own['is_inside'].sum()} of {len(own)}"
    text = (
        f"Over {w.plural(own['as_of'].n_unique(), 'back-test')}, {context.name(model)} missed "
        f"{w.listing(exits['measure'].unique(maintain_order=True))} by {error} on average, and the flat "
        f"baseline by {flat_error}. Its worst miss was from {worst['as_of']}: {w.count(worst['expected'])} "
        f"{worst['measure']} expected in {w.plural(worst['month'], 'month')}, against "
        f"{w.count(worst['actual'])}. Its 90% bands held {held} final outcomes{economy}."
    )
    figure = f"flat baseline {flat_error}; bands held {held}"
    yield Finding("How did run-off forecasts fare?", "fact", f"Exits missed by {error}", figure, text)


def _outlook(context: Context, model: str) -> Iterator[Finding]:
    """The latest forecast, where the data does not yet show its end."""
    book = context.tables["runoff_books"].row(-1, named=True)
    frozen = context.tables["runoff"].filter(as_of=book["as_of"], model=model, scenario=FROZEN)
    final = {
        row["measure"]: row for row in frozen.filter(pl.col("month") == pl.max("month")).iter_rows(named=True)
    }
    if not final or final["loans"]["actual"] is not None:
        return
    loans, defaults, prepayments = (
        f"{w.count(final[name]['expected'])} ({w.count(final[name]['low'])} to "
        f"{w.count(final[name]['high'])})"
        for name in ("loans", "defaults", "prepayments")
    )
    span = w.plural(final["loans"]["month"], "month")
    economy = ", if the economy stands still" if context.study.get("macro") else ""
    text = (
        f"Of {w.count(book['loans'])} loans live at the end of {book['as_of']}, {context.name(model)} "
        f"expects {loans} to remain after {span}{economy}. It expects {defaults} to default and "
        f"{prepayments} to prepay."
    )
    if "transfers" in final and not book["keeps_transfers"]:
        text += f" A further {w.count(final['transfers']['expected'])} move to a new product."
    answer = f"{w.whole_percent(final['loans']['expected'] / book['loans'])} of the loans"
    yield Finding(
        f"What will remain after {span}?", "fact", answer, f"defaults from {book['as_of']}: {defaults}", text
    )


def _split(context: Context, model: str) -> Iterator[str]:
    if not context.has("runoff_misses"):
        return
    split = context.tables["runoff_misses"].filter(pl.col("measure").is_in(_EXITS), model=model)
    split = split.drop_nulls(["economy_part", "error"])
    if len(split):
        frozen, hindsight = split.select((pl.col("miss", "model_part") / pl.col("actual")).abs().mean()).row(
            0
        )
        yield (
            f"With the series as they turned out, which is hindsight, the mean miss in exits goes from "
            f"{w.whole_percent(frozen)} to {w.whole_percent(hindsight)}."
        )


def _band(low: float, high: float) -> str:
    return f"{w.count(low)} to {w.count(high)}"


def _signed_count(value: float) -> str:
    return "+" * (round(value) > 0) + w.count(value)


def _signed_percent(value: float) -> str:
    return "+" * (round(value, 2) > 0) + w.whole_percent(value)


def _miss_tables(context: Context, model: str) -> Iterator[Table]:
    if not context.has("runoff_misses"):
        return
    misses = context.tables["runoff_misses"]
    flat = misses.filter(model=FLAT).select("as_of", "measure", flat="error")
    rows = misses.filter(model=model).join(flat, on=["as_of", "measure"], how="left", maintain_order="left")
    place: Columns = {"As of": (str, "as_of"), "Measure": (str, "measure")}
    columns: Columns = {
        "Months": (w.count, "month"),
        "Actual": (w.count, "actual"),
        "Expected": (w.count, "expected"),
        "90% band": (_band, "low", "high"),
        "Miss": (_signed_percent, "error"),
        "Flat's miss": (_signed_percent, "flat"),
    }
    caption = (
        "The frozen forecast, in the last month that the data shows. tables/runoff_misses.csv has every "
        "model."
    )
    yield Table.of(
        "runoff_misses", f"{context.name(model)} against what happened", rows, place | columns, caption
    )
    parts: Columns = {
        "Miss": (_signed_count, "miss"),
        "The economy's part": (_signed_count, "economy_part"),
        "The model's part": (_signed_count, "model_part"),
    }
    caption = (
        "The economy's part is the frozen forecast less the one with hindsight. The model's part is the "
        "rest, which also holds luck and whatever the series leave out."
    )
    yield Table.of(
        "runoff_split",
        "The economy's part of each miss, and the model's",
        rows.drop_nulls("economy_part"),
        place | parts,
        caption,
    )
    if misses["model"].n_unique() > 2:
        by_model = misses.group_by("model", maintain_order=True).agg(
            *(pl.col("error").filter(measure=name).abs().mean().alias(name) for name in MAIN_MEASURES),
            held=pl.col("is_inside").mean(),
        )
        errors: Columns = {name.title(): (w.whole_percent, name) for name in MAIN_MEASURES}
        columns = {"Model": (str, "model"), **errors, "Inside the band": (w.whole_percent, "held")}
        caption = "A few overlapping back-tests cannot show that one model is better."
        yield Table.of("runoff_models", "Each model's mean miss", by_model, columns, caption)


def _scenario_table(runoff: pl.DataFrame, model: str) -> Iterator[Table]:
    own = runoff.filter(model=model)
    final = own.filter(pl.col("month") == pl.max("month"), pl.col("scenario") != ACTUAL)
    if final["scenario"].n_unique() > 1:
        wide = final.pivot("measure", index=["as_of", "scenario"], values="expected")
        measures: Columns = {name.title(): (w.count, name) for name in MAIN_MEASURES}
        columns: Columns = {"As of": (str, "as_of"), "Scenario": (str, "scenario"), **measures}
        yield Table.of(
            "runoff_scenarios", f"Expected after {w.plural(final['month'][0], 'month')}", wide, columns
        )


def _transfers(context: Context, model: str) -> Iterator[str]:
    moved = context.tables["runoff_others"].filter(model=model, scenario=FROZEN, measure="transferred_loans")
    if context.tables["runoff_books"]["keeps_transfers"].all():
        yield "A loan that transfers stays in the book, on a new product, and may transfer again."
    elif len(moved) and (last := moved.row(-1, named=True))["expected"]:
        yield (
            "A loan's history ends at its transfer, so loans and balance count the products held at the "
            f"as-of month. The forecast also follows each new product: from {last['as_of']}, a further "
            f"{w.count(last['expected'])} loans are expected on one after "
            f"{w.plural(last['month'], 'month')}. They are in tables/runoff_others.csv."
        )
