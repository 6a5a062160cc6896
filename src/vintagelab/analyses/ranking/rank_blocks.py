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
_TEST_COLUMNS: Columns = {
    "Gap": (str, "gap"),
    "Test": (str, "test"),
    "Statistic": (w.fixed, "statistic"),
    "p": (w.p_value, "p_value"),
}
_RANK_TEXT = pl.col("rank").cast(pl.String).str.strip_suffix(".0")


def rank_blocks(context: Context, ranks: pl.DataFrame) -> list[Block]:
    by_rank = ranks.filter(pl.col("gap").eq_missing(context.gap)).sort("mean_rank", maintain_order=True)
    place = pl.col("model").replace_strict(by_rank["model"], range(len(by_rank)), default=len(by_rank))
    omnibus = context.tables["omnibus"].with_columns(pl.col("test").replace(_TEST_NAMES))
    return [
        f"The tests below are the ones that the literature reports. They take the {context.period}s to be "
        "independent, which overstates the evidence, so no verdict here rests on them.",
        _critical_difference(context, by_rank),
        _rank_counts(context, place),
        _rank_map(context, place, ranks["metric"][0]),
        Table.of(
            "pairs",
            "Every pair's difference in AUC",
            context.tables["pairs"],
            _PAIR_COLUMNS,
            "The permutation test is that of Li, Bellotti and Adams.",
        ),
        Table.of("omnibus", "Rank tests of all models together", omnibus, _TEST_COLUMNS),
    ]


def _critical_difference(context: Context, by_rank: pl.DataFrame) -> Figure:
    difference = context.first_gap("omnibus").filter(test="nemenyi")["statistic"][0]
    return Figure(
        "critical_difference",
        "critical_difference",
        by_rank.select(x="mean_rank", series="model"),
        f"Critical-difference diagram{context.at_gap}",
        f"Models joined by a black bar are within Nemenyi's critical difference of {w.two(difference)} "
        f"ranks.",
        {"colours": context.colours, "difference": difference},
    )


def _rank_counts(context: Context, place: pl.Expr) -> Figure:
    counts = (
        context.tables["rank_counts"].sort("gap", place, "rank").with_columns(series="Rank " + _RANK_TEXT)
    )
    return Figure(
        "rank_counts",
        "bars",
        counts.select("series", x="periods", y="model", panel=context.gap_panel),
        "How often each model took each rank",
        "Darker is better. A bar of many colours belongs to a model whose place keeps changing.",
        {
            "x_label": f"{context.period.title()}s",
            "shades": counts.sort("rank")["series"].unique(maintain_order=True).to_list(),
        },
    )


def _rank_map(context: Context, place: pl.Expr, metric: str) -> Figure:
    each = context.first_gap("auc") if metric == "auc" else context.first_gap("metrics").filter(metric=metric)
    each = each.drop_nulls("rank").sort(place, "train", "period", maintain_order=True)
    when = pl.col("period" if context.is_walk_forward else "train").cast(pl.String)
    return Figure(
        "rank_map",
        "heat_map",
        each.select(x=when, y="model", value="rank", label=_RANK_TEXT),
        f"Rank in each {context.period}{context.at_gap}",
        "Darker is better. Look for long runs, in which one model stayed ahead.",
        {"ramp": "blues", "legend": "Rank", "reverse": True},
    )
