"""Demsar's critical-difference diagram."""

import pandas as pd
import plotnine as p9

from vintagelab.report.chart_style import INK, theme


def draw(data: pd.DataFrame, colours: dict[str, str], difference: float) -> p9.ggplot:
    """Models at their mean ranks `x`, best first.

    A bar joins each largest group within the critical difference.
    """
    ranks = data["x"].to_list()
    count = len(data)
    reach = [max(at for at, other in enumerate(ranks) if other - rank <= difference) for rank in ranks]
    groups = [(at, end) for at, end in enumerate(reach) if end > at and (at == 0 or end > reach[at - 1])]
    joins = pd.DataFrame(
        [(ranks[a] - 0.02, ranks[b] + 0.02, -0.7 * row) for row, (a, b) in enumerate(groups)],
        columns=["x", "end", "row"],
    )
    floor = -0.7 * len(groups)
    data = data.assign(row=range(count, 0, -1), floor=floor)
    plot = (
        p9.ggplot(data, p9.aes("x", "row", color="series", group=1))
        + p9.geom_segment(p9.aes(xend="x", yend="floor"), size=0.4)
        + p9.geom_point(size=2.6)
    )
    if groups:
        plot += p9.geom_segment(
            p9.aes("x", "row", xend="end", yend="row"), joins, inherit_aes=False, size=2, color=INK
        )
    plot += p9.scale_y_continuous(
        breaks=list(data["row"]), minor_breaks=[], labels=list(data["series"].astype(str))
    )
    plot += [
        p9.scale_x_continuous(breaks=list(range(1, count + 1)), minor_breaks=[], limits=(0.9, count + 0.1)),
        p9.scale_color_manual(colours),
    ]
    return (
        plot
        + p9.labs(x="Mean rank (1 is best)", y="")
        + theme(0.9 + 0.24 * (count - floor), legend_position="none")
    )
