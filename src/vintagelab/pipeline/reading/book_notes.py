"""What labelling found across a monthly source's vintages, as notes for the report."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import Any

from vintagelab.notes import Note, warning
from vintagelab.sources.calendar import listed, span_text
from vintagelab.sources.tally import Tally
from vintagelab.study.outcome import Outcome

_STRAY_SHARE = 0.01
"""A few loans sit in the file of a neighbouring quarter, so a missing quarter may not be quite empty."""
_MANY_LOANS = 200
_MANY_SURVIVORS = 0.1
_FANNIE_ADVICE = (
    "Fannie Mae's files are cut by the quarter in which it bought each loan, so for a whole vintage, "
    "download the files of its own year and the first half of the next."
)


def book_notes(vintages: list[dict[str, Any]], source: str, rule: Outcome) -> list[Note]:
    """`vintages` are the records of the labelling jobs, and `source` is `data.format`."""
    counts: Counter[str] = Counter()
    for vintage in vintages:
        counts.update(vintage["counts"])
    tally = Tally.of(count for vintage in vintages for count in vintage["tally"])
    return [
        *_missing_quarters(vintages, source),
        *_forbearance(counts, rule),
        *_selection(counts),
        *_fannie_advice(counts, source),
        *tally.notes(),
    ]


def _forbearance(counts: Counter[str], rule: Outcome) -> Iterator[Note]:
    late = f"{rule.days_past_due} days late under forbearance or a disaster flag"
    if counts["forborne"]:
        text = f"{_loans(counts['forborne'])} {late} inside a window, which is not counted as default."
        if counts["forborne_to_the_end"]:
            undecided = _loans(counts["forborne_to_the_end"])
            text += f" {undecided} still on the plan when last seen, and may yet default."
        yield warning("forbearance", f'{text} Set outcome.forbearance = "count" to count such arrears.')
    if counts["forborne_defaults"]:
        text = (
            f"{_loans(counts['forborne_defaults'])} {late}, and then defaulted: by being as late after the "
            "plan, or by a credit exit. No fit sees such a default before that was known."
        )
        yield Note("forbearance", text)


def _selection(counts: Counter[str]) -> Iterator[Note]:
    if counts["survivors"]:
        text = (
            f"{_loans(counts['survivors'])} first seen after the event could have happened. Only the "
            "survivors among such loans are ever seen, so they have no label."
        )
        yield Note("late entry", text)
    if counts["unknown_to_the_end"] > _STRAY_SHARE * counts["loans"]:
        text = (
            f"{counts['unknown_to_the_end']:,} loans have no label because their arrears are unknown. If "
            "they were up to date, rates are too high: write 0 for their arrears."
        )
        yield warning("unknown arrears", text)
    if counts["loans"] >= _MANY_LOANS and counts["closed"] == counts["loans"]:
        text = (
            "The sample seems to hold resolved loans only: every loan has left the book. If open loans "
            "were filtered out, rates and AUCs are biased."
        )
        yield warning("resolved only", text)


def _fannie_advice(counts: Counter[str], source: str) -> Iterator[Note]:
    if source == "fannie":
        has_many_survivors = counts["survivors"] > _MANY_SURVIVORS * counts["loans"]
        yield Note("late entry", _FANNIE_ADVICE, "warning" if has_many_survivors else "note")


def _missing_quarters(vintages: list[dict[str, Any]], source: str) -> Iterator[Note]:
    if source not in ("freddie", "fannie"):
        return
    loans: Counter[int] = Counter()
    for vintage in vintages:
        loans.update(dict(vintage["quarters"]["first_seen" if source == "fannie" else "originated"]))
    enough = _STRAY_SHARE * median(loans.values() or [0])
    present = sorted(quarter for quarter, count in loans.items() if count >= enough)
    gaps = [
        span_text(_quarter_name(before + 1), _quarter_name(after - 1))
        for before, after in pairwise(present)
        if after - before > 1
    ]
    if gaps:
        text = (
            f"The files have no loans with a history for {listed(gaps)}, though they have some before and "
            "after. Unless you meant to leave them out, download the missing files."
        )
        yield warning("missing files", text)


def _quarter_name(quarter: int) -> str:
    return f"{quarter // 4}Q{quarter % 4 + 1}"


def _loans(count: int) -> str:
    return "1 loan was" if count == 1 else f"{count:,} loans were"
