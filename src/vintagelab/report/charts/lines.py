"""Series over time, or points."""

from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import RULE, axis, facets_of, legend_of, theme


def _with_holes(data: pd.DataFrame) -> pd.DataFrame:
    """An empty row after each period that the next does not follow, so that no line crosses a missing one."""
    times = np.unique(data["x"])
    steps = np.diff(times)
    last = data[data["x"].isin(times[:-1][steps > 1.5 * steps.min(initial=np.inf)])]
    holes = last.assign(x=last["x"] + 1e-3, **dict.fromkeys({"y", "low", "high"} & set(data), np.nan))
    return pd.concat([data, holes]).sort_values("x", kind="stable", ignore_index=True)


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
    (facets, rows), (legend, legend_height) = facets_of(data, columns, scales), legend_of(data, colours)
    data = _with_holes(data) if joined and x_scale == "year" else data
    if x_scale == "year" and np.ptp(data["x"]) < 2 and (data["x"] % 1 > 0.01).any():
        x_scale = "quarter"
    plot = p9.ggplot(data, p9.aes("x", "y", color="series"))
    if rule is not None:
        plot += p9.geom_hline(yintercept=rule, color=RULE, linetype="dashed", size=0.4)
    if not joined:
        plot += p9.expand_limits(x=[0])
    if diagonal:
        plot += p9.geom_abline(color=RULE, linetype="dashed", size=0.4)
    if "low" in data and data["low"].notna().any():
        # Each unbroken run of intervals is a band of its own, so that none is drawn where there is none.
        runs = data.assign(
            run=data["series"].astype(str) + data["low"].isna().groupby(data["series"]).cumsum().astype(str)
        )
        band = p9.aes(ymin="low", ymax="high", fill="series", group="run")
        plot += p9.geom_ribbon(
            band, runs.dropna(subset="low"), color="none", alpha=0.3 / (1 + data["series"].nunique() / 2)
        )
    if joined and data["x"].nunique() > 1:
        plot += p9.geom_line(size=0.7, na_rm=True)
    if not joined or data["x"].nunique() <= 30 or data["y"].isna().any():
        plot += p9.geom_point(size=1.3, stroke=0.3, alpha=1 if joined else 0.7, na_rm=True)
    size = height + (rows - 1) * 0.7 * height + legend_height
    return (
        plot
        + legend
        + [axis("x", x_scale), axis("y", y_scale), p9.labs(x=x_label, y=y_label, color="Model")]
        + facets
        + theme(size)
    )
