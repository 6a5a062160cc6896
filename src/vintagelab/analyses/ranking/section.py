"""Which model leads, and whether the difference is real."""

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import ALPHA, Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_P = pl.coalesce("p_robust_holm", "p_delong_holm")
_METHODS = {
    "cosine t": (
        "Neighbouring {period}s share a fit and an economy, so they are not separate evidence. The "
        "verdict{gaps} comes from a cosine t-test that allows for this."
    ),
    "corrected t": (
        "The splits overlap, so they are not separate evidence. The verdict comes from a t-test that is "
        "corrected for this."
    ),
    "DeLong": (
        "The verdict{gaps} comes from DeLong's paired test, which allows for the sampling of the test "
        "loans but takes the scores as given."
    ),
    "none": "There are too few fits and events{gaps} for any test.",
}
_TEST_NAMES = {
    "friedman": "Friedman chi-squared, tie-corrected",
    "friedman_uncorrected": "Friedman chi-squared, uncorrected",
    "iman_davenport": "Iman-Davenport F",
    "nemenyi": "Nemenyi critical difference",
}


def section(context: Context) -> Section | None:
    if not context.has("ranks"):
        return None
    ranks = context.tables["ranks"].sort("gap", "mean_auc", descending=[False, True], maintain_order=True)
    headline, details = _answer(context, ranks)
    columns: Columns = {
        "Gap": (str, "gap"),
        "Model": (str, "model"),
        "Mean AUC": (w.fixed, "mean_auc"),
        "Mean rank": (w.two, "mean_rank"),
    }
    columns |= {f"{context.period.title()}s": (w.count, "periods"), "Fits": (w.count, "fits")}
    blocks: list[Block] = [Table.of("ranks", "Mean AUC and mean rank", ranks, columns)]
    if len(context.first_gap("pairs")):
        blocks += [*_robust_blocks(context, ranks), *_paper_blocks(context, ranks)]
    return Section(
        "verdict",
        "Which model leads?",
        headline + details,
        blocks,
        [Finding("Which model leads?", "fact", "", "", text) for text in (headline)],
    )


def _against(pairs: pl.DataFrame, model: str) -> pl.DataFrame:
    """Each other model's AUC less this one's."""
    behind = pairs.filter(model_a=model).select(
        "gap", model="model_b", x=-pl.col("auc_difference"), low=-pl.col("high"), high=-pl.col("low"), p=_P
    )
    return pl.concat(
        [
            behind,
            pairs.filter(model_b=model).select(
                "gap", model="model_a", x="auc_difference", low="low", high="high", p=_P
            ),
        ]
    )


