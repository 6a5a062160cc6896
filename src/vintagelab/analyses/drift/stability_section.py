"""What moved between the training loans and the later ones."""

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Figure, Finding, Section, Table

_MOST_ROWS = 35


def section(context: Context) -> Section | None:
    if not (context.has("drift") and len(summary := context.first_gap("drift_summary"))):
        return None
    drift, limit = context.first_gap("drift"), context.study["drift"]["psi_limit"]
    every_gap = context.tables["drift_summary"].filter(pl.col("periods_moved") > 0)
    if len(every_gap):
        moved = every_gap.filter(pl.col("gap").eq_missing(pl.min("gap"))).sort(
            "periods_moved", "median_psi", descending=True, maintain_order=True
        )
        first = moved.row(0, named=True)
        names = [
            f"the score of {row['model']}" if row["model"] else row["feature"]
            for row in moved.iter_rows(named=True)
        ]
        opening = "The" if first["gap"] == context.gap else f"From gap {first['gap']} on, the"
        others = f", and at times on {w.listing(names[1:], most=4)}" if names[1:] else ""
        headline = [
            f"{opening} population moved (PSI above {limit:g}) on {names[0]} in {first['periods_moved']} of "
            f"{w.plural(first['periods'], context.period)}{others}."
        ]
    else:
        headline = [
            f"No drift was found in the features or scores: no PSI is above {limit:g} by more than chance "
            "explains."
        ]
    answer = list(headline)
    unseen = summary.filter(pl.col("max_unseen_share") >= 0.01).sort(
        "max_unseen_share", descending=True, maintain_order=True
    )
    if len(unseen):
        answer.append(
            f"Levels of {unseen['feature'][0]} that training never saw reach "
            f"{w.whole_percent(unseen['max_unseen_share'][0])} of a {context.period}'s {context.rows_are}."
        )
    shown = (
        summary.head(_MOST_ROWS).sort(pl.col("model").is_not_null(), maintain_order=True).select("feature")
    )
    cells = shown.join(drift, on="feature", maintain_order="left_right")
    blocks: list[Block] = [
        Figure(
            "psi",
            "heat_map",
            cells.select(x="period", y="feature", value="psi"),
            f"Population stability index against {context.baseline}{context.at_gap}",
            f"Darker cells moved more; the scale stops at {2 * limit:g}. A dark row is a feature that never "
            "holds still, and a dark column is a break in the book.",
            {"ramp": "heat", "legend": "PSI", "limits": (0, 2 * limit)},
        ),
        Table.of(
            "drift",
            f"Drift by feature{context.at_gap}",
            summary,
            {
                "Feature": (str, "feature"),
                "Median PSI": (w.fixed, "median_psi"),
                "Highest PSI": (w.fixed, "max_psi"),
                f"{context.period.title()}s moved": ("{} of {}".format, "periods_moved", "periods"),
                "Highest unseen share": (w.percent, "max_unseen_share"),
            },
            "Periods whose labels are not yet mature are included, since PSI needs none.",
        ),
    ]
    if context.has("turnover") and context.tables["turnover"]["train"].n_unique() > 1:
        blocks.append(
            Figure(
                "turnover",
                "lines",
                context.tables["turnover"].select(x="train", y="similarity", series="model").drop_nulls(),
                "How like the previous vintage's model each fit is",
                "The cosine between successive coefficients or importances. At 1 the model learned the "
                "same thing again; a dip is a change of mind.",
                context.series("Similarity", height=2.6),
            )
        )
    return Section(
        "drift",
        "What moved?",
        answer,
        blocks,
        [Finding("What moved?", "fact", "", "", text) for text in (headline)],
    )
