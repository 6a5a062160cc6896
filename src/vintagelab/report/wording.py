"""Numbers and lists, rounded and joined for people."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from vintagelab.metrics import Metric

ANSWERS = {"yes": "yes", "no": "no", "undecided": "cannot tell"}
MINUS = "\N{MINUS SIGN}"


def fixed(value: float, places: int = 3) -> str:
    return f"{value:z,.{places}f}".replace("-", MINUS) if math.isfinite(value) else "\N{INFINITY}"


def shortest(value: float) -> str:
    """With no more digits than it has, for an axis."""
    return f"{value:z,.10g}".replace("-", MINUS)


def two(value: float) -> str:
    return fixed(value, 2)


def signed(value: float) -> str:
    return ("+" if round(value, 3) > 0 else "") + fixed(value)


def count(value: float) -> str:
    return fixed(value, 0)


def significant(value: float) -> str:
    """Three significant figures."""
    if not value or not math.isfinite(value):
        return count(value)
    places = 2 - math.floor(math.log10(abs(value)))
    return (
        fixed(round(value, places), max(places, 0)) if -9 < places < 8 else f"{value:.2e}".replace("-", MINUS)
    )


def percent(value: float) -> str:
    return fixed(100 * value, 2 if 0 < abs(value) < 0.01 else 1) + "%"


def whole_percent(value: float) -> str:
    return fixed(100 * value, 0) + "%"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else fixed(value)


def p_is(value: float) -> str:
    return f"p {p_value(value)}" if value < 0.001 else f"p = {p_value(value)}"


def span(low: float, high: float) -> str:
    return f"{fixed(low)} to {fixed(high)}"


def with_span(value: float, low: float | None, high: float | None) -> str:
    return signed(value) + ("" if low is None or high is None else f" ({span(low, high)})")


def interval(low: float | None, high: float | None) -> str:
    """A clause to follow a figure in a sentence."""
    return "" if low is None or high is None else f" (95% interval {span(low, high)})"


def listing(names: Iterable[object], last: str = "and", most: int = 12) -> str:
    words = [str(name) for name in names]
    words = words if len(words) <= most else [*words[: most - 1], f"{len(words) - most + 1} others"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def distinct(names: Iterable[Any]) -> str:
    """Each name once, in order."""
    return listing(sorted(set(names)))


def sentence(text: str) -> str:
    """With a capital at the start, where a model's name may stand."""
    return text[:1].upper() + text[1:]


def of_metric(metric: Metric) -> Callable[[float], str]:
    """A loss at a low event rate is too small for three decimals."""
    return significant if metric.is_loss else fixed
