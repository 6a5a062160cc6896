"""What moved between the training loans and the later ones."""

import polars as pl

from vintagelab.analyses.drift.settings import Drift
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_QUESTION = "Has the population moved?"
_MOST_ROWS = 35


def section(context: Context) -> Section | None:
    if not context.has("drift"):
        return None
    context = context.led_by("drift")
    summary = context.first_gap("drift_summary")
    names = [
        f"the score of {context.name(model)}" if model else feature
        for feature, model in summary.select("feature", "model").rows()
    ]
    summary = summary.with_columns(name=pl.Series(names))
    finding = _finding(context, summary)
    answer = [finding.text, *_longer_gaps(context), *_unseen(context, summary)]
    blocks = [_heat_map(context, summary), _table(context, summary), *_turnover(context)]
    return Section("drift", "What moved?", answer, blocks, [finding])


def _finding(context: Context, summary: pl.DataFrame) -> Finding:
    limit = f"{context.settings('drift', Drift).psi_limit:g}"
    verdicts = context.verdicts("population_moved")
    name, highest = (
        summary.sort("max_psi", descending=True, maintain_order=True).select("name", "max_psi").row(0)
    )
    figure = f"Highest PSI {w.fixed(highest)}, on {name}"
    fact = f"The highest PSI is {w.fixed(highest)}, on {name}."
    if not verdicts:
        return Finding(_QUESTION, "fact", "Not tested", figure, fact)
    # There is a verdict for each row of the summary, in its order.
    summary = summary.with_columns(text=pl.Series([verdict.text for verdict in verdicts]))
    moved = summary.filter(answer="yes").sort("periods_moved", "psi", descending=True, maintain_order=True)
    if len(moved):
        first = moved.row(0, named=True)
        also = f" It also moved at times on {w.listing(moved['name'][1:], most=4)}." if len(moved) > 1 else ""
        figure = f"PSI {w.fixed(first['psi'])} on {first['name']}, in {first['period']}"
        return Finding(
            _QUESTION, "problem", f"Yes: {len(moved)} of {len(summary)}", figure, first["text"] + also
        )
    if len(undecided := summary.filter(answer="undecided")):
        text = (
            f"No move is shown, but a PSI of {limit} cannot be ruled out in every {context.period} for "
            f"{w.listing(undecided['name'], most=4)}. {fact}"
        )
        return Finding(_QUESTION, "open", "Cannot tell", figure, text)
    text = f"A PSI of {limit} is ruled out for every feature and score, in every {context.period}. {fact}"
    return Finding(_QUESTION, "clear", f"Not by a PSI of {limit}", figure, text)


def _longer_gaps(context: Context) -> list[str]:
    highest = context.tables["drift"].sort("psi", descending=True, maintain_order=True).row(0, named=True)
    if highest["gap"] == context.gap:
        return []
    return [f"At gap {highest['gap']}, PSI reaches {w.fixed(highest['psi'])}, on {highest['feature']}."]


def _unseen(context: Context, summary: pl.DataFrame) -> list[str]:
    unseen = summary.filter(pl.col("max_unseen_share") >= 0.01).sort(
        "max_unseen_share", descending=True, maintain_order=True
    )
    return [
        f"Levels of {feature} that training never saw reach {w.whole_percent(share)} of a {context.period}'s "
        f"{context.rows_are}."
        for feature, share in unseen.select("feature", "max_unseen_share").head(1).rows()
    ]


def _heat_map(context: Context, summary: pl.DataFrame) -> Block:
    top = 2 * context.settings("drift", Drift).psi_limit
    shown = summary.head(_MOST_ROWS).sort(pl.col("model").is_not_null(), maintain_order=True)
    cells = shown.select("feature", "name").join(
        context.first_gap("drift"), on="feature", maintain_order="left_right"
    )
    return Figure(
        "psi",
        "heat_map",
        cells.select(x="period", y=pl.col("name").str.replace("^the score of ", "score: "), value="psi"),
        f"Population stability index against {context.baseline}{context.at_gap}",
        f"Darker cells moved more; the scale stops at {top:g}. A dark row is a feature that never holds "
        "still, and a dark column is a break in the book.",
        {"ramp": "heat", "legend": "PSI", "limits": (0, top)},
    )


def _table(context: Context, summary: pl.DataFrame) -> Block:
    columns: Columns = {
        "Feature": (str, "name"),
        "Median PSI": (w.fixed, "median_psi"),
        "Highest PSI": (w.fixed, "max_psi"),
        "Moved": (w.ANSWERS.get, "answer"),
        f"{context.period.title()}s moved": ("{} of {}".format, "periods_moved", "periods"),
        "Highest unseen share": (w.percent, "max_unseen_share"),
    }
    caption = "Periods whose labels are not yet mature are included, since PSI needs none."
    return Table.of("drift", f"Drift by feature{context.at_gap}", summary, columns, caption)


def _turnover(context: Context) -> list[Block]:
    if not context.has("turnover") or context.tables["turnover"]["train"].n_unique() < 2:
        return []
    figure = Figure(
        "turnover",
        "lines",
        context.tables["turnover"].select(x="train", y="similarity", series="model").drop_nulls(),
        "How like the previous vintage's model each fit is",
        "The cosine between successive coefficients or importances. At 1 the model learned the same thing "
        "again; a dip is a change of mind.",
        context.series("Similarity", height=2.6),
    )
    return [figure]
