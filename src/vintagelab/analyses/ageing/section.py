"""What a longer gap, and so an older vintage, costs."""

from typing import Any

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table
from vintagelab.verdicts import ALL_MODELS

_ALL = "mean of all models"
_CAVEAT = (
    "Both gaps are measured on the same test periods, so a crisis does not count as decay. But the older "
    "model also comes from another vintage, and a model's age cannot be separated from the quality of the "
    "vintage that it learned from."
)


def section(context: Context) -> Section | None:
    if not context.has("ageing"):
        return None
    ageing = context.tables["ageing"]
    headline = _findings(context, ageing)
    columns: Columns = {
        "Gap": (str, "gap"),
        "Model": (str, "model"),
        f"Shared {context.period}s": (w.count, "periods"),
        "Change in AUC": (w.signed, "auc_change"),
    }
    blocks: list[Block] = [
        _CAVEAT,
        *(_decay_figures(context, ageing) if context.has("decay") else []),
        Table.of(
            "ageing",
            f"AUC at each gap less AUC at gap {ageing['against_gap'][0]}",
            ageing.with_columns(pl.col("model").fill_null(_ALL)),
            columns,
            "tables/ageing.csv has an interval for each row taken alone.",
        ),
    ]
    answer = [finding.text for finding in headline]
    return Section("decay", "What does a longer gap cost?", answer, blocks, headline)


def _findings(context: Context, ageing: pl.DataFrame) -> list[Finding]:
    if not (verdicts := context.verdicts("ages")):
        return []
    shown = [verdict for verdict in verdicts if verdict.answer == "yes"]
    still_open = [verdict for verdict in verdicts if verdict.answer == "undecided"]
    verdict = (shown or still_open or verdicts)[0]
    is_overall = verdict.subject == ALL_MODELS
    row = ageing.filter(
        pl.col("model").eq_missing(None if is_overall else verdict.subject),
        pl.format("gap {}", "gap") == verdict.other,
    ).row(0, named=True)
    whose = "Mean AUC" if is_overall else f"AUC of {context.name(verdict.subject)}"
    figure = f"{whose} {w.signed(row['auc_change'])} from gap {row['against_gap']} to {row['gap']}"
    status: Any = {"yes": "problem", "no": "clear", "undecided": "open"}[verdict.answer]
    answer = w.sentence(w.ANSWERS[verdict.answer])
    return [Finding("Does an older fit do worse?", status, answer, figure, verdict.text)]


def _decay_figures(context: Context, ageing: pl.DataFrame) -> list[Block]:
    # The longest gaps rest on a period or two, and their swings would dwarf the rest.
    each = ageing.drop_nulls("model").filter(3 * pl.col("periods") >= pl.max("periods"))
    matrix = context.tables["decay"].drop_nulls("auc").sort("period", "train", maintain_order=True)
    return [
        Figure(
            "ageing",
            "lines",
            each.filter(pl.col("gap").n_unique() > 1).select(x="gap", y="auc_change", series="model"),
            f"Change in AUC against a gap of {w.plural(ageing['against_gap'][0], 'year')}",
            "A falling line is a model that did worse with age. The table also has the longest gaps.",
            context.series("Change in AUC", x_label="Gap in years", rule=0),
        ),
        Figure(
            "decay_matrix",
            "heat_map",
            matrix.select(x="period", y=pl.col("train").cast(pl.String), value="auc", panel="model"),
            f"AUC of every vintage in every later {context.period}",
            "A pale row is a poor vintage to learn from, a pale column is a hard period, and fading from "
            "left to right is age.",
            {"ramp": "blues", "legend": "AUC", "y_label": "Vintage", "columns": 3},
        ),
    ]
