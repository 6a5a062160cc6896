"""Plans the jobs that sample what was known in a month, and fit each model's hazards to it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vintagelab import months
from vintagelab.analyses.hazards.settings import HazardKeys, hazard_features
from vintagelab.designs.cohort import Cohort
from vintagelab.designs.lives import Lives
from vintagelab.engine.cache import Entry
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Failure, Job, Runner
from vintagelab.errors import StudyError
from vintagelab.models.hazards.learning_motion import Products
from vintagelab.models.recipe import Recipe
from vintagelab.notes import Note, warning
from vintagelab.report import wording as w
from vintagelab.study.monthly_data import PanelData
from vintagelab.study.schema import Study

_FITTING = "vintagelab.analyses.hazards.fitting"


class Fit(NamedTuple):
    """One model's hazards, as of one month."""

    sample: Entry
    by_cause: dict[str, Entry]

    @property
    def identity(self) -> list[str]:
        return [entry.key for entry in (self.sample, *self.by_cause.values())]

    @property
    def folders(self) -> tuple[Path, dict[str, Path]]:
        return self.sample.folder, {cause: entry.folder for cause, entry in self.by_cause.items()}


@dataclass(frozen=True)
class Fitted:
    samples: dict[int, Entry]
    fits: dict[tuple[int, str], Fit]
    notes: list[Note]


def lives_of(study: Study, cohort: Cohort, keys: HazardKeys) -> Lives:
    features = hazard_features(study)
    if keys.fix in features and keys.fix not in cohort.numeric:
        raise StudyError(f"data.features: '{keys.fix}' must be a number of months.")
    until = months.from_text(study.data.observed_until) if study.data.observed_until else None
    return Lives(cohort.store, features, study.outcome, until, tuple(cohort.economy.offered))


def products_of(study: Study, keys: HazardKeys) -> Products:
    own = {}
    if isinstance(study.data, PanelData):
        own = {name: role for role in ("balance", "rate") if (name := getattr(study.data.columns, role))}
    return Products(keys.fix, own)


def fit_hazards(
    study: Study,
    keys: HazardKeys,
    recipes: Mapping[str, Recipe],
    cohort: Cohort,
    runner: Runner,
    as_ofs: Sequence[int],
) -> Fitted:
    lives = lives_of(study, cohort, keys)
    settings = (products_of(study, keys), keys.sample, study.seed)
    sampling = {}
    for as_of in as_ofs:
        economy = cohort.economy.frozen(as_of)
        seen = lives.as_seen_in(as_of)
        key = key_of(seen.identity, as_of, economy.identity, *settings)
        sampling[as_of] = Job(
            "fits", key, f"{_FITTING}:write_sample", (seen, as_of, economy, *settings), may_fail=True
        )
    sampled = runner.attempt("Sampling months", sampling)
    samples = {as_of: entry for as_of, entry in sampled.items() if isinstance(entry, Entry)}

    fitting = {
        (as_of, model, cause): Job(
            "fits",
            key_of(sample.key, recipe.identity, cause),
            f"{_FITTING}:write_hazard",
            (sample.folder, recipe, cause, study.seed),
            may_fail=True,
            effort=events,
        )
        for as_of, sample in samples.items()
        for model, recipe in recipes.items()
        for cause, events in sample.meta["events"].items()
    }
    found = runner.attempt("Fitting hazards", fitting)
    failed = {
        (as_of, model): result for (as_of, model, _), result in found.items() if isinstance(result, Failure)
    }
    fits = {
        (as_of, model): Fit(sample, {cause: found[as_of, model, cause] for cause in sample.meta["events"]})  # type: ignore[misc]
        for as_of, sample in samples.items()
        for model in recipes
        if (as_of, model) not in failed
    }
    failures = {
        (as_of, "any model"): result for as_of, result in sampled.items() if isinstance(result, Failure)
    }
    notes = [
        warning("failed", f"No hazards for {model} as of {months.to_text(as_of)}: {failure.reason}.")
        for (as_of, model), failure in (failures | failed).items()
    ]
    if not fits:
        raise StudyError(notes[0].text)
    notes += [Note(*note) for sample in samples.values() for note in sample.meta["notes"]]
    return Fitted(samples, fits, list(dict.fromkeys([*notes, *_thin_fits(samples), *_unused_models(study)])))


def _thin_fits(samples: Mapping[int, Entry]) -> Iterator[Note]:
    places: dict[str, list[str]] = {}
    for as_of, sample in samples.items():
        for text in sample.meta["thin"]:
            places.setdefault(text, []).append(months.to_text(as_of))
    for text, names in places.items():
        yield warning("hazards", f"As of {w.listing(names)}, {text}")


def _unused_models(study: Study) -> Iterator[Note]:
    if unfitted := [name for name, spec in study.models.items() if not spec.is_fitted]:
        yield Note("hazards", f"Existing scores and ensembles have no hazards: {w.listing(unfitted)}.")
