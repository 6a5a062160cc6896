"""Fits and scores whatever the designs and analyses ask for, each piece once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from vintagelab.analyses.analysis import Needs
from vintagelab.analyses.score_files import ScoreFiles
from vintagelab.designs.plan import Selection, Split, Test
from vintagelab.designs.store import Store
from vintagelab.engine.cache import Entry
from vintagelab.engine.runner import Failure, Job, Runner
from vintagelab.errors import StudyError
from vintagelab.notes import Note, warning
from vintagelab.pipeline.fit_warnings import warning_notes
from vintagelab.pipeline.model_checks import check_models
from vintagelab.pipeline.model_jobs import Role, fit_job, score_job
from vintagelab.pipeline.planning import Plan
from vintagelab.report.wording import listing
from vintagelab.study.schema import Study

FitName = tuple[Selection, str, Role]
ScoreName = tuple[Selection, str, Role, Selection]
_LOST = {"main": "No result", "folds": "No cross-validation", "competing": "No model of the competing exit"}


@dataclass(frozen=True)
class Fits:
    study: Study
    fits: dict[FitName, Entry | Failure]
    scores: dict[ScoreName, Entry | Failure]
    notes: list[Note] = field(default_factory=list)

    def files(self, split: Split, test: Test, needs: Needs) -> ScoreFiles:
        """Where one cell's scores are. What was not asked for is left out, and so cannot sway a result."""
        found = ScoreFiles({}, {}, {}, {})
        for model in self.study.models:
            for role in _scoring_roles(needs):
                if folder := _folder(self.scores.get((split.training, model, role, test.rows))):
                    getattr(found, role)[model] = folder
            wants_folds = needs.spare_out_of_fold or "folds" in _fitting_roles(self.study, model, needs)
            if wants_folds and (folder := _folder(self.fits.get((split.training, model, "folds")))):
                found.out_of_fold[model] = folder
        return found

    def main_fits(self, splits: list[Split]) -> Iterator[tuple[Split, str, Entry]]:
        for split in splits:
            for model in self.study.models:
                if isinstance(fit := self.fits.get((split.training, model, "main")), Entry):
                    yield split, model, fit


def _folder(result: Entry | Failure | None) -> Path | None:
    return result.folder if isinstance(result, Entry) else None


def _scoring_roles(needs: Needs) -> list[Role]:
    wanted: dict[Role, bool] = {"main": True, "folds": needs.fold_scores, "competing": needs.competing}
    return [role for role, is_wanted in wanted.items() if is_wanted]


def _fitting_roles(study: Study, model: str, needs: Needs) -> list[Role]:
    votes = any(spec.is_vote and model in spec.members for spec in study.models.values())
    return [*_scoring_roles(needs), *(["folds"] if votes or needs.out_of_fold else [])]  # type: ignore[list-item]


def fit_and_score(plan: Plan, runner: Runner) -> Fits:
    study = plan.setup.study
    recipes = plan.setup.recipes
    store = plan.cohort.store
    wanted = [(split, order.needs) for order in plan.orders for split in order.splits]
    names = {
        (split.training, model, role): None
        for split, needs in wanted
        for model in recipes
        for role in _fitting_roles(study, model, needs)
    }
    fit_jobs = {
        (rows, model, role): fit_job(store, rows, recipes[model], role) for rows, model, role in names
    }
    # The check mostly waits for an import, which the other workers can be making too.
    runner.when_idle(fit_jobs.values())
    check_models(plan.setup, plan.cohort, runner)
    tests = _tests_by_fit(plan)
    fits = runner.attempt(
        "Fitting", fit_jobs, then=lambda name, fit: [score_job(store, rows, fit) for rows in tests[name]]
    )
    scores = runner.attempt("Scoring", _score_jobs(store, fits, tests))
    results: dict[tuple, Entry | Failure] = {**fits, **scores}
    place_of = {split.training: split.name for order in reversed(plan.orders) for split in order.splits}
    failures = list(_failure_notes(place_of, results))
    if fits and not study.score_columns and not any(map(_folder, scores.values())):
        raise StudyError(f"{plan.setup.name}: no model could be fitted. {failures[0].text}")
    finished = (
        (model, place_of[training], role == "main", result)
        for (training, model, role, *_), result in results.items()
        if isinstance(result, Entry)
    )
    return Fits(study, fits, scores, [*failures, *warning_notes(finished)])


def _tests_by_fit(plan: Plan) -> dict[FitName, list[Selection]]:
    """The rows that each fit must score."""
    tests: dict[FitName, list[Selection]] = defaultdict(list)
    for order in plan.orders:
        for split, model, role in product(order.splits, plan.setup.recipes, _scoring_roles(order.needs)):
            own = tests[split.training, model, role]
            own += [test.rows for test in split.tests if test.rows not in own]
    return tests


def _score_jobs(
    store: Store, fits: dict[FitName, Entry | Failure], tests: dict[FitName, list[Selection]]
) -> dict[ScoreName, Job]:
    jobs = {
        (*name, rows): score_job(store, rows, fit)
        for name, fit in fits.items()
        if isinstance(fit, Entry)
        for rows in tests[name]
    }
    # In order of test rows, so that a worker seldom has to load new ones.
    return dict(sorted(jobs.items(), key=lambda job: job[0][3].years))


def _failure_notes(place_of: dict[Selection, str], results: dict[tuple, Entry | Failure]) -> Iterator[Note]:
    """One warning for each cause, naming the models and the training sets."""
    causes: dict[tuple[str, str, str], dict[str, None]] = {}
    for (training, model, role, *_), result in results.items():
        follows_from_main = role != "main" and isinstance(results[training, model, "main"], Failure)
        if isinstance(result, Failure) and not follows_from_main:
            causes.setdefault((role, result.reason, model), {})[place_of[training]] = None
    alike: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
    for (role, reason, model), names in causes.items():
        alike.setdefault((role, reason, tuple(names)), []).append(model)
    for (role, reason, places), models in alike.items():
        yield warning(
            "failed", f"{_LOST[role]} for {listing(models)} on {listing(places, most=7)}: {reason}."
        )
