"""Whether the predicted level holds."""

from typing import Any

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_LIGHTS = {"green": "#009E73", "amber": "#E69F00", "red": "#B2182B"}
_TESTS = {
    "light": "Jeffreys",
    "light_hosmer_lemeshow": "Hosmer-Lemeshow",
    "light_auc": "AUC against its initial value",
}


def _run(alert: dict[str, Any], is_dated: bool) -> str:
    when = alert["first"] if alert["first"] == alert["last"] else f"{alert['first']} to {alert['last']}"
    return (
        f"{when if is_dated else 'the first split'} ({alert['events']:,} observed, "
        f"{w.count(alert['expected'])} predicted)"
    )


def _answer(context: Context, levels: pl.DataFrame) -> tuple[list[str], list[str]]:
    alerts = (
        context.first_gap("calibration_alerts")
        if context.has("calibration_alerts")
        else pl.DataFrame(schema=["direction"])
    )
    said = {}
    for direction in ("under", "over"):
        if len(found := alerts.filter(pl.col("direction").cast(pl.String) == direction)):
            model = context.lead_model(found["model"])
            runs = (
                found.filter(model=model)
                .top_k(3, by=(pl.col("events") - pl.col("expected")).abs())
                .sort("first")
            )
            others = found["model"].n_unique() - 1
            said[direction] = (
                f"{model} {direction}-predicted {context.event}s in "
                f"{w.listing(_run(run, context.is_walk_forward) for run in runs.iter_rows(named=True))}"
                + (
                    f"; {w.plural(others, 'other model')} also {direction}-predicted at times."
                    if others
                    else "."
                )
            )
    limit = context.study["calibration"]["alert_ratio"]
    where = (
        f"any {context.period}{context.at_gap.replace(',', ' at')}"
        if context.is_walk_forward
        else "the first split"
    )
    headline = [f"The predicted level is wrong: {sentence}" for sentence in said.values()][:1]
    if red := _reddest(context, levels, "light", "The Jeffreys test of too low a level"):
        small = f"{red} No error reaches a factor of {limit:g} in {where}."
        headline = headline or [small]
    headline = headline or [
        f"No model's predicted {context.event} rate was significantly off by a factor of {limit:g} or more "
        f"in {where}."
    ]
    return headline, [*headline, *list(said.values())[1:], *([red] if red and said else [])]


def _reddest(context: Context, rows: pl.DataFrame, light: str, test: str) -> str | None:
    """A sentence on the model for which a test is most often red."""
    counts = rows.group_by("model", maintain_order=True).agg(
        red=(pl.col(light) == "red").sum(), tested=pl.col(light).count()
    )
    model, red, tested = counts.sort("red", descending=True, maintain_order=True).row(0)
    others = (counts["red"] > 0).sum() - 1
    also = f", and at times for {w.plural(int(others), 'other model')}" if others > 0 else ""
    return f"{test} is red for {model} in {red} of {w.plural(tested, context.period)}{also}." if red else None


def _grading(grades: int | list[float] | str) -> str:
    if isinstance(grades, int):
        return (
            "These grades are cut from each model's training scores, at equal counts. Set "
            "calibration.grades to use your own."
        )
    return (
        f"The grades are those in '{grades}'."
        if isinstance(grades, str)
        else f"The grades part at {w.listing(map(w.percent, grades), most=50)}."
    )


