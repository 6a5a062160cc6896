"""Whether a model fails in one part of the book."""

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_MOST_LEVELS = 12


def section(context: Context) -> Section | None:
    if not (context.has("segments") and len(segments := context.first_gap("segments").drop_nulls("auc"))):
        return None
    weak = segments.filter("is_weak").sort("auc", maintain_order=True)
    model = context.lead_model((weak if len(weak) else segments)["model"])
    if len(weak):
        places = (
            f"{row['column']} = {row['level']} (AUC {w.fixed(row['auc'])})"
            for row in weak.filter(model=model).iter_rows(named=True)
        )
        others = weak["model"].n_unique() - 1
        answer = [
            f"{model} ranks significantly worse than on the whole book within {w.listing(places, most=4)}"
            + (f"; {w.plural(others, 'other model')} also had a weak segment." if others else ".")
        ]
    else:
        answer = ["No segment with ten events or more has an AUC significantly below the whole book's."]
    blocks: list[Block] = [
        "Each loan is compared only with others of its segment, so splitting by a strong risk driver "
        "lowers AUC in every segment. "
        + (
            "Test years are pooled, and the intervals hold the fits fixed."
            if context.is_walk_forward
            else "These figures are for the first split."
        )
    ]
    for number, ((column,), part) in enumerate(segments.group_by("column", maintain_order=True), 1):
        own = (
            part.filter(model=model)
            .sort("is_weak", "loans", descending=True, maintain_order=True)
            .head(_MOST_LEVELS + 1)
            .sort("loans", descending=True, maintain_order=True)
        )
        shown = own.select("level").join(part, on="level", maintain_order="left_right")
        columns: Columns = {
            "Segment": (str, "level"),
            context.rows_are.title(): (w.count, "loans"),
            "Events": (w.count, "events"),
            "AUC": (w.fixed, "auc"),
        }
        columns |= {
            "95% interval": (w.span, "auc_low", "auc_high"),
            "Predicted": (w.percent, "predicted"),
            "Observed": (w.percent, "observed"),
        }
        blocks += [
            Figure(
                f"segments_{number}",
                "intervals",
                shown.select(
                    x="auc", y="level", low="auc_low", high="auc_high", series="model", panel="model"
                ),
                f"AUC by {column}{context.at_gap}",
                "The largest segments, and any weak one. Look for an interval wholly to the left of the "
                "top row. Under ten events there is no interval.",
                {"colours": context.colours, "x_label": "AUC", "rule": 0.5},
            ),
            Table.of(
                f"segments_{number}",
                f"{model} by {column}{context.at_gap}",
                own,
                columns,
                "tables/segments.csv has every model and segment.",
            ),
        ]
    return Section(
        "segments",
        "Does it hold in every part of the book?",
        answer,
        blocks,
        [
            Finding("Does it hold in every part of the book?", "fact", "", "", text)
            for text in (answer if len(weak) else [])
        ],
    )
