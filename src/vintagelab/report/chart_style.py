"""The look that every chart shares: theme, axes, facets and legends."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import plotnine as p9

from vintagelab.report import wording

WIDTH = 8.0
INK = "#22272e"
FAINT = "#e6e8eb"
RULE = "#6b7480"
RAMPS = {
    "blues": ["#f7fbff", "#9ecae1", "#4a90cc"],
    "heat": ["#ffffff", "#fdd49e", "#e0603a"],
    "signed": ["#3f86c0", "#ffffff", "#e0603a"],
}
_LOG_STEPS = [(2.6, (1,)), (1.3, (1, 3)), (0.7, (1, 2, 5)), (-math.inf, (1, 1.5, 2, 3, 5, 7))]
"""The ticks in each decade of an axis that spans more than so many decades."""
_PERIODS_A_YEAR = {"Q": 4, "-": 12}
_SPELLINGS: dict[str, Callable[[float], str]] = {
    "plain": wording.shortest,
    "percent": lambda value: f"{100 * value:z.4g}%".replace("-", wording.MINUS),
    "year": lambda value: f"{value:.0f}",
    "quarter": lambda value: f"{value // 1:.0f}Q{value % 1 * 4 + 1:.0f}",
}


def _labels(spelling: str) -> Callable[[Sequence[float]], list[str]]:
    return lambda values: [_SPELLINGS[spelling](value) for value in values]


def _whole_breaks(limits: tuple[float, float]) -> list[int]:
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, 1000) if (limits[1] - limits[0]) / step <= 12)
    return list(range(math.ceil(limits[0] / step) * step, math.floor(limits[1]) + 1, step))


def _log_breaks(limits: tuple[float, float]) -> list[float]:
    decades = math.log10(limits[1] / limits[0])
    steps = next(steps for least, steps in _LOG_STEPS if decades > least)
    breaks = [
        step * 10.0**power
        for power in range(-12, 12)
        for step in steps
        if limits[0] <= step * 10.0**power <= limits[1]
    ]
    return breaks or [float(f"{math.sqrt(limits[0] * limits[1]):.3g}")]


def _quarter_breaks(limits: tuple[float, float]) -> list[float]:
    return [quarter / 4 for quarter in range(math.ceil(4 * limits[0]), math.floor(4 * limits[1]) + 1)]


_BREAKS = {"year": _whole_breaks, "quarter": _quarter_breaks}


def theme(height: float, **overrides: Any) -> p9.theme:
    return p9.theme_minimal(base_size=10, base_family="DejaVu Sans") + p9.theme(
        **{
            "figure_size": (WIDTH, height),
            "text": p9.element_text(color=INK),
            "plot_background": p9.element_rect(fill="white", color="white"),
            "panel_grid_major": p9.element_line(color=FAINT, size=0.5),
            "panel_grid_minor": p9.element_blank(),
            "axis_ticks": p9.element_blank(),
            "panel_spacing_y": 0.025,
            "strip_text": p9.element_text(weight="bold", size=8),
            "legend_position": "bottom",
            "legend_title": p9.element_blank(),
            "legend_text": p9.element_text(size=8.5),
        }
        | overrides
    )


def facets_of(data: pd.DataFrame, columns: int, scales: Any = "fixed") -> tuple[Any, int]:
    """The facets, and how many rows of them there are."""
    count = data["panel"].nunique() if "panel" in data else 1
    if count == 1 and not ("panel" in data and data["panel"].iloc[0]):
        return None, 1
    return p9.facet_wrap("panel", ncol=min(columns, count), scales=scales), math.ceil(count / columns)


def legend_of(data: pd.DataFrame, colours: dict[str, str]) -> tuple[list[Any], float]:
    """Colour scales with a legend that fits the width, and the height that it takes."""
    names = list(data["series"].cat.categories)
    rows = math.ceil(len(names) / max(1, 100 // (max(map(len, names)) + 6)))
    guide: Any = p9.guide_legend(nrow=rows, override_aes={"alpha": 1}) if len(names) > 1 else False
    return [
        p9.scale_color_manual(colours),
        p9.scale_fill_manual(colours),
        p9.guides(color=guide, fill=False),
    ], 0.24 * rows


def axis(name: str, scale: str) -> Any:
    """Minor ticks are never shown, and would be slow to make."""
    if scale.startswith("log"):
        return getattr(p9, f"scale_{name}_log10")(
            breaks=_log_breaks, minor_breaks=[], labels=_labels(scale.removeprefix("log").strip() or "plain")
        )
    breaks = {"breaks": _BREAKS[scale]} if scale in _BREAKS else {}
    return getattr(p9, f"scale_{name}_continuous")(labels=_labels(scale), minor_breaks=[], **breaks)


def period_axis(names: list[str], across: int) -> Any:
    """Periods in order, with only as many labels as fit. `across` counts the tiles in a row of panels."""
    names = sorted(names, key=lambda name: (len(name), name))
    step = math.ceil(across * (len(names[-1]) + 2) / 70)
    year = next((count for mark, count in _PERIODS_A_YEAR.items() if mark in names[0]), 1)
    return p9.scale_x_discrete(
        limits=names, breaks=names[:: math.ceil(step / year) * year if step > 2 else step]
    )
