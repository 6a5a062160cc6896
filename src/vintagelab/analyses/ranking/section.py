"""Which model is best, and whether the difference is real."""

import polars as pl

from vintagelab.analyses.ranking.findings import findings
from vintagelab.analyses.ranking.rank_blocks import rank_blocks
from vintagelab.metrics import METRICS, Metric
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Section, Table

_METHODS = {
    "cosine t": (
        "Neighbouring {period}s share a fit and an economy, so they are not separate evidence. The verdicts "
        "come from a cosine t-test that allows for this."
    ),
    "corrected t": (
        "The splits overlap, so they are not separate evidence. The verdicts come from a t-test that is "
        "corrected for this."
    ),
    "DeLong": (
        "Existing scores are compared by DeLong's paired test, in which a loan counts once however many "
        "{period}s it is in. It speaks of these {period}s only."
    ),
    "DeLong and refits": (
        "There are under four separate fits, so each model was fitted again on parts of its training rows. "
        "The verdicts allow for how much those fits differ, and for the sampling of the test loans."
    ),
    "none": "Some pairs have too few fits or events for any test.",
}


def section(context: Context) -> Section | None:
    if not context.has("ranks"):
        return None
    ranks = context.tables["ranks"].with_columns(pl.col("metric").fill_null("auc"))
    metric = METRICS[ranks["metric"][0]]
    ranks = ranks.with_columns(mean_value=pl.coalesce("mean_value", "mean_auc"))
    ranks = ranks.sort("gap", -metric.direction * pl.col("mean_value"), maintain_order=True)
    shortest = ranks.filter(pl.col("gap").eq_missing(context.gap))
    headline = list(findings(context, shortest, metric))
    blocks: list[Block] = [_ranks_table(context, ranks, metric), *_other_metrics(context)]
    if context.has("leads"):
        blocks += _lead_blocks(context, metric)
    if len(shortest) > 1:
        blocks += rank_blocks(context, ranks)
    answer = [finding.text for finding in headline] + _at_other_gaps(context, ranks)
    return Section("verdict", headline[0].question, answer, blocks, headline)


def _at_other_gaps(context: Context, ranks: pl.DataFrame) -> list[str]:
    tops = ranks.unique("gap", keep="first", maintain_order=True)
    if len(tops) < 2 or ranks["model"].n_unique() < 2:
        return []
    if tops["model"].n_unique() == 1:
        return [w.sentence(f"{context.name(tops['model'][0])} has the best mean at every gap.")]
    places = (f"{context.name(model)} at gap {gap}" for gap, model in tops["gap", "model"].rows())
    return [f"The best mean belongs to {w.listing(places)}."]


def _ranks_table(context: Context, ranks: pl.DataFrame, metric: Metric) -> Table:
    columns: Columns = {
        "Gap": (str, "gap"),
        "Model": (str, "model"),
        f"Mean {metric.label}": (w.of_metric(metric), "mean_value"),
        "Mean rank": (w.two, "mean_rank"),
        f"{context.period.title()}s": (w.count, "periods"),
        "Fits": (w.count, "fits"),
    }
    return Table.of("ranks", f"Mean {metric.label} and mean rank", ranks, columns)


def _other_metrics(context: Context) -> list[Block]:
    if not context.has("metric_ranks") or context.tables["metric_ranks"]["metric"].n_unique() < 2:
        return []
    means = context.first_gap("metric_ranks")
    columns: Columns = {"Model": (str, "model")}
    for metric in map(METRICS.__getitem__, means["metric"].unique(maintain_order=True)):
        columns[w.sentence(metric.label)] = (w.of_metric(metric), metric.name)
    wide = means.pivot("metric", index="model", values="mean_value")
    caption = (
        "Lower is better for the Brier score and log loss. tables/metrics.csv has each period's interval."
    )
    return [Table.of("metrics", f"Mean of each metric{context.at_gap}", wide, columns, caption)]


def _lead_blocks(context: Context, metric: Metric) -> list[Block]:
    leads = context.tables["leads"]
    challenges = leads.filter(question="beats_benchmark")
    methods = [
        _METHODS[method].format(period=context.period)
        for method in leads["method"].unique(maintain_order=True)
    ]
    blocks: list[Block] = [" ".join(methods)]
    if len(challenges):
        benchmark = context.name(challenges["other"][0])
        blocks.append(
            Figure(
                "differences",
                "intervals",
                challenges.select("low", "high", x="lead", y="subject", series="subject"),
                f"Each model against {benchmark}{context.at_gap}",
                "A model to the right of the dashed line did better. The intervals allow for the number of "
                "challengers; one that crosses the line shows no difference.",
                {"colours": context.colours, "x_label": f"Mean lead in {metric.label}"},
            )
        )
    pairs = leads.filter(pl.col("question") != "beats_benchmark")
    return blocks + [_leads_table(context, rows) for _, rows in pairs.group_by("metric", maintain_order=True)]


def _leads_table(context: Context, leads: pl.DataFrame) -> Table:
    metric = METRICS[leads["metric"][0]]
    spell = w.of_metric(metric)
    columns: Columns = {
        "Model": (str, "subject"),
        "Against": (str, "other"),
        "Better?": (w.ANSWERS.get, "answer"),
        "Lead": (spell, "lead"),
        "Interval": (lambda low, high: f"{spell(low)} to {spell(high)}", "low", "high"),
        "p": (w.p_value, "p_value"),
    }
    caption = (
        "The intervals and p-values allow for every pair (Holm, at 5%). A no rules out a lead of "
        f"{leads['matters'][0]:.2g} or more."
    )
    return Table.of(
        f"leads_{metric.name}",
        f"Verdicts on every pair, by {metric.label}{context.at_gap}",
        leads,
        columns,
        caption,
    )
