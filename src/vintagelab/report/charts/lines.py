"""Series over time, or points."""

from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import RULE, axis, facets_of, legend_of, theme

_MOST_POINTS = 30


def draw(
    data: pd.DataFrame,
    colours: dict[str, str],
    x_label: str,
    y_label: str,
    x_scale: str = "year",
    y_scale: str = "plain",
    joined: bool = True,
    rule: float | None = None,
    diagonal: bool = False,
    columns: int = 1,
    scales: Any = "fixed",
    height: float = 3.4,
) -> p9.ggplot:
    """A line, or only points, for each series. A missing `y` breaks the line."""
    facets, rows = facets_of(data, columns, scales)
    legend, legend_height = legend_of(data, colours)
    if x_scale == "year":
        data = with_holes(data) if joined else data
        x_scale = time_scale(data)
    plot = p9.ggplot(data, p9.aes("x", "y", color="series"))
    if rule is not None:
        plot += p9.geom_hline(yintercept=rule, color=RULE, linetype="dashed", size=0.4)
    if not joined:
        plot += p9.expand_limits(x=[0])
    if diagonal:
        plot += p9.geom_abline(color=RULE, linetype="dashed", size=0.4)
    plot += bands(data, alpha=0.3 / (1 + data["series"].nunique() / 2))
    if joined and data["x"].nunique() > 1:
        plot += p9.geom_line(size=0.7, na_rm=True)
    if not joined or data["x"].nunique() <= _MOST_POINTS or data["y"].isna().any():
        plot += p9.geom_point(p9.aes(group=1), size=1.3, stroke=0.3, alpha=1 if joined else 0.7, na_rm=True)
    return (
        plot
        + legend
        + [axis("x", x_scale), axis("y", y_scale), p9.labs(x=x_label, y=y_label, color="Model")]
        + facets
        + theme(height + (rows - 1) * 0.7 * height + legend_height)
    )


def time_scale(data: pd.DataFrame) -> str:
    is_within_two_years = np.ptp(data["x"]) < 2
    return "quarter" if is_within_two_years and (data["x"] % 1 > 0.01).any() else "year"


def with_holes(data: pd.DataFrame) -> pd.DataFrame:
    """An empty row after each period that the next does not follow, so that no line crosses a missing one."""
    times = np.unique(data["x"])
    steps = np.diff(times)
    last = data[data["x"].isin(times[:-1][steps > 1.5 * steps.min(initial=np.inf)])]
    holes = last.assign(x=last["x"] + 1e-3, **dict.fromkeys({"y", "low", "high"} & set(data), np.nan))
    return pd.concat([data, holes]).sort_values("x", kind="stable", ignore_index=True)


def bands(data: pd.DataFrame, alpha: float) -> list[Any]:
    """Each unbroken run of intervals is a band of its own, so that none is drawn where there is none."""
    if "low" not in data or data["low"].isna().all():
        return []
    gaps_so_far = data["low"].isna().groupby(data["series"], observed=True).cumsum()
    runs = data.assign(run=data["series"].astype(str) + " " + gaps_so_far.astype(str)).dropna(subset="low")
    band = p9.aes(ymin="low", ymax="high", fill="series", group="run")
    return [p9.geom_ribbon(band, runs, color="none", alpha=alpha, show_legend=False)]