def _answer(context: Context, ranks: pl.DataFrame) -> tuple[list[str], list[str]]:
    own = ranks.filter(pl.col("gap").eq_missing(context.gap))
    leader, auc, periods, fits = own.select("model", "mean_auc", "periods", "fits").row(0)
    scope = f"over {w.plural(periods, context.period)}" + (
        f" at a {context.gap}-year gap" if context.gap else ""
    )
    if len(own) == 1:
        return [f"{leader} has a mean AUC of {w.fixed(auc)} {scope}."], []
    rivals = _against(context.first_gap("pairs"), leader).sort("x", descending=True, maintain_order=True)
    second = rivals.row(0, named=True)
    reach = w.interval(-second["high"], -second["low"]) if second["low"] is not None else ""
    margin = w.fixed(-second["x"]) if -second["x"] >= 0.0005 else "less than 0.001"
    said = [
        f"{leader} leads with a mean AUC of {w.fixed(auc)} {scope}, {margin} ahead of "
        f"{second['model']}{reach}."
    ]
    beaten, level = (
        rivals.filter(condition)["model"] for condition in (pl.col("p") < ALPHA, pl.col("p") >= ALPHA)
    )
    if len(beaten) or len(level):
        clauses = [f"is significantly better than {w.listing(beaten)}"] if len(beaten) else []
        clauses += [f"cannot be told apart from {w.listing(level, 'or')}"] if len(level) else []
        opening = "Allowing for the number of pairs compared, it" if len(rivals) > 1 else "It"
        said.append(f"{opening} {', but '.join(clauses)}.")
    method = context.first_gap("pairs")["method"][0]
    if method == "DeLong" and context.only_backtests:
        said[-1] += " This rests on DeLong's test, and speaks of these periods only."
    elif method == "DeLong":
        said[-1] += (
            f" With {w.plural(fits, 'fit')}, fewer than four, this rests on DeLong's test and holds for "
            f"{'that fit' if fits == 1 else 'those fits'} only."
        )
    elif method == "none":
        said.append(
            f"With {w.plural(fits, 'fit')} and so few events, no test can say whether the lead is real."
        )
    details = []
    if len(benchmark := rivals.filter(model=context.manifest["benchmark"])):
        row = benchmark.row(0, named=True)
        details.append(
            f"Its lead over the benchmark, {row['model']}, is {w.fixed(-row['x'])}"
            + (f" ({w.p_is(row['p'])})." if row["p"] is not None else ".")
        )
    leaders = ranks.unique("gap", keep="first", maintain_order=True)[1:]
    if len(others := leaders.filter(pl.col("model") != leader)):
        details.append(
            "The highest mean belongs to "
            f"{w.listing(f'{model} at gap {gap}' for gap, model in others.select('gap', 'model').rows())}."
        )
    elif len(leaders):
        details.append("It has the highest mean at every gap.")
    return said, details


def _robust_blocks(context: Context, ranks: pl.DataFrame) -> list[Block]:
    pairs, benchmark = context.tables["pairs"], context.lead_model(context.first_gap("ranks")["model"])
    leads = _against(pairs, benchmark).sort("gap", "x", descending=[False, True], maintain_order=True)
    why = " ".join(
        _METHODS[method].format(
            period=context.period,
            gaps=f" at gap {w.listing(part['gap'].unique().sort())}"
            if pairs["method"].n_unique() > 1
            else "",
        )
        for (method,), part in pairs.group_by("method", maintain_order=True)
    )
    return [
        Figure(
            "differences",
            "intervals",
            leads.select("x", "low", "high", y="model", series="model", panel=context.gap_panel),
            f"Each model against {benchmark}",
            "The mean difference in AUC, with its 95% interval. A model to the right of the dashed line "
            "did better; an interval that crosses it leaves the question open.",
            {"colours": context.colours, "x_label": f"AUC less that of {benchmark[:40]}".replace("$", r"\$")},
        ),
        f"{why} Verdicts are at 5%, after Holm's correction for testing every pair. The intervals are for "
        "one pair at a "
        "time, so one can exclude zero where the corrected test does not.",
        Table.of(
            "pairs",
            "Every pair of models",
            pairs.with_columns(p=_P),
            {
                "Gap": (str, "gap"),
                "Model A": (str, "model_a"),
                "Model B": (str, "model_b"),
                "A less B (95% interval)": (w.with_span, "auc_difference", "low", "high"),
                "Won-lost": ("{}-{}".format, "wins", "losses"),
                "Verdict's p": (w.p_value, "p"),
                "Permutation p": (w.p_value, "p_permutation"),
            },
            "The verdict's p is Holm-corrected. The permutation test is that of Li, Bellotti and Adams; it "
            "takes the periods to be independent.",
        ),
    ]


def _paper_blocks(context: Context, ranks: pl.DataFrame) -> list[Block]:
    omnibus, period = context.tables["omnibus"], context.period
    by_rank = ranks.filter(pl.col("gap").eq_missing(context.gap)).sort("mean_rank", maintain_order=True)
    difference = context.first_gap("omnibus").filter(test="nemenyi")["statistic"][0]
    place = pl.col("model").replace_strict(by_rank["model"], range(len(by_rank)), default=len(by_rank))
    counts = context.tables["rank_counts"].sort("gap", place, "rank")
    each = context.first_gap("auc").drop_nulls("rank").sort(place, "train", "period", maintain_order=True)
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
