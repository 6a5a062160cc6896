"""What a longer gap, and so an older vintage, costs."""

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import ALPHA, Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_ALL = "mean of all models"


def section(context: Context) -> Section | None:
    if not context.has("ageing"):
        return None
    ageing = context.tables["ageing"].with_columns(pl.col("model").cast(pl.String).fill_null(_ALL))
    overall, gaps = ageing.filter(model=_ALL), context.tables["auc"]["gap"].unique()
    planned = overall.filter(pl.col("gap").is_in(gaps.implode()))
    row = planned.row(-1, named=True) if len(planned) else overall.row(0, named=True)
    if row["p_robust"] is None:
        judged = "there are too few fits to test it"
    else:
        judged = (
            "chance could explain it"
            if row["p_robust"] >= ALPHA
            else f"the {'loss' if row['auc_change'] < 0 else 'gain'} is significant"
        )
    headline = [
        f"Lengthening the gap from {row['against_gap']} to {w.plural(row['gap'], 'year')} changes the "
        "models' mean AUC by "
        f"{w.signed(row['auc_change'])}{w.interval(row['low'], row['high'])} on the same "
        f"{w.plural(row['periods'], context.period)}; {judged}."
    ]
    blocks: list[Block] = [
        "Both gaps are measured on the same test periods, so a crisis does not count as decay. But the "
        "older model also comes from "
        "another vintage, and a model's age cannot be separated from the quality of the vintage that it "
        "learned from.",
    ]
    if context.has("decay"):
        # Under eight shared periods the test has one degree of freedom, and its bands would dwarf the rest.
        each = ageing.filter(pl.col("model") != _ALL, (pl.col("periods") >= 8) | (pl.max("periods") < 8))
        matrix = context.tables["decay"].drop_nulls("auc").sort("period", "train", maintain_order=True)
        blocks += [
            Figure(
                "ageing",
                "lines",
                each.filter(pl.col("gap").n_unique() > 1).select(
                    "low", "high", x="gap", y="auc_change", series="model"
                ),
                f"Change in AUC against a gap of {w.plural(row['against_gap'], 'year')}",
                "A falling line is a model that ages badly. Bands are 95% intervals, drawn where there are "
                "four fits or more. The table also has the longest gaps.",
                context.series("Change in AUC", x_label="Gap in years", rule=0),
            ),
            Figure(
                "decay_matrix",
                "heat_map",
                matrix.select(x="period", y=pl.col("train").cast(pl.String), value="auc", panel="model"),
                f"AUC of every vintage in every later {context.period}",
                "A pale row is a poor vintage to learn from, a pale column is a hard period, and fading "
                "from left to right is age.",
                {"ramp": "blues", "legend": "AUC", "y_label": "Vintage", "columns": 3},
            ),
        ]
    columns: Columns = {
        "Gap": (str, "gap"),
        "Model": (str, "model"),
        f"Shared {context.period}s": (w.count, "periods"),
    }
    columns |= {
        "Change in AUC (95% interval)": (w.with_span, "auc_change", "low", "high"),
        "p": (w.p_value, "p_robust"),
    }
    blocks.append(
        Table.of(
            "ageing",
            f"AUC at each gap less AUC at gap {row['against_gap']}",
            ageing,
            columns,
            "The p-values are not corrected for the number of rows." if ageing["p_robust"].count() else "",
        )
    )
    return Section(
        "decay",
        "What does a longer gap cost?",
        headline,
        blocks,
        [Finding("What does a longer gap cost?", "fact", "", "", text) for text in (headline)],
    )
