"""Who is ahead, and when: the level of a metric above, and a row of bars for each model below."""

from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9
from mizani.breaks import breaks_extended

from vintagelab.report import wording
from vintagelab.report.chart_style import INK, RULE, axis, theme
from vintagelab.report.charts.lines import bands, time_scale, with_holes

_FIRST_ROW = -1000
"""Rows lie far below any metric, so that one scale can tell the two panels apart."""
_SHARE_OF_ROW = 0.95
_LEVEL_INCHES = 1.45
_ROW_INCHES = 0.42
_MOST_ROWS_INCHES = 3.3
_BELOW = "Against the average"


def draw(
    data: pd.DataFrame, colours: dict[str, str], x_label: str, metric: str, direction: int = 1
) -> p9.ggplot:
    """`y` is the metric, with its interval from `low` to `high`. Lower is better where `direction` is -1."""
    panels = pd.CategoricalDtype([metric, _BELOW])
    bars = _bars(data, direction)
    order = list(bars.groupby("series", observed=True)["lead"].mean().sort_values(ascending=False).index)
    reach = bars["lead"].abs().max()
    bars["y"] = [_FIRST_ROW - order.index(model) for model in bars["series"]]
    bars["end"] = bars["y"] + bars["lead"] * _SHARE_OF_ROW / (np.ptp(bars["lead"]) or 1)
    levels = with_holes(data)
    for part, panel in ((levels, metric), (bars, _BELOW)):
        part["panel"] = pd.Series(panel, part.index, panels)
    heights = [_LEVEL_INCHES, max(1.3, min(_ROW_INCHES * len(order), _MOST_ROWS_INCHES))]
    key = f"The longest bar is {wording.significant(reach)}. A dot marks the best each time."
    return (
        p9.ggplot(levels, p9.aes("x", "y"))
        + _level_layers(levels, order[0])
        + _bar_layers(bars)
        + [p9.scale_color_manual(colours), p9.scale_fill_manual(colours), _shared_scale(order)]
        + [axis("x", time_scale(data)), p9.labs(x=x_label, y="", caption=key)]
        + p9.facet_grid("panel", scales="free_y", space={"x": [1], "y": heights})
        + theme(0.7 + sum(heights), legend_position="none", plot_caption=p9.element_text(size=8))
    )


def _bars(data: pd.DataFrame, direction: int) -> pd.DataFrame:
    """Only tests that every model took, since the average of a few is not that of all."""
    scored = data.dropna(subset="y")
    taken = scored.groupby("x")["y"].transform("size")
    bars = scored[taken == taken.max()].copy()
    bars["lead"] = direction * (bars["y"] - bars.groupby("x")["y"].transform("mean"))
    bars["is_best"] = (bars["lead"] == bars.groupby("x")["lead"].transform("max")) & (bars["lead"] > 0)
    steps = np.diff(np.unique(data["x"]))
    half = 0.4 * (steps.min() if len(steps) else 1)
    return bars.assign(left=bars["x"] - half, right=bars["x"] + half)


def _level_layers(levels: pd.DataFrame, leader: str) -> list[Any]:
    own = levels[levels["series"] == leader]
    colour = p9.aes(color="series")
    if levels["x"].nunique() == 1:
        return [p9.geom_point(colour, size=2, na_rm=True)]
    is_short = levels["x"].nunique() <= 12 or levels["y"].isna().any()
    return [
        *bands(own, alpha=0.18),
        p9.geom_line(colour, levels[levels["series"] != leader], size=0.35, na_rm=True),
        p9.geom_line(colour, own, size=1, na_rm=True),
        *[p9.geom_point(p9.aes(color="series", group=1), size=1, stroke=0, na_rm=True)] * bool(is_short),
    ]


def _bar_layers(bars: pd.DataFrame) -> list[Any]:
    rows = bars.drop_duplicates("y")
    bar = p9.aes(xmin="left", xmax="right", ymin="y", ymax="end", fill="series", group=1)
    best = bars[bars["is_best"]]
    dots = p9.geom_point(p9.aes(y="end"), best, color=INK, size=min(1.8, 90 / bars["x"].nunique()), stroke=0)
    return [
        p9.geom_rect(bar, bars),
        p9.geom_hline(p9.aes(yintercept="y"), rows, color=RULE, size=0.25),
        *[dots] * bool(len(best)),
    ]


def _shared_scale(order: list[str]) -> Any:
    names = {_FIRST_ROW - place: model for place, model in enumerate(order)}

    def breaks(limits: tuple[float, float]) -> Any:
        return list(names) if limits[1] < _FIRST_ROW / 2 else breaks_extended(5)(limits)

    def labels(values: Any) -> list[str]:
        return [names.get(value) or wording.shortest(value) for value in values]

    return p9.scale_y_continuous(breaks=breaks, minor_breaks=[], labels=labels)
