"""Verdicts on the ECB's two hypotheses. Each allows for every period and cell that it looked at."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from vintagelab.analyses.migration import ecb
from vintagelab.analyses.migration.matrix import Matrix
from vintagelab.analyses.migration.settings import Migration
from vintagelab.report import wording as w
from vintagelab.stats.incidence_curve import ratio_or_zero
from vintagelab.stats.judging import judge
from vintagelab.stats.significance import holm, normal_test
from vintagelab.verdicts import ALPHA, Answer, Verdict


def unless_trifling(answer: Answer, high: float | None, matters: float) -> Answer:
    """On a large book any drift at all is significant."""
    return "no" if high is not None and high < matters else answer


def judge_jumps(
    matrices: list[Matrix], grades: list[str], subject: str, settings: Migration
) -> Iterator[Verdict]:
    """Is any move commoner than the next shorter one? This is the ECB's hypothesis, for each period.

    The variance is taken with the two cells equally likely, which holds at counts too small for the ECB's z.
    """
    leads = [_leads(matrix) for matrix in matrices]
    smallest = [min(1.0, float(ndtr(-lead.z.max()) * max(lead.cells, 1))) for lead in leads]
    for matrix, lead, p in zip(matrices, leads, holm(smallest), strict=True):
        assert p is not None
        answer: Answer = "no" if lead.highest < settings.share_matters else "undecided"
        text = {
            "no": f"From {matrix.period}, no move is commoner than the next shorter one by "
            f"{w.whole_percent(settings.share_matters)} of its grade.",
            "undecided": f"From {matrix.period}, no move is shown to be commoner than the next shorter one, "
            "but that is not ruled out in every grade.",
        }[answer]
        if p < ALPHA:
            start, end = np.unravel_index(lead.z.argmax(), lead.z.shape)
            near = end - np.sign(end - start)
            shares = matrix.loans[start] / matrix.starting[start]
            answer = "yes"
            text = (
                f"From {matrix.period}, {w.percent(shares[end])} of grade {grades[start]} moved to "
                f"{grades[end]}, and only {w.percent(shares[near])} "
                f"{'stayed in' if near == start else 'moved to the nearer'} {grades[near]} ({w.p_is(p)})."
            )
        yield Verdict("grades_jump", subject, matrix.period, answer, p, text)


class _Leads(NamedTuple):
    z: np.ndarray
    """Of each cell over its nearer neighbour."""
    cells: int
    """How many could be tested."""
    highest: float
    """The largest upper limit of such a lead, as a share of its grade."""


def _leads(matrix: Matrix) -> _Leads:
    is_tested = ~np.eye(len(matrix.loans), dtype=bool) & (matrix.starting > 0)[:, None]
    lead = matrix.between_grades - ecb.nearer(matrix.between_grades)
    squares = matrix.squares[:, :-2] + ecb.nearer(matrix.squares[:, :-2])
    is_tested_and_filled = is_tested & (squares > 0)
    z = np.where(is_tested_and_filled, ratio_or_zero(lead, np.sqrt(squares)), -np.inf)
    # Two loans are added to each pair of cells, so that empty cells of a small grade rule nothing out.
    one_loan = ratio_or_zero(matrix.squares.sum(axis=1), matrix.starting)[:, None]
    limit = lead + ndtri(1 - ALPHA / 2) * np.sqrt(squares + 2 * one_loan**2)
    shares = limit / matrix.starting.clip(1e-12)[:, None]
    return _Leads(z, int(is_tested_and_filled.sum()), float(shares[is_tested].max(initial=-1)))


class Book(NamedTuple):
    """The loans in each grade at one observation, and their squared weights."""

    period: str
    loans: np.ndarray
    squares: np.ndarray

    @property
    def herfindahl(self) -> float:
        return ecb.herfindahl(ecb.variation(self.loans), len(self.loans))

    @property
    def unbiased(self) -> tuple[float, float]:
        """The index without the part that sampling adds to it, and its variance."""
        total = self.loans.sum()
        shares = self.loans / total
        own_pairs = self.squares / total**2
        same_grade = max((shares @ shares - own_pairs.sum()) / max(1 - own_pairs.sum(), 1e-12), 1e-12)
        variance = 4 * own_pairs @ (shares - shares @ shares) ** 2 + 2 * own_pairs @ own_pairs
        scale = np.log(len(shares))
        return float(1 + np.log(same_grade) / scale), float(variance / (same_grade * scale) ** 2)


def judge_concentration(books: list[Book], subject: str, settings: Migration) -> Iterator[Verdict]:
    """Has the Herfindahl index risen? The ECB's test counts grades and not loans, so it seldom can tell."""
    if settings.initial_herfindahl is None:
        first, *books = books
        initial, variance = first.unbiased
        since = f"{w.fixed(first.herfindahl)} in {first.period}"
    else:
        initial = settings.initial_herfindahl
        variance = 0.0
        since = f"{w.fixed(initial)} at development"
    estimates = [normal_test(book.unbiased[0] - initial, book.unbiased[1] + variance) for book in books]
    matters = settings.herfindahl_matters
    for book, judged in zip(books, judge(estimates, matters), strict=True):
        answer = unless_trifling(judged.answer, judged.high, matters)
        facts = f"{w.fixed(book.herfindahl)} in {book.period}, against {since}"
        text = {
            "yes": f"The book has crowded into fewer grades: the Herfindahl index is {facts}.",
            "no": f"The Herfindahl index is {facts}. A rise of {matters:g} is ruled out.",
            "undecided": f"The Herfindahl index is {facts}. The data cannot tell whether it has risen.",
        }[answer]
        yield Verdict("grades_concentrated", subject, book.period, answer, judged.p_value, text)
