"""Plans the fits and the jobs that follow each vintage."""

from collections.abc import Mapping

import polars as pl

from vintagelab.analyses.hazards.jobs import fit_hazards, lives_of, products_of
from vintagelab.analyses.lifetime.settings import Lifetime
from vintagelab.designs.cohort import Cohort
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Job, Runner
from vintagelab.errors import StudyError
from vintagelab.models.recipe import Recipe
from vintagelab.months import month_index
from vintagelab.notes import notes_table, warning
from vintagelab.report import wording as w
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, labelled_with, load_tables, stack

_COMPUTE = "vintagelab.analyses.lifetime.compute"


def work(study: Study, recipes: Mapping[str, Recipe], cohort: Cohort, runner: Runner) -> Tables:
    keys = study.settings(Lifetime)
    lives = lives_of(study, cohort, keys)
    last_month = lives.last_month()
    first_year = lives.first_month() // 12
    first, last = keys.train or (first_year, last_month // 12)
    trains = {
        year: min(year - 1, last) for year in lives.years if max(first, first_year) < year <= last_month // 12
    }
    if not trains:
        raise StudyError(
            f"[lifetime] fits at the end of a year and predicts later vintages, and none is later than "
            f"{max(first, first_year)}. Choose an earlier lifetime.train, or add loans."
        )
    year_ends = sorted({month_index(train, 12) for train in trains.values()})
    fitted = fit_hazards(study, keys, recipes, cohort, runner, year_ends)
    args = (last_month, products_of(study, keys))
    market = runner.run_one(
        "Sampling months",
        Job("fits", key_of(lives.identity, *args), f"{_COMPUTE}:write_market", (lives, *args)),
    )
    jobs = {}
    for vintage, train in trains.items():
        for model in recipes:
            if fit := fitted.fits.get((month_index(train, 12), model)):
                own = (
                    vintage,
                    last_month,
                    keys.horizons,
                    fit.sample.meta["oldest"],
                    fit.sample.meta["ranges"],
                )
                key = key_of(fit.identity, market.key, cohort.economy.identity, *own)
                inputs = (fit.folders, market.folder, lives, cohort.economy)
                jobs[train, vintage, model] = Job(
                    "tables", key, f"{_COMPUTE}:write_incidence", (*inputs, *own)
                )
    done = runner.run("Following vintages", jobs)
    tables = stack(
        {
            name: labelled_with(rows, train=train, vintage=vintage, model=model)
            for name, rows in load_tables(entry.folder).items()
        }
        for (train, vintage, model), entry in done.items()
    )
    beyond = pl.DataFrame(
        [(feature, vintage) for (_, vintage, _), entry in done.items() for feature in entry.meta["beyond"]],
        schema={"feature": pl.String, "vintage": pl.Int64},
        orient="row",
    )
    notes = [
        warning(
            "lifetime",
            f"For the loans of {w.distinct(part['vintage'])}, '{feature}' lies outside the range on which "
            "the hazards were fitted.",
        )
        for (feature,), part in beyond.group_by("feature", maintain_order=True)
    ]
    return tables | {"notes": notes_table([*fitted.notes, *notes])}
