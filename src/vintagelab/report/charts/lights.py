"""Traffic lights."""

import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import facets_of, period_axis, theme


def draw(data: pd.DataFrame, colours: dict[str, str]) -> p9.ggplot:
    """A mark for each test. Its shape repeats its colour, for readers who cannot tell red from green."""
    facets, rows = facets_of(data, 1)
    xs = list(data["x"].cat.categories)
    ys = list(data["y"].cat.categories)
    plot = p9.ggplot(data, p9.aes("x", "y", color="series", shape="series", group=1)) + p9.geom_point(
        size=min(3.5, 130 / len(xs)), stroke=0
    )
    plot += [
        p9.scale_color_manual(colours),
        p9.scale_shape_manual({"green": "o", "amber": "^", "red": "s"}),
        p9.labs(x="", y=""),
    ]
    plot += [period_axis(xs, len(xs)), p9.scale_y_discrete(limits=ys[::-1])]
    return plot + facets + theme(0.9 + rows * (0.3 + 0.17 * len(ys)), panel_grid_major=p9.element_blank())
