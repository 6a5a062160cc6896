"""A decision tree."""

import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import RAMPS, RULE, theme


def draw(data: pd.DataFrame) -> p9.ggplot:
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
        p9.scale_fill_gradientn(RAMPS["heat"]),
        p9.scale_x_continuous(breaks=[], expand=(0, 0.03)),
        p9.scale_y_continuous(breaks=[], expand=(0, 0.1)),
    ]
    blank = dict.fromkeys(["axis_text", "axis_title", "panel_grid_major"], p9.element_blank())
    return plot + theme(0.3 + 0.56 * (data["y"].max() - data["y"].min() + 1), legend_position="none", **blank)
