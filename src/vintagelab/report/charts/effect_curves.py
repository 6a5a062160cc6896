"""A small panel for each feature, with a line for each fit."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9
from matplotlib import colormaps
from matplotlib.colors import to_hex
from mizani.breaks import breaks_extended

from vintagelab.report.chart_style import RULE, axis, facets_of, theme
from vintagelab.report.wording import MINUS


def _short(values: Sequence[Any]) -> list[str]:
    """Large numbers in thousands or millions, to fit a narrow panel."""
    largest = max(map(abs, values), default=0)
    unit = next((unit for unit in (1e9, 1e6, 1e3) if largest >= 5 * unit), 1)
    suffix = {1e9: "bn", 1e6: "m", 1e3: "k", 1: ""}[unit]
    return [f"{value / unit:z.6g}{suffix if value else ''}".replace("-", MINUS) for value in values]


def fit_colours(data: pd.DataFrame, legend: str) -> tuple[pd.DataFrame, list[Any], float]:
    """The data with `fit` as labels in order, a scale that darkens along them, and its legend's height."""
    fits = sorted(data["fit"].unique())
    shades = colormaps["viridis"](np.linspace(0, 0.8, len(fits))[::-1])
    rows = math.ceil(len(fits) / 10)
    guide: Any = p9.guide_legend(nrow=rows) if len(fits) > 1 else False
    labels = [f"{legend} {fit:.0f}" if at == 0 else f"{fit:.0f}" for at, fit in enumerate(fits)]
    scale = p9.scale_color_manual(list(map(to_hex, shades)), labels=labels)
    return data.assign(fit=pd.Categorical(data["fit"], fits)), [scale, p9.guides(color=guide)], 0.25 * rows


def draw(data: pd.DataFrame, legend: str) -> p9.ggplot:
    """Lines of `y` against `x`, shaded from the first `fit` to the last. Panels share the scale of `y`."""
    facets, rows = facets_of(data, 4, "free_x")
    data, colours, legend_height = fit_colours(data, legend)
    points = data.groupby(["panel", "fit"], observed=True)["x"].transform("size")
    lines = data[points > 1]
    few = data[points <= 6]
    plot = p9.ggplot(data, p9.aes("x", "y", color="fit"))
    plot += p9.geom_hline(yintercept=0, color=RULE, linetype="dashed", size=0.4)
    if len(lines):
        plot += p9.geom_line(data=lines, size=0.6)
    if len(few):
        plot += p9.geom_point(data=few, size=1.2, stroke=0)
    plot += [
        *colours,
        p9.scale_x_continuous(
            breaks=lambda limits: list(breaks_extended(4)(limits)), minor_breaks=[], labels=_short
        ),
        axis("y", "plain"),
        p9.labs(x="", y="Log-odds"),
    ]
    style = theme(
        0.6 + 1.45 * rows + legend_height,
        panel_spacing_x=0.025,
        panel_spacing_y=0.06 / rows,
        axis_text=p9.element_text(size=7.5),
    )
    return plot + facets + style
