"""The first page's rows on the models' ranking, worded from the verdicts."""

from collections.abc import Iterator

import polars as pl

from vintagelab.metrics import METRICS, Metric, smallest_difference
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Finding
from vintagelab.verdicts import Verdict


def findings(context: Context, ranks: pl.DataFrame, metric: Metric) -> Iterator[Finding]:
    """`ranks` is for the shortest gap, best first."""
    best = ranks.row(0, named=True)
    name = context.name(best["model"])
    figure = f"{w.sentence(metric.label)} {w.of_metric(metric)(best['mean_value'])}"
    scope = f"over {w.plural(best['periods'], context.period)}"
    scope += f" at a {context.gap}-year gap" if context.gap else ""
    value = f"{w.of_metric(metric)(best['mean_value'])} {scope}"
    if len(ranks) == 1:
        text = w.sentence(f"{name} has a mean {metric.label} of {value}.")
        question = "How good are its probabilities?" if metric.is_loss else "How well does it rank loans?"
        yield Finding(question, "fact", figure, f"Mean {scope}", text)
        return
    yield _leader(context, best["model"], metric, value, f"{figure} for {name}")
    if len(ranks) > 2 and (challenges := context.verdicts("beats_benchmark")):
        yield _benchmark(context, challenges)
    if disagreement := _disagreement(context, best["model"]):
        yield disagreement


def _others(context: Context, verdicts: list[Verdict], answer: str) -> list[str]:
    return [context.name(str(verdict.other)) for verdict in verdicts if verdict.answer == answer]


def _leader(context: Context, best: str, metric: Metric, value: str, figure: str) -> Finding:
    question = "Which model is best?"
    name = context.name(best)
    own = [verdict for verdict in context.verdicts("better") if verdict.subject == best]
    first = w.sentence(f"{name} has the best mean {metric.label}, {value}.")
    if not own:
        return Finding(question, "fact", "Not tested", figure, first)
    beaten, close, unknown = (_others(context, own, answer) for answer in ("yes", "no", "undecided"))
    if len(beaten) == len(own):
        text = w.sentence(
            f"{name} leads with a mean {metric.label} of {value}, and is better than {w.listing(beaten)}."
        )
        return Finding(question, "clear", w.sentence(name), figure, text)
    if all(verdict.p_value is None for verdict in own):
        text = f"{first} There are too few fits or events to test whether it is really better."
        return Finding(question, "open", "Too little data", figure, text)
    said = [first]
    if beaten:
        said.append(f"It is better than {w.listing(beaten)}.")
    if close:
        matters = context.tables["leads"].filter(question="better")["matters"][0]
        said.append(f"Any edge over {w.listing(close, 'or')} is under {matters:.2g}.")
    if unknown:
        allowing = "Allowing for every pair compared, the" if len(own) > 1 else "The"
        said.append(f"{allowing} data cannot tell it from {w.listing(unknown, 'or')}.")
    figure += f"; better than {len(beaten)} of {len(own)} others" if beaten else ""
    if unknown:
        return Finding(question, "open", "Cannot tell", figure, " ".join(said))
    return Finding(question, "clear", "A tie at the top", figure, " ".join(said))


def _benchmark(context: Context, verdicts: list[Verdict]) -> Finding:
    benchmark = context.name(str(verdicts[0].other))
    question = f"Does any model beat {benchmark}?"
    leads = context.tables["leads"].filter(question="beats_benchmark")
    ahead = leads.filter(answer="yes")
    shown = (ahead if len(ahead) else leads).row(0, named=True)
    spell = w.of_metric(METRICS[shown["metric"]])
    figure = f"{context.name(shown['subject'])}: lead {spell(shown['lead'])}"
    figure += "" if shown["low"] is None else f" ({spell(shown['low'])} to {spell(shown['high'])})"
    if len(ahead):
        names = w.listing(map(context.name, ahead["subject"]))
        verb = "beats" if len(ahead) == 1 else "beat"
        text = f"Counting only the comparisons with the benchmark, {names} {verb} {benchmark}."
        return Finding(question, "clear", "Yes", figure, text)
    if (leads["answer"] == "no").all():
        text = f"No model beats the benchmark, {benchmark}, by {shown['matters']:.2g} or more."
        return Finding(question, "clear", "No", f"A lead of {shown['matters']:.2g} is ruled out", text)
    unsettled = leads.filter(answer="undecided").row(0, named=True)
    figure = (
        figure if shown["answer"] == "undecided" else f"{context.name(unsettled['subject'])} is still open"
    )
    text = f"The data cannot tell whether any model beats the benchmark, {benchmark}."
    return Finding(question, "open", "Cannot tell", figure, text)


def _disagreement(context: Context, best: str) -> Finding | None:
    if not context.has("metric_ranks"):
        return None
    clauses = []
    for (name,), rows in context.first_gap("metric_ranks").group_by("metric", maintain_order=True):
        metric = METRICS[name]
        top = rows.filter(
            metric.direction * pl.col("mean_value") == (metric.direction * pl.col("mean_value")).max()
        )
        if best in rows["model"] and best not in top["model"]:
            clauses.append(f"{context.name(top['model'][0])} has the best mean {metric.label}")
    if not clauses:
        return None
    text = f"The metrics disagree on the best model: {w.listing(clauses)}."
    return Finding("Do the metrics agree?", "fact", "No", w.sentence(clauses[0]), text)


def auc_matters(context: Context) -> float:
    """The smallest difference in AUC that a `no` rules out."""
    return smallest_difference(
        "auc", context.study.get("metrics", ["auc"]), context.study.get("difference_matters")
    )
