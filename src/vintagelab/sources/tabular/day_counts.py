"""Dates written as a count of days, which Excel, SAS and R each start from a different day."""

from datetime import date, timedelta

from vintagelab.months import month_index

DAY_ZERO = {
    "excel": date(1899, 12, 30),
    "sas": date(1960, 1, 1),
    "stata": date(1960, 1, 1),
    "r": date(1970, 1, 1),
}
_LATEST = month_index(2045, 12)
_LONGEST_LOAN_MONTHS = 40 * 12
_FRESH_MONTHS = 24


def day_of(count: int, program: str) -> date:
    return DAY_ZERO[program] + timedelta(count)


def possible_programs(counts: list[int], until: int | None) -> list[str]:
    """The programs whose reading of the counts could be true of data that ends in the month `until`."""
    first = {program: _month(min(counts), program) for program in ("excel", "sas", "r")}
    last = {program: _month(max(counts), program) for program in first}
    if until is None:
        return [program for program in first if last[program] <= _LATEST]
    possible = [
        program for program in first if first[program] <= until <= last[program] + _LONGEST_LOAN_MONTHS
    ]
    return [program for program in possible if 0 <= until - last[program] <= _FRESH_MONTHS] or possible


def _month(count: int, program: str) -> int:
    day = day_of(count, program)
    return month_index(day.year, day.month)
