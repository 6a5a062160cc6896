"""The jobs that sample loan-months and fit one exit's hazard."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from vintagelab.checks.series import too_little_seen
from vintagelab.designs.lives import Lives
from vintagelab.engine.threads import one_thread
from vintagelab.models.hazards.competing import Hazards
from vintagelab.models.hazards.exits import CAUSES
from vintagelab.models.hazards.hazard import FEWEST_EVENTS, fit_hazard
from vintagelab.models.hazards.learning_motion import Products, learn_motion
from vintagelab.models.hazards.motion import AGE
from vintagelab.models.hazards.sampling import Sample, sample_months
from vintagelab.models.recipe import Recipe
from vintagelab.sources.macro.economy import Economy


def save(path: Path, value: object) -> None:
    path.write_bytes(cloudpickle.dumps(value))


def load(path: Path) -> Any:
    return cloudpickle.loads(path.read_bytes())


def write_sample(
    folder: Path, lives: Lives, as_of: int, economy: Economy, products: Products, size: int, seed: int
) -> dict[str, Any]:
    motion, notes = learn_motion(lives, as_of, economy, products)
    sample = sample_months(lives, as_of, motion, economy, size, seed)
    save(folder / "sample.pickle", sample)
    save(folder / "outline.pickle", sample.outline)
    events = {cause: int((sample.cause == place).sum()) for place, cause in enumerate(CAUSES)}
    seen = [name for name in motion.economic if sample.x[name].count()]
    return {
        "events": {cause: count for cause, count in events.items() if count},
        "oldest": sample.x[AGE].max(),
        "ranges": {name: (sample.x[name].min(), sample.x[name].max()) for name in seen},
        "thin": [*_too_few_events(events), *_too_little_of_a_series(sample, economy)],
        "notes": notes,
    }


def _too_few_events(events: dict[str, int]) -> Iterator[str]:
    if not events["default"]:
        yield "no default had been seen, so none is forecast."
    for cause in ("default", "prepayment", "transfer"):
        if 0 < events[cause] < FEWEST_EVENTS:
            yield (
                f"under {FEWEST_EVENTS} {cause}s had been seen, so every loan is given the same chance of "
                "one."
            )


def _too_little_of_a_series(sample: Sample, economy: Economy) -> Iterator[str]:
    months = np.unique(sample.month)
    for series in economy.series:
        if set(series.spec.features(series.name)) & set(sample.outline.motion.economic) and too_little_seen(
            series, months
        ):
            yield (
                f"the hazards have seen too little of '{series.name}' to learn its effect, so distrust what "
                "scenarios of it show."
            )


def write_hazard(folder: Path, sample: Path, recipe: Recipe, cause: str, seed: int) -> dict[str, Any]:
    recipe.blank()  # a pool of threads can be limited only once its library is loaded
    with one_thread():
        hazard = fit_hazard(recipe, load(sample / "sample.pickle"), cause, seed)
    save(folder / "hazard.pickle", hazard)
    return {"events": hazard.events, "shock": hazard.errors.shocks.size}


def load_hazards(sample: Path, by_cause: dict[str, Path]) -> Hazards:
    hazards = {cause: load(folder / "hazard.pickle") for cause, folder in by_cause.items()}
    return Hazards.of(load(sample / "outline.pickle"), hazards)
