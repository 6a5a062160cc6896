"""Forecasts with their bands against what happened, in a grid of `row` by `column`."""

from collections.abc import Collection

import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import axis, legend_of, theme

_MOST_POINTS = 15
_STEPS = {True: (1, 2, 4, 5, 10, 20), False: (1, 3, 6, 12, 24, 60, 120)}


def _x_axis(data: pd.DataFrame, by_year: bool) -> p9.scale_x_continuous:
    """Whole years or months, and no more of them than a narrow panel can label."""
    first = int(data["x"].min())
    last = int(data["x"].max())
    room = (10 if by_year else 20) / data["column"].nunique()
    step = next((step for step in _STEPS[by_year] if (last - first) / step <= room), _STEPS[by_year][-1])
    breaks = [at for at in range(first, last + 1) if at % step == 0] or [first]
    return p9.scale_x_continuous(breaks=breaks, minor_breaks=[], labels=[str(at) for at in breaks])


def draw(
    data: pd.DataFrame,
    colours: dict[str, str],
    x_label: str,
    dashed: Collection[str] = (),
    by_year: bool = False,
    y_scale: str = "plain",
) -> p9.ggplot:
    legend, legend_height = legend_of(data, colours)
    banded = data.dropna(subset="low")
    plot = p9.ggplot(data, p9.aes("x", "y", color="series"))
    if len(banded):
        band = p9.aes(ymin="low", ymax="high", fill="series")
        plot += p9.geom_ribbon(band, banded, color="none", alpha=0.3 / banded["series"].nunique() ** 0.6)
    if data["x"].nunique() > 1:
        styles = {name: "dashed" if name in dashed else "solid" for name in data["series"].cat.categories}
        plot += [p9.geom_line(p9.aes(linetype="series"), size=0.7), p9.scale_linetype_manual(styles)]
    if data["x"].nunique() <= _MOST_POINTS:
        plot += p9.geom_point(p9.aes(group=1), size=1.1, stroke=0.3)
    return (
        plot
        + legend
        + [_x_axis(data, by_year), axis("y", y_scale), p9.expand_limits(y=[0]), p9.labs(x=x_label, y="")]
        + p9.facet_grid("row", "column", scales="free_y")
        + theme(0.9 + 1.45 * data["row"].nunique() + legend_height, panel_spacing_x=0.02)
    )
