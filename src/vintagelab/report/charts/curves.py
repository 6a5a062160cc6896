"""A few named curves against a band of usual ones."""

import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import RULE, axis, theme

_BAND = "#d5dae0"


def draw(
    data: pd.DataFrame, colours: dict[str, str], dashed: list[str], x_label: str, y_label: str
) -> p9.ggplot:
    """A line for each `curve`, in its series' colour, with any `label` at its end. Others are faint.

    Rows with `low` and `high` also make the band.
    """
    plot = p9.ggplot(data, p9.aes("x", "y", color="series"))
    if len(band := data.dropna(subset="low")):
        edges = p9.aes("x", ymin="low", ymax="high")
        plot += p9.geom_ribbon(edges, band, inherit_aes=False, fill=_BAND, alpha=0.8)
    plot += p9.geom_hline(yintercept=0, color=RULE, size=0.3)
    named = data[data["label"] != ""]
    is_strong = data["curve"].isin(named["curve"]) | data["low"].notna()
    line = p9.aes(group="curve", linetype="series")
    if not is_strong.all():
        plot += p9.geom_line(line, data[~is_strong], size=0.4, alpha=0.4)
    plot += p9.geom_line(line, data[is_strong], size=0.8)
    if len(named):
        plot += p9.geom_point(p9.aes(group=1), named, size=1.5, show_legend=False)
        plot += p9.geom_text(
            p9.aes(label="label", group=1),
            named,
            size=7.5,
            ha="right",
            va="bottom",
            nudge_y=0.015 * data[["y", "high"]].max(axis=None),
            show_legend=False,
        )
    step = next(step for step in (1, 3, 6, 12, 24, 60, 120) if data["x"].max() <= 12 * step)
    return (
        plot
        + p9.scale_color_manual(colours)
        + p9.scale_linetype_manual({name: "dashed" if name in dashed else "solid" for name in colours})
        + p9.scale_x_continuous(breaks=list(range(0, int(data["x"].max()) + 1, step)), minor_breaks=[])
        + axis("y", "percent")
        + p9.labs(x=x_label, y=y_label, color="Cohort", linetype="Cohort")
        + theme(3.9)
    )