def section(context: Context) -> Section | None:
    if not (context.has("calibration") and len(context.first_gap("calibration"))):
        return None
    rows = context.first_gap("calibration")
    levels, limits = rows.drop_nulls("predicted"), context.study["calibration"]
    headline, answer = (
        _answer(context, levels)
        if len(levels)
        else ([], ["No model gives probabilities, so only the ordering is tested."])
    )
    if fallen := _reddest(context, rows, "light_auc", "The test of a fall from the initial AUC"):
        headline, answer = [" ".join([*headline, fallen])], [*answer, fallen]
    blocks: list[Block] = [*context.notes("orderings")]
    if len(levels):
        observed = levels.unique(["train", "period"], keep="first", maintain_order=True).select(
            x=context.x, y="observed", series=pl.lit("(observed)")
        )
        blocks.append(
            Figure(
                "calibration",
                "lines",
                pl.concat([observed, levels.select(x=context.x, y="predicted", series="model")]),
                f"Predicted and observed {context.event} rate{context.at_gap}",
                "Where the dark line of observed rates runs above a model's, that model under-predicted, "
                "however good its AUC.",
                context.series(
                    f"{context.event.title()} rate",
                    y_scale="percent",
                    colours={"(observed)": "#3a3a3a"} | context.colours,
                ),
            )
        )
    lights = pl.concat(
        rows.select(
            x=pl.col("period" if context.is_walk_forward else "train").cast(pl.String),
            y="model",
            series=column,
            panel=pl.lit(name),
        )
        for column, name in _TESTS.items()
    ).drop_nulls("series")
    blocks += [
        Figure(
            "traffic_lights",
            "lights",
            lights,
            f"Traffic lights{context.at_gap}",
            f"Amber (a triangle) is p under {limits['amber']:g} and red (a square) under {limits['red']:g}. "
            "Jeffreys tests for too low a level, Hosmer-Lemeshow "
            "for a misfit in any grade, and the last for a fall from the cross-validated AUC.",
            {"colours": _LIGHTS},
        ),
        "These are ECB-style tests. They take loans to be independent, and correlated defaults make them "
        "reject too often, so read them as early warnings.",
    ]
    if context.has("calibration_pooled"):
        grades = context.first_gap("calibration_pooled").sort(
            pl.col("grade").cast(pl.Float64, strict=False), "grade", maintain_order=True
        )
        columns: Columns = {
            "Grade": (str, "grade"),
            "Model": (str, "model"),
            context.rows_are.title(): (w.count, "loans"),
            "Predicted": (w.percent, "predicted"),
        }
        columns |= {
            "Observed": (w.percent, "observed"),
            f"Red {context.period}s": ("{} of {}".format, "red_periods", "periods"),
        }
        blocks += [
            Figure(
                "calibration_grades",
                "lines",
                grades.select(x="predicted", y="observed", series="model"),
                f"Observed against predicted rate, by grade{context.at_gap}",
                "A well-calibrated model lies on the dashed line. Points above it are grades that did "
                "worse than predicted.",
                context.series(
                    "Observed", x_label="Predicted", x_scale="percent", y_scale="percent", diagonal=True
                ),
            ),
            Table.of(
                "calibration_grades", f"Grades{context.at_gap}", grades, columns, _grading(limits["grades"])
            ),
        ]
    measures = {
        "Predicted": (w.percent, "predicted"),
        "Observed": (w.percent, "observed"),
        "Jeffreys p": (w.p_value, "p_jeffreys"),
    }
    measures |= {
        "Brier": (w.significant, "brier"),
        "Log loss": (w.significant, "log_loss"),
        "Gini": (w.fixed, "gini"),
        "KS": (w.fixed, "ks"),
    }
    when = {
        context.period.title(): (str, "period" if context.is_walk_forward else "train"),
        "Model": (str, "model"),
    }
    own = (
        rows.filter(model=(model := context.lead_model((levels if len(levels) else rows)["model"])))
        if len(rows) > 100
        else rows
    )
    title = f"Calibration by {context.period}{context.at_gap}" + (
        f", for {model}" if len(own) < len(rows) else ""
    )
    blocks.append(
        Table.of(
            "calibration", title, own, when | measures, "tables/calibration.csv has every model and gap."
        )
    )
    return Section(
        "calibration",
        "Is the predicted level right?",
        answer,
        blocks,
        [Finding("Is the predicted level right?", "fact", "", "", text) for text in (headline)],
    )
