"""Stacked horizontal bars."""

import math
from collections.abc import Sequence

import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import (
    axis,
    facets_of,
    theme,
)


def draw(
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
