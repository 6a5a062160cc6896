"""Why AUC changed: different borrowers, or the same borrowers behaving differently."""

import polars as pl

from vintagelab.analyses.drift.settings import Drift
from vintagelab.analyses.standing import auc_change_finding, auc_change_table
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_QUESTION = "Has the relationship changed?"
_COLOURS = {"whole change": "#3a3a3a", "population": "#44AA99", "relationship": "#AA4499"}
_PARTS = dict(zip(("auc_change", "population", "relationship"), _COLOURS, strict=True))
_METHOD = (
    "The population part is what the change would have been had only the mix of borrowers moved. The "
    "relationship part is the rest: the same kind of borrower behaving differently, for any reason that the "
    "features do not hold. A shift in the level of risk alone hardly shows here. Vintages with under ten "
    "events are left out."
)


def section(context: Context) -> Section | None:
    context = context.led_by("drift")
    if not (context.has("attribution") and len(rows := context.first_gap("attribution"))):
        return None
    size = context.settings("drift", Drift).auc_matters
    answers = {"problem": "Yes", "open": "Cannot tell", "clear": f"Not by {size:g} in AUC"}
    tested = auc_change_finding(context, "relationship_changed", "attribution_spans", _QUESTION, answers)
    model = tested.model if tested else context.lead_model(rows["model"])
    blocks: list[Block] = [_METHOD, *_figure(context, rows.filter(model=model), model), *_means(context)]
    findings = [tested.finding] if tested else _untested(context, model)
    answer = [*_facts(context, model), *([tested.finding.text] if tested else [])]
    if tested:
        title = "AUC against what the mix of borrowers would give"
        blocks.append(auc_change_table(context, "attribution_spans", title, "Expected", "Changed"))
    blocks.append(_estimates(context, rows))
    return Section("attribution", "Why did AUC change?", answer, blocks, findings)


def _parts_of(context: Context, model: str) -> dict[str, tuple[int, float]]:
    """Each part's periods and mean."""
    if not context.has("attribution_summary"):
        return {}
    rows = context.first_gap("attribution_summary").filter(model=model).select("part", "periods", "mean")
    return {part: (periods, mean) for part, periods, mean in rows.iter_rows()}


def _facts(context: Context, model: str) -> list[str]:
    if not (parts := _parts_of(context, model)):
        return []
    periods, change = parts["auc_change"]
    said = (
        f"From {context.baseline} to the test {context.period}s, the AUC of {context.name(model)} changed by "
        f"{w.signed(change)} on average."
    )
    if "population" not in parts:
        return [f"{said} The populations overlap too little to tell why."]
    told, rest = parts["auc_change_told"]
    split = w.listing(f"{w.signed(parts[name][1])} to the {name}" for name in ("population", "relationship"))
    if told == periods:
        return [f"{said} The estimate puts {split}."]
    return [
        f"{said} In {periods - told} of {w.plural(periods, context.period)} the populations overlap too "
        f"little to tell why. In the rest the change is {w.signed(rest)}, and the estimate puts {split}."
    ]


def _untested(context: Context, model: str) -> list[Finding]:
    if not (parts := _parts_of(context, model)):
        return []
    figure = f"{context.name(model)}: AUC changed by {w.signed(parts['auc_change'][1])}"
    text = _facts(context, model)[0]
    if context.verdicts("relationship_changed"):
        return [Finding(_QUESTION, "open", "Cannot tell: too little overlap", figure, text)]
    return [Finding(_QUESTION, "fact", "Not tested", figure, text)]


def _figure(context: Context, rows: pl.DataFrame, model: str) -> list[Block]:
    mature = rows.drop_nulls("auc_change")
    series = pl.concat(
        mature.select(
            x=context.x,
            y=pl.when(pl.col("can_tell") | (part == "auc_change")).then(part),
            series=pl.lit(label),
        )
        for part, label in _PARTS.items()
    )
    figure = Figure(
        "attribution",
        "lines",
        series.filter(pl.col("y").count().over("series") > 0),
        f"The change in the AUC of {context.name(model)}, and its two parts{context.at_gap}",
        "See which part the dark line follows. The parts are left blank where the populations overlap too "
        "little to tell.",
        context.series("Change in AUC", colours=_COLOURS, rule=0),
    )
    return [figure] if len(mature) else []


def _means(context: Context) -> list[Block]:
    if not (context.has("attribution_summary") and len(parts := context.first_gap("attribution_summary"))):
        return []
    means = parts.pivot("part", index="model", values="mean")
    columns: Columns = {
        "Model": (context.name, "model"),
        "Change": (w.signed, "auc_change"),
        "Where the cause can be told": (w.signed, "auc_change_told"),
        "Population": (w.signed, "population"),
        "Relationship": (w.signed, "relationship"),
    }
    return [Table.of("attribution", f"Mean change in AUC and its parts{context.at_gap}", means, columns)]


def _estimates(context: Context, rows: pl.DataFrame) -> Table:
    columns: Columns = {
        "Period": (str, "period"),
        "Model": (context.name, "model"),
        "Initial AUC": (w.fixed, "auc_cv"),
        "Estimated AUC": (w.fixed, "auc_expected"),
        "Overlap": (lambda can_tell: "enough" if can_tell else "too little to trust", "can_tell"),
    }
    caption = "These are estimates, not results: the AUC to expect if only the population has moved."
    return Table.of(
        "expected_auc",
        "Periods whose labels are not yet mature",
        rows.filter("is_estimate"),
        columns,
        caption,
    )
