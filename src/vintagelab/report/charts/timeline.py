"""Spans of time."""

import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import axis, theme


def draw(data: pd.DataFrame, colours: dict[str, str]) -> p9.ggplot:
    """A bar from `low` to `high` for each series in each row `y`."""
    plot = p9.ggplot(
        data, p9.aes("low", "y", xend="high", yend="y", color="series", group=1)
    ) + p9.geom_segment(size=4.5)
    plot += [
        p9.scale_color_manual(colours),
        p9.scale_y_discrete(limits=list(data["y"].cat.categories)[::-1]),
        axis("x", "year"),
    ]
    return plot + p9.labs(x="", y="Vintage") + theme(1.1 + 0.22 * data["y"].nunique())
