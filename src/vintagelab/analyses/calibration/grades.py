"""Each grade in each period, and over the whole study."""

import polars as pl

from vintagelab.analyses.calibration.grading import grade_column
from vintagelab.analyses.calibration.periods import PERIOD_KEYS, with_jeffreys, with_rates
from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.analyses.grades import in_order_of_risk, pooled_name, stated_order, with_rare_pooled
from vintagelab.analyses.relative_levels import RATIOS, judge_parts
from vintagelab.analyses.spans import BOOK
from vintagelab.analyses.tallies import pool
from vintagelab.designs.census import Census
from vintagelab.designs.planners import resting_on_few_fits
from vintagelab.models.encoding import MIN_LEVEL_ROWS, MISSING, RARE
from vintagelab.study.schema import Study


def by_period(tallies: pl.DataFrame, study: Study) -> pl.DataFrame:
    names = pooled_name("grade", pl.col("sampled_loans"), MIN_LEVEL_ROWS, PERIOD_KEYS)
    grades = pool(tallies.with_columns(grade=names), [*PERIOD_KEYS, "grade"])
    grades = grades.filter(pl.col("fewest_loans") >= MIN_LEVEL_ROWS)
    return _in_order(with_jeffreys(grades, study.settings(Calibration)), PERIOD_KEYS, study)


def over_periods(tallies: pl.DataFrame, periods: pl.DataFrame, study: Study, census: Census) -> pl.DataFrame:
    """With a verdict on each grade's PD against the others'. `periods` is what `by_period` gave."""
    tallies = with_rare_pooled(tallies, BOOK, "grade", MIN_LEVEL_ROWS)
    matters = study.settings(Calibration).grade_matters
    lucky = resting_on_few_fits(study, census)
    grades = judge_parts(tallies, BOOK, "grade", matters, lucky, periods=pl.col("period").n_unique())
    grades = _in_order(with_rates(grades.filter(pl.col("fewest_loans") >= MIN_LEVEL_ROWS)), [*BOOK], study)
    is_red = pl.col("light") == "red"
    reds = periods.drop_nulls("light").group_by(*BOOK, "grade").agg(red_periods=is_red.sum())
    grades = grades.join(reds, on=[*BOOK, "grade"], how="left", nulls_equal=True, maintain_order="left")
    safer = pl.col("observed").shift().over(BOOK)
    is_inverted = (pl.col("observed") < safer) & ~pl.col("grade").is_in([MISSING, RARE])
    return grades.with_columns(**RATIOS, is_inverted=is_inverted.fill_null(False))


def _in_order(grades: pl.DataFrame, within: list[str], study: Study) -> pl.DataFrame:
    """The safest grade first, in one order for all periods."""
    mean_risk = (pl.sum("risk") / pl.sum("loans")).round_sig_figs(9)
    places = []
    for (model,), own in grades.partition_by("model", as_dict=True).items():
        risks = dict(own.group_by("grade").agg(mean_risk).iter_rows())
        if column := grade_column(study, str(model)):
            order = in_order_of_risk(risks, stated_order(study, column))
        else:
            order = in_order_of_risk(risks, [str(number) for number in range(1, 1 + _most_grades(study))])
        places += [(model, grade, place) for place, grade in enumerate(order)]
    schema = {"model": pl.String, "grade": pl.String, "place": pl.Int64}
    grades = grades.with_row_index("first_row").with_columns(pl.min("first_row").over(within))
    return grades.join(pl.DataFrame(places, schema, orient="row"), on=["model", "grade"]).sort(
        "first_row", "place"
    )


def _most_grades(study: Study) -> int:
    grades = study.settings(Calibration).grades
    return grades if isinstance(grades, int) else len(grades) + 1
