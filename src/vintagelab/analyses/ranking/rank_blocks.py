"""The ranks and rank tests that the literature reports."""

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Table

_TEST_NAMES = {
    "friedman": "Friedman chi-squared, tie-corrected",
    "friedman_uncorrected": "Friedman chi-squared, uncorrected",
    "iman_davenport": "Iman-Davenport F",
    "nemenyi": "Nemenyi critical difference",
}


_PAIR_COLUMNS: Columns = {
    "Gap": (str, "gap"),
    "Model A": (str, "model_a"),
    "Model B": (str, "model_b"),
    "A less B": (w.signed, "auc_difference"),
    "Won-lost": ("{}-{}".format, "wins", "losses"),
    "Permutation p": (w.p_value, "p_permutation"),
}


def rank_blocks(context: Context, ranks: pl.DataFrame) -> list[Block]:
    omnibus = context.tables["omnibus"]
    period = context.period
    by_rank = ranks.filter(pl.col("gap").eq_missing(context.gap)).sort("mean_rank", maintain_order=True)
    difference = context.first_gap("omnibus").filter(test="nemenyi")["statistic"][0]
    place = pl.col("model").replace_strict(by_rank["model"], range(len(by_rank)), default=len(by_rank))
    counts = context.tables["rank_counts"].sort("gap", place, "rank")
    each = context.first_gap("auc")
    if context.has("metrics"):
        each = context.first_gap("metrics").filter(metric=ranks["metric"][0])
    each = each.drop_nulls("rank").sort(place, "train", "period", maintain_order=True)
    rank_text = pl.col("rank").cast(pl.String).str.strip_suffix(".0")
    return [
        f"The rank tests below are the ones that the literature reports. They take the {period}s to be "
        "independent, which overstates the evidence, so no verdict here rests on them.",
        Figure(
            "critical_difference",
            "critical_difference",
            by_rank.select(x="mean_rank", series="model"),
            f"Critical-difference diagram{context.at_gap}",
            f"Models joined by a black bar are within Nemenyi's critical difference of {w.two(difference)} "
            "ranks.",
            {"colours": context.colours, "difference": difference},
        ),
        Figure(
            "rank_counts",
            "bars",
            counts.select(x="periods", y="model", series="Rank " + rank_text, panel=context.gap_panel),
            "How often each model took each rank",
            "Darker is better. A bar of many colours belongs to a model whose place keeps changing.",
            {
                "x_label": f"{period.title()}s",
                "shades": counts.sort("rank")
                .select("Rank " + rank_text)
                .to_series()
                .unique(maintain_order=True)
                .to_list(),
            },
        ),
        Figure(
            "rank_map",
            "heat_map",
            each.select(
                x="period" if context.is_walk_forward else pl.col("train").cast(pl.String),
                y="model",
                value="rank",
                label=rank_text,
            ),
            f"Rank in each {period}{context.at_gap}",
            "Darker is better. Look for long runs, in which one model stayed ahead.",
            {"ramp": "blues", "legend": "Rank", "reverse": True},
        ),
        Table.of(
            "pairs",
            "Every pair's difference in AUC",
            context.tables["pairs"],
            _PAIR_COLUMNS,
            "The permutation test is that of Li, Bellotti and Adams.",
        ),
        Table.of(
            "omnibus",
            "Rank tests of all models together",
            omnibus.with_columns(pl.col("test").replace(_TEST_NAMES)),
            {
                "Gap": (str, "gap"),
                "Test": (str, "test"),
                "Statistic": (w.fixed, "statistic"),
                "p": (w.p_value, "p_value"),
            },
        ),
    ]
