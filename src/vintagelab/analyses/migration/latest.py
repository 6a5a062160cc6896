"""Did more loans move for the worse in the latest period than the same mix of grades did before?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vintagelab.analyses.migration.judging import unless_trifling
from vintagelab.analyses.migration.matrix import Matrix
from vintagelab.report import wording as w
from vintagelab.stats.excess import Excess, judge_excesses, unrest_of
from vintagelab.stats.incidence_curve import ratio_or_zero
from vintagelab.verdicts import Verdict

_FEWEST_EARLIER = 3
_MOST_EARLIER = 12


class Group(NamedTuple):
    """Starting grades that are judged together."""

    subject: str
    rows: slice
    moved: str
    """To follow "5% of"."""


def groups_of(column: str | None, states: list[str]) -> list[Group]:
    """The few loans that are deep in arrears nearly all roll on, and would hide a rise among the current."""
    if column:
        return [Group(column, slice(None), "loans were downgraded or defaulted")]
    first_behind = int("0" in states)
    return [
        Group("current", slice(first_behind), "current loans fell behind or defaulted"),
        Group("in arrears", slice(first_behind, None), "loans in arrears fell further behind or defaulted"),
    ]


def judge_latest(
    matrices: list[Matrix], groups: list[Group], months: int, matters: float
) -> Iterator[Verdict]:
    """`matrices` are in time order, and their spans do not overlap."""
    recent = matrices[-_MOST_EARLIER - 1 :]
    period = recent[-1].period
    parts = {group.subject: [matrix.only(group.rows) for matrix in recent] for group in groups}
    tested = {subject: excess for subject, part in parts.items() if (excess := _excess(part[-1], part[:-1]))}
    judgements = dict(zip(tested, judge_excesses(list(tested.values()), matters), strict=True))
    for subject, _, moved in groups:
        latest = parts[subject][-1]
        if not (loans := latest.starting.sum()):
            continue
        facts = (
            f"From {period}, {w.percent(latest.worse.sum() / loans)} of {moved} in "
            f"{w.plural(months, 'month')}"
        )
        if not (judged := judgements.get(subject)):
            text = f"{facts}. There is too little before it to say what is usual."
            yield Verdict("migration_worsened", subject, period, "undecided", None, text)
            continue
        answer = unless_trifling(judged.answer, judged.high, matters)
        facts += (
            f", against {w.percent(tested[subject].expected / loans)} for the same mix in {len(recent) - 1} "
            "earlier periods"
        )
        text = {
            "yes": f"{facts}. That is more than the usual step between periods ({w.p_is(judged.p_value)}).",
            "no": f"{facts}. A rate {matters:g} times the usual is ruled out.",
            "undecided": f"{facts}. The data cannot tell whether the rate has risen.",
        }[answer]
        yield Verdict("migration_worsened", subject, period, answer, judged.p_value, text)


def _excess(latest: Matrix, earlier: list[Matrix]) -> Excess | None:
    if len(earlier) < _FEWEST_EARLIER:
        return None
    starting = np.sum([matrix.starting for matrix in earlier], axis=0)
    usual = ratio_or_zero(np.sum([matrix.worse for matrix in earlier], axis=0), starting)
    if not (expected := float(latest.starting @ usual)):
        return None
    scale = latest.weight_of_a_move
    earlier_squares = np.sum([matrix.worse_squares for matrix in earlier], axis=0)
    of_usual = ratio_or_zero(latest.starting, starting) ** 2 @ earlier_squares
    of_thinning = max((latest.squares.sum(axis=1) - scale * latest.starting) @ usual**2, 0.0)
    unrest = unrest_of(
        np.array([matrix.worse.sum() for matrix in earlier]),
        np.array([matrix.starting @ usual for matrix in earlier]),
        np.array([matrix.weight_of_a_move for matrix in earlier]),
    )
    return Excess(
        observed=float(latest.worse[starting > 0].sum()),
        expected=expected,
        scale=scale,
        error=(of_usual + of_thinning) / expected**2,
        unrest=unrest,
        grain=scale * latest.starting.sum() / starting.sum(),
    )
