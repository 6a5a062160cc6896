"""Whether the grades' PDs are right relative to each other."""

import polars as pl

from vintagelab.analyses.calibration.period_blocks import count_columns, existing_score
from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.analyses.claims import Row
from vintagelab.analyses.standing import against_its_level, ratio_span, standing, wrong_parts
from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Figure, Finding, Section, Table

_TITLE = "Are the grades right?"


def section(context: Context) -> Section | None:
    context = context.led_by("calibration")
    if not (context.has("calibration_pooled") and len(grades := context.first_gap("calibration_pooled"))):
        return None
    finding = _finding(context, grades)
    blocks = [*_latest_grades(context), *_figure(context, grades), _table(context, grades)]
    return Section("grades", _TITLE, [finding.text], blocks, [finding])


def _finding(context: Context, grades: pl.DataFrame) -> Finding:
    found = standing(context, "grades_wrong")
    model = found.model if found else context.lead_model(grades["model"])
    name = context.name(model)
    own = grades.filter(model=model)
    facts = [*_largest_misses(own), *_inversions(own)]
    if not found:
        text = " ".join([f"The grades of {name} have no verdict.", *facts])
        return Finding(_TITLE, "fact", "Not tested", f"{name}: {_order_of(own)}", text)
    factor = f"{context.settings('calibration', Calibration).grade_matters:g}"
    named = own.filter(pl.col("grade").is_in([row.other for row in found.rows]))
    if found.status == "problem":
        short = f"No: {len(named)} of {len(own)} off"
        sides = wrong_parts(named.with_columns(place="grade " + pl.col("grade")))
        claim = f"Even with its PDs moved to the book's observed level, {name} has {sides}."
    elif found.status == "open":
        short = f"Cannot tell for {len(named)} of {len(own)}"
        claim = (
            f"No grade of {name} is shown to be wrong relative to the others, but a miss by a factor of "
            f"{factor} cannot be ruled out for {w.listing('grade ' + named['grade'], most=5)}."
        )
    else:
        short = f"Yes, to within a factor of {factor}"
        claim = f"Every grade of {name} is right relative to the others, to within a factor of {factor}."
    worst = named.sort(pl.col("p_value"), -pl.col("ratio").log().abs(), nulls_last=True).row(0, named=True)
    figure = f"{name}: grade {worst['grade']} {against_its_level(worst)}"
    return Finding(_TITLE, found.status, short, figure, " ".join([claim, *found.also, *facts]))


def _rates(grade: Row) -> str:
    return (
        f"{grade['grade']} had {w.percent(grade['observed'])} against a PD of {w.percent(grade['predicted'])}"
    )


def _largest_misses(grades: pl.DataFrame) -> list[str]:
    ratio = pl.col("observed") / pl.col("predicted")
    grades = grades.drop_nulls("predicted").sort(ratio.fill_nan(1), -pl.col("loans"), maintain_order=True)
    misses = [
        f"furthest {side} its PD, grade {_rates(found.row(place, named=True))}"
        for side, is_miss, place in (("above", ratio > 1.005, -1), ("below", ratio < 0.995, 0))
        if len(found := grades.filter(is_miss, ratio.is_not_nan()))
    ]
    return [w.sentence("; ".join(misses) + ".")] if misses else []


def _inversions(grades: pl.DataFrame) -> list[str]:
    inverted = grades.with_columns(pl.col("grade", "observed").shift().name.prefix("safer_")).filter(
        pl.col("is_inverted").fill_null(False)
    )
    pairs = [
        f"grade {row['grade']} ({w.percent(row['observed'])}) is below {row['safer_grade']} "
        f"({w.percent(row['safer_observed'])})"
        for row in inverted.iter_rows(named=True)
    ]
    return (
        [f"The observed rates are inverted, which is not tested: {w.listing(pairs, most=5)}."]
        if pairs
        else []
    )


def _order_of(grades: pl.DataFrame) -> str:
    size = w.plural(len(grades), "grade")
    return (
        f"{size}, {w.plural(int(grades['is_inverted'].sum()), 'inversion')}"
        if grades["is_inverted"].count()
        else size
    )


def _latest_grades(context: Context) -> list[Block]:
    rows = context.first_gap("calibration_grades")
    model = existing_score(context, rows)
    if not model:
        return []
    rows = rows.filter(model=model)
    latest = (
        rows.filter(period=pl.max("period"))
        if context.is_walk_forward
        else rows.filter(train=pl.min("train"))
    )
    columns: Columns = {
        "Grade": (str, "grade"),
        **count_columns(context, latest),
        "PD": (w.percent, "predicted"),
        "Observed": (w.percent, "observed"),
        "Jeffreys p": (w.p_value, "p_jeffreys"),
        "Exposure": (w.count, "exposure"),
    }
    span = latest["period"][0] if context.is_walk_forward else "the first split"
    caption = (
        "A small p suggests too low a PD. Each is one test, uncorrected."
        if latest["p_jeffreys"].count()
        else ""
    )
    title = w.sentence(f"{context.name(model)}: grades in {span}")
    return [Table.of("latest_grades", title, latest, columns, caption, may_lead=True)]


def _figure(context: Context, grades: pl.DataFrame) -> list[Block]:
    points = grades.select(x="predicted", y="observed", series="model").drop_nulls()
    figure = Figure(
        "calibration_grades",
        "lines",
        points,
        f"Observed against predicted rate, by grade{context.at_gap}",
        "A well-calibrated model lies on the dashed line. Points above it are grades that did worse than "
        "predicted.",
        context.series("Observed", x_label="Predicted", x_scale="percent", y_scale="percent", diagonal=True),
    )
    return [figure] if len(points) else []


def _table(context: Context, grades: pl.DataFrame) -> Table:
    columns: Columns = {
        **({"Model": (context.name, "model")} if grades["model"].n_unique() > 1 else {}),
        "Grade": (str, "grade"),
        **count_columns(context, grades),
        "PD": (w.percent, "predicted"),
        "Observed": (w.percent, "observed"),
        "PD by exposure": (w.percent, "predicted_by_exposure"),
        "Observed by exposure": (w.percent, "observed_by_exposure"),
        "Relative miss": (ratio_span, "ratio_low", "ratio", "ratio_high"),
        "Wrong": (lambda _, answer: w.ANSWERS[answer], "p_value", "answer"),
    }
    caption = _grading(context.settings("calibration", Calibration).grades)
    if grades["p_value"].count():
        caption += (
            " The relative miss is observed over predicted, once each period's PDs are moved to its level."
        )
    span = f"all {context.period}s{context.at_gap}" if context.is_walk_forward else "the first split"
    return Table.of("calibration_grades", f"Grades over {span}", grades, columns, caption)


def _grading(grades: int | tuple[float, ...] | str) -> str:
    if isinstance(grades, int):
        return (
            "Unless a model is a rating, grades are cut from its training scores at equal counts. Set "
            "calibration.grades to use your own."
        )
    if isinstance(grades, str):
        return f"The grades are those in '{grades}'."
    return f"The grades part at {w.listing(map(w.percent, grades), most=50)}."
