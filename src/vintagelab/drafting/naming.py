"""What a column's name suggests."""

import re
from collections.abc import Iterable

BAD = r"charged? ?off|chg ?off|writ(e|ten) ?off|default|\bbad\b|\bloss|repossess|foreclos|short sale"
BEFORE_THE_LOAN = r"\b(prior|previous|prev|past(?! due)|other|existing|bureau|scheduled|at (orig|appl)\w*)\b"


def words(name: str) -> str:
    """`LoanNr_Check` as `loan nr check`."""
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).strip().lower()


def suggests(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, words(name)))


def first_named(names: Iterable[str], *patterns: str) -> str | None:
    """The first name that fits the first pattern that any fits."""
    names = list(names)
    return next((name for pattern in patterns for name in names if suggests(name, pattern)), None)
