"""Estimates with their intervals."""

import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import RULE, axis, facets_of, theme


def draw(
    data: pd.DataFrame,
    colours: dict[str, str],
    x_label: str,
    rule: float | None = 0,
    columns: int = 3,
    x_scale: str = "plain",
) -> p9.ggplot:
    """A point and whisker for each category in `y`."""
    facets, rows = facets_of(data, columns)
    plot = p9.ggplot(data, p9.aes("x", "y", color="series", group=1))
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
