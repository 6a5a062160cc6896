"""How do loans move between grades, or into arrears?"""

from collections.abc import Iterator

from vintagelab.analyses.analysis import Analysis, Needs
from vintagelab.analyses.migration.section import section
from vintagelab.analyses.migration.settings import Migration, grade_column
from vintagelab.study.monthly_data import PanelData
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Column, Study
from vintagelab.tables import Schema, counts, numbers, texts

_KEYS_OF_GRADES = {"order", "default", "initial_herfindahl"}


def _faults(study: Study) -> Iterator[str]:
    data = study.data
    settings = study.settings(Migration)
    if isinstance(data, TableData):
        if not (data.id and data.date):
            yield "[migration] needs data.id and data.date, to find each obligor in the next snapshot."
        if data.rows == "loans":
            yield '[migration] needs snapshots, and data.rows is "loans". Remove one or the other.'
        if not grade_column(study):
            yield 'migration.grade: name the column that holds the rating, as in grade = "rating".'
        if study.outcome.event != "default":
            yield "[migration] takes a table's event for a default. Remove it, or outcome.event."
        return
    if 12 % (settings.months or 12):
        yield "migration.months: on a monthly source, use 1, 2, 3, 4, 6 or 12."
    if study.outcome.event == "cure":
        yield "[migration] follows loans up to their default, and a cure study starts there. Remove one."
    if not grade_column(study):
        for key in sorted(settings.model_fields_set & _KEYS_OF_GRADES):
            yield f"migration.{key} is for ratings. Name their column in migration.grade, or remove it."
    elif not isinstance(data, PanelData):
        yield "migration.grade: no rating changes in the agencies' files. Remove it, to follow arrears."


def _needs(study: Study) -> Needs:
    grade = grade_column(study)
    if not grade:
        return Needs()
    return Needs(columns=(Column(grade, "migration.grade"),), loan_months=isinstance(study.data, PanelData))


MIGRATION = Analysis(
    "migration",
    settings=Migration,
    faults=_faults,
    needs=_needs,
    work=f"{__name__}.work:work",
    tables={
        "migration": Schema(
            "The moves that start in each period, weighted. `to` may be `default` or `exit`. An empty cell "
            "of the matrix has no row.",
            texts("period from to") | numbers("loans share"),
        ),
        "migration_periods": Schema(
            "Each period's shares of moves, over `months`, and for ratings the ECB's matrix weighted "
            "bandwidths.",
            texts("period")
            | counts("months")
            | numbers("loans better same worse default exit upper_bandwidth lower_bandwidth"),
        ),
        "migration_tests": Schema(
            "The ECB's z-test of each cell against its neighbour nearer the diagonal, uncorrected.",
            texts("period from to") | numbers("z p_value"),
        ),
        "migration_grades": Schema(
            "The book at each period's first observation, from the safest grade to the riskiest.",
            texts("period grade") | counts("place") | numbers("loans share exposure"),
        ),
        "migration_concentration": Schema(
            "The ECB's concentration test at each period's first observation, uncorrected.",
            texts("period")
            | numbers("loans variation herfindahl herfindahl_initial p_value herfindahl_exposure"),
        ),
    },
    sections=(section,),
    stands_alone=True,
    suits_existing_scores=True,
)
