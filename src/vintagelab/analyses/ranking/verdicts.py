"""Which model is better than which, and which beats the benchmark."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from vintagelab.analyses.ranking.leads import LeadTester
from vintagelab.analyses.ranking.matrix import Matrix
from vintagelab.report import wording as w
from vintagelab.stats.judging import Judged, judge
from vintagelab.study.schema import Study


def judge_leads(study: Study, tester: LeadTester) -> Iterator[dict[str, Any]]:
    """A row for each verdict on one metric, with the figures behind it."""
    matrix = tester.matrix
    every_pair = list(combinations(matrix.best_first, 2))
    if matrix.metric.name != study.metrics[0]:
        yield from _judge_pairs(study, tester, f"better_by_{matrix.metric.name}", every_pair)
        return
    yield from _judge_pairs(study, tester, "better", every_pair)
    if study.benchmark in matrix.models:
        challenges = [(model, study.benchmark) for model in matrix.best_first if model != study.benchmark]
        yield from _judge_pairs(study, tester, "beats_benchmark", challenges)


def _judge_pairs(
    study: Study, tester: LeadTester, question: str, pairs: list[tuple[str, str]]
) -> Iterator[dict[str, Any]]:
    matrix = tester.matrix
    matters = study.matters(matrix.metric.name)
    if matrix.metric.is_loss:
        matters *= matrix.of(matrix.best_first[0]).mean()
    leads = [tester.test(*pair) for pair in pairs]
    judgements = judge([lead.estimate for lead in leads], matters)
    for (subject, other), lead, judged in zip(pairs, leads, judgements, strict=True):
        against = (
            study.name_of(other)
            if question != "beats_benchmark"
            else f"the benchmark, {study.name_of(other)}"
        )
        yield {
            "gap": matrix.gap,
            "question": question,
            "metric": matrix.metric.name,
            "subject": subject,
            "other": other,
            "answer": judged.answer,
            "lead": judged.mean,
            "low": judged.low,
            "high": judged.high,
            "p_value": judged.p_value,
            "matters": matters,
            "method": lead.method,
            "text": w.sentence(_text(matrix, study.name_of(subject), against, judged, matters)),
        }


def _text(matrix: Matrix, subject: str, other: str, judged: Judged, matters: float) -> str:
    spell = w.of_metric(matrix.metric)
    side = "ahead" if judged.mean >= 0 else "behind"
    fact = f"its mean {matrix.metric.label} is {spell(abs(judged.mean))} {side}"
    if judged.low is None or judged.high is None:
        return f"There are too few fits or events to test {subject} against {other}: {fact}."
    interval = f"(interval {spell(judged.low)} to {spell(judged.high)})"
    if judged.answer == "yes":
        return f"{subject} is better than {other}: {fact} {interval}."
    if judged.answer == "no":
        return f"A lead of {spell(matters)} or more is ruled out for {subject} against {other}: {fact}."
    return (
        f"The data cannot tell whether {subject} is better than {other}: its lead is "
        f"{spell(judged.mean)} {interval}."
    )
