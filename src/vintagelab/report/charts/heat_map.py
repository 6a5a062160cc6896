"""A grid of shaded tiles."""

import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import FAINT, INK, RAMPS, facets_of, period_axis, theme

_CHARACTERS_ACROSS = 85
_MOST_LABELS = 400
_SHADES_IN_KEY = 24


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
    """Tiles of `value`, with their `label` where there is room. One past the limits takes the end colour."""
    facets, rows = facets_of(data, columns)
    xs = list(data["x"].cat.categories)
    ys = list(data["y"].cat.categories)
    across = len(xs) * (min(columns, data["panel"].nunique()) if "panel" in data else 1)
    longest = max(map(len, xs))
    clipped = data.assign(value=data["value"].clip(*limits or ()))
    plot = p9.ggplot(clipped, p9.aes("x", "y", fill="value", group=1)) + p9.geom_tile(color="white", size=0.3)
    if _labels_fit(data, across):
        plot += p9.geom_text(p9.aes(label="label"), size=7, color=INK)
    shades = RAMPS[ramp][::-1] if reverse else RAMPS[ramp]
    plot += [
        p9.scale_fill_gradientn(shades, limits=limits, name=legend, na_value=FAINT),
        p9.guides(fill=p9.guide_colorbar(nbin=_SHADES_IN_KEY, display="rectangles")),
        p9.scale_x_discrete(limits=xs) if every_x else period_axis(xs, across),
        p9.scale_y_discrete(limits=ys[::-1]),
        p9.labs(x=x_label, y=y_label),
    ]
    is_turned = every_x and across * (longest + 2) > 75
    height = 0.6 + 0.07 * longest * is_turned + rows * (0.3 + 0.21 * len(ys))
    look = theme(
        max(2.0, height),
        legend_position="right",
        legend_title=p9.element_text(size=8),
        legend_key_height=55,
        legend_key_width=9,
        panel_grid_major=p9.element_blank(),
        axis_text_x=p9.element_text(rotation=90 if is_turned else 0),
    )
    return plot + facets + look


def _labels_fit(data: pd.DataFrame, across: int) -> bool:
    if "label" not in data or len(data) > _MOST_LABELS:
        return False
    return across * (data["label"].str.len().max() + 1) <= _CHARACTERS_ACROSS
