"""A grid of shaded tiles."""

import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import FAINT, INK, RAMPS, facets_of, period_axis, theme


def draw(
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
        RAMPS[ramp][:: -1 if reverse else 1], limits=limits, name=legend, na_value=FAINT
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
