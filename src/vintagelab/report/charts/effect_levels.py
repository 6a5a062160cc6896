"""A small panel for each category, with a dot for each level and fit."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import RULE, axis, facets_of, theme
from vintagelab.report.charts.effect_curves import fit_colours

_LONGEST_LABEL = 20


def _shortened(levels: Sequence[Any]) -> list[str]:
    return [each if len(each) <= _LONGEST_LABEL else each[: _LONGEST_LABEL - 1] + "…" for each in levels]


def draw(data: pd.DataFrame, legend: str) -> p9.ggplot:
    """Dots at `x` for each level `y`, shaded from the first `fit` to the last. Panels share `x`'s scale."""
    facets, rows = facets_of(data, 3, "free_y")
    data, colours, legend_height = fit_colours(data, legend)
    data = data.assign(y=data["y"].cat.reorder_categories(sorted(data["y"].cat.categories, reverse=True)))
    tallest = data.groupby("panel", observed=True)["y"].nunique().max()
    plot = p9.ggplot(data, p9.aes("x", "y", color="fit"))
    plot += p9.geom_vline(xintercept=0, color=RULE, linetype="dashed", size=0.4)
    plot += p9.geom_point(p9.aes(group=1), size=1.9, stroke=0)
    plot += [
        *colours,
        p9.scale_y_discrete(labels=_shortened),
        axis("x", "plain"),
        p9.labs(x="Log-odds", y=""),
    ]
    style = theme(
        0.7 + rows * (0.4 + 0.13 * tallest) + legend_height,
        panel_spacing_x=0.015,
        panel_spacing_y=0.04 / rows,
        axis_text=p9.element_text(size=7.5),
    )
    return plot + facets + style
