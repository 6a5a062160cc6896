"""The report's kinds of chart. Each takes a frame with fixed column names, and returns a plotnine figure.

`x` and `y` are positions, `series` takes the colours, `panel` makes facets,
and `low` and `high` are an interval.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import FAINT, INK, RULE, axis, facets_of, legend_of, period_axis, theme

_RAMPS = {
    "blues": ["#f7fbff", "#9ecae1", "#4a90cc"],
    "heat": ["#ffffff", "#fdd49e", "#e0603a"],
    "signed": ["#3f86c0", "#ffffff", "#e0603a"],
}


def _with_holes(data: pd.DataFrame) -> pd.DataFrame:
    """An empty row after each period that the next does not follow, so that no line crosses a missing one."""
    times = np.unique(data["x"])
    steps = np.diff(times)
    last = data[data["x"].isin(times[:-1][steps > 1.5 * steps.min(initial=np.inf)])]
    holes = last.assign(x=last["x"] + 1e-3, **dict.fromkeys({"y", "low", "high"} & set(data), np.nan))
    return pd.concat([data, holes]).sort_values("x", kind="stable", ignore_index=True)


def lines(
    data: pd.DataFrame,
    colours: dict[str, str],
    x_label: str,
    y_label: str,
    x_scale: str = "year",
    y_scale: str = "plain",
    joined: bool = True,
    rule: float | None = None,
    diagonal: bool = False,
    columns: int = 1,
    scales: Any = "fixed",
    height: float = 3.4,
) -> p9.ggplot:
    """A line, or only points, for each series. A missing `y` breaks the line."""
    (facets, rows), (legend, legend_height) = facets_of(data, columns, scales), legend_of(data, colours)
    data = _with_holes(data) if joined and x_scale == "year" else data
    if x_scale == "year" and np.ptp(data["x"]) < 2 and (data["x"] % 1 > 0.01).any():
        x_scale = "quarter"
    plot = p9.ggplot(data, p9.aes("x", "y", color="series"))
    if rule is not None:
        plot += p9.geom_hline(yintercept=rule, color=RULE, linetype="dashed", size=0.4)
    if not joined:
        plot += p9.expand_limits(x=[0])
    if diagonal:
        plot += p9.geom_abline(color=RULE, linetype="dashed", size=0.4)
    if "low" in data and data["low"].notna().any():
        # Each unbroken run of intervals is a band of its own, so that none is drawn where there is none.
        runs = data.assign(
            run=data["series"].astype(str) + data["low"].isna().groupby(data["series"]).cumsum().astype(str)
        )
        band = p9.aes(ymin="low", ymax="high", fill="series", group="run")
        plot += p9.geom_ribbon(
            band, runs.dropna(subset="low"), color="none", alpha=0.3 / (1 + data["series"].nunique() / 2)
        )
    if joined and data["x"].nunique() > 1:
        plot += p9.geom_line(size=0.7, na_rm=True)
    if not joined or data["x"].nunique() <= 30 or data["y"].isna().any():
        plot += p9.geom_point(size=1.3, stroke=0.3, alpha=1 if joined else 0.7, na_rm=True)
    size = height + (rows - 1) * 0.7 * height + legend_height
    return (
        plot
        + legend
        + [axis("x", x_scale), axis("y", y_scale), p9.labs(x=x_label, y=y_label, color="Model")]
        + facets
        + theme(size)
    )


def intervals(
    data: pd.DataFrame,
    colours: dict[str, str],
    x_label: str,
    rule: float | None = 0,
    columns: int = 3,
    x_scale: str = "plain",
) -> p9.ggplot:
    """A point and whisker for each category in `y`."""
    facets, rows = facets_of(data, columns)
    plot = p9.ggplot(data, p9.aes("x", "y", color="series"))
    if rule is not None:
        plot += p9.geom_vline(xintercept=rule, color=RULE, linetype="dashed", size=0.4)
    if data["low"].notna().any():
        plot += p9.geom_segment(p9.aes(x="low", xend="high", yend="y"), data.dropna(subset="low"), size=0.9)
    plot += [
        p9.geom_point(size=2.2, na_rm=True),
        p9.scale_color_manual(colours),
        p9.labs(x=x_label, y=""),
        axis("x", x_scale),
    ]
    plot += p9.scale_y_discrete(limits=list(data["y"].cat.categories)[::-1])
    return (
        plot
        + facets
        + theme(
            0.7 + rows * (0.35 + 0.24 * data["y"].nunique()), legend_position="none", panel_spacing_x=0.03
        )
    )


def bars(
    data: pd.DataFrame,
    x_label: str,
    colours: dict[str, str] | None = None,
    shades: Sequence[str] = (),
    x_scale: str = "plain",
) -> p9.ggplot:
    """Horizontal bars for each category in `y`, stacked by series.

    Series take `colours`, or `shades` orders them.
    """
    data = data.assign(series=data["series"].cat.reorder_categories(shades)) if shades else data
    facets, rows = facets_of(data, 3)
    plot = p9.ggplot(data, p9.aes("y", "x", fill="series")) + p9.geom_col(
        position=p9.position_stack(reverse=True), width=0.7
    )
    plot += p9.scale_fill_manual(colours) if colours else p9.scale_fill_cmap_d("viridis")
    plot += [
        p9.coord_flip(),
        p9.scale_x_discrete(limits=list(data["y"].cat.categories)[::-1]),
        axis("y", x_scale),
        p9.labs(x="", y=x_label),
    ]
    legend_rows = 0 if colours else math.ceil(data["series"].nunique() / 6)
    plot += p9.guides(fill=p9.guide_legend(nrow=legend_rows) if legend_rows else False)
    return (
        plot
        + facets
        + theme(0.7 + 0.35 * legend_rows + rows * (0.35 + 0.24 * data["y"].nunique()), panel_spacing_x=0.03)
    )


def lights(data: pd.DataFrame, colours: dict[str, str]) -> p9.ggplot:
    """A mark for each test. Its shape repeats its colour, for readers who cannot tell red from green."""
    (facets, rows), xs, ys = (
        facets_of(data, 1),
        list(data["x"].cat.categories),
        list(data["y"].cat.categories),
    )
    plot = p9.ggplot(data, p9.aes("x", "y", color="series", shape="series")) + p9.geom_point(
        size=min(3.5, 130 / len(xs)), stroke=0
    )
    plot += [
        p9.scale_color_manual(colours),
        p9.scale_shape_manual({"green": "o", "amber": "^", "red": "s"}),
        p9.labs(x="", y=""),
    ]
    plot += [period_axis(xs, len(xs)), p9.scale_y_discrete(limits=ys[::-1])]
    return plot + facets + theme(0.9 + rows * (0.3 + 0.17 * len(ys)), panel_grid_major=p9.element_blank())


def heat_map(
    data: pd.DataFrame,
    ramp: str,
    legend: str,
    limits: tuple[float, float] | None = None,
    x_label: str = "",
    y_label: str = "",
    every_x: bool = False,
    reverse: bool = False,
    columns: int = 1,
) -> p9.ggplot:
    """Tiles of `value`, with their `label` where there is room.

    A value past the limits takes the end colour.
    """
    facets, rows = facets_of(data, columns)
    xs, ys = list(data["x"].cat.categories), list(data["y"].cat.categories)
    across, longest = (
        len(xs) * (min(columns, data["panel"].nunique()) if "panel" in data else 1),
        max(map(len, xs)),
    )
    plot = p9.ggplot(
        data.assign(value=data["value"].clip(*limits or ())), p9.aes("x", "y", fill="value")
    ) + p9.geom_tile(color="white", size=0.3)
    if "label" in data and across * (data["label"].str.len().max() + 1) <= 85 and len(data) <= 400:
        plot += p9.geom_text(p9.aes(label="label"), size=7, color=INK)
    plot += p9.scale_fill_gradientn(
        _RAMPS[ramp][:: -1 if reverse else 1], limits=limits, name=legend, na_value=FAINT
    )
    plot += [
        p9.scale_x_discrete(limits=xs) if every_x else period_axis(xs, across),
        p9.scale_y_discrete(limits=ys[::-1]),
        p9.labs(x=x_label, y=y_label),
    ]
    is_turned = every_x and across * (longest + 2) > 75
    style = {
        "legend_position": "right",
        "legend_title": p9.element_text(size=8),
        "legend_key_height": 55,
        "legend_key_width": 9,
    }
    style |= {
        "panel_grid_major": p9.element_blank(),
        "axis_text_x": p9.element_text(rotation=90 if is_turned else 0),
    }
    return (
        plot
        + facets
        + theme(max(2.0, 0.6 + 0.07 * longest * is_turned + rows * (0.3 + 0.21 * len(ys))), **style)
    )


def critical_difference(data: pd.DataFrame, colours: dict[str, str], difference: float) -> p9.ggplot:
    """Models at their mean ranks `x`, best first.

    A bar joins each largest group within the critical difference.
    """
    ranks, count = data["x"].to_list(), len(data)
    reach = [max(at for at, other in enumerate(ranks) if other - rank <= difference) for rank in ranks]
    groups = [(at, end) for at, end in enumerate(reach) if end > at and (at == 0 or end > reach[at - 1])]
    joins = pd.DataFrame(
        [(ranks[a] - 0.02, ranks[b] + 0.02, -0.7 * row) for row, (a, b) in enumerate(groups)],
        columns=["x", "end", "row"],
    )
    floor = -0.7 * len(groups)
    data = data.assign(row=range(count, 0, -1), floor=floor)
    plot = (
        p9.ggplot(data, p9.aes("x", "row", color="series"))
        + p9.geom_segment(p9.aes(xend="x", yend="floor"), size=0.4)
        + p9.geom_point(size=2.6)
    )
    if groups:
        plot += p9.geom_segment(
            p9.aes("x", "row", xend="end", yend="row"), joins, inherit_aes=False, size=2, color=INK
        )
    plot += p9.scale_y_continuous(breaks=list(data["row"]), labels=list(data["series"].astype(str)))
    plot += [
        p9.scale_x_continuous(breaks=list(range(1, count + 1)), limits=(0.9, count + 0.1)),
        p9.scale_color_manual(colours),
    ]
    return (
        plot
        + p9.labs(x="Mean rank (1 is best)", y="")
        + theme(0.9 + 0.24 * (count - floor), legend_position="none")
    )


def tree(data: pd.DataFrame) -> p9.ggplot:
    """Boxes at `x, y`, shaded by `value`, each joined to its parent."""
    edges = data.dropna(subset="parent_y")
    plot = p9.ggplot(data, p9.aes("x", "y"))
    if len(edges):
        plot += p9.geom_segment(
            p9.aes(x="x - 0.55", xend="x - 0.55", yend="parent_y"), edges, color=RULE, size=0.4
        )
        plot += p9.geom_segment(p9.aes(x="x - 0.55", xend="x", yend="y"), edges, color=RULE, size=0.4)
        plot += p9.geom_segment(
            p9.aes(x="x - 1", xend="x - 0.55", y="parent_y", yend="parent_y"), edges, color=RULE, size=0.4
        )
    plot += [
        p9.geom_tile(p9.aes(fill="value"), width=0.84, height=0.88, color=RULE, size=0.3),
        p9.geom_text(p9.aes(label="label"), size=6.8, lineheight=1.25),
    ]
    plot += [
        p9.scale_fill_gradientn(_RAMPS["heat"]),
        p9.scale_x_continuous(expand=(0, 0.03)),
        p9.scale_y_continuous(expand=(0, 0.1)),
    ]
    blank = dict.fromkeys(["axis_text", "axis_title", "panel_grid_major"], p9.element_blank())
    return plot + theme(0.3 + 0.56 * (data["y"].max() - data["y"].min() + 1), legend_position="none", **blank)


def timeline(data: pd.DataFrame, colours: dict[str, str]) -> p9.ggplot:
    """A bar from `low` to `high` for each series in each row `y`."""
    plot = p9.ggplot(data, p9.aes("low", "y", xend="high", yend="y", color="series")) + p9.geom_segment(
        size=4.5
    )
    plot += [
        p9.scale_color_manual(colours),
        p9.scale_y_discrete(limits=list(data["y"].cat.categories)[::-1]),
        axis("x", "year"),
    ]
    return plot + p9.labs(x="", y="Vintage") + theme(1.1 + 0.22 * data["y"].nunique())
