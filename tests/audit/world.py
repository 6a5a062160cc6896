"""A world whose truth is known, and how often whole studies of it answer yes."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import vintagelab

MOST_FALSE = 0.07
COVERAGE = (0.85, 0.95)


@dataclass(frozen=True)
class World:
    name: str
    make: Callable
    """Takes a seed, and returns a study and its frame of loans."""
    false: tuple[str, ...] = ()
    """The questions to which any `yes` is a false claim here."""
    true: dict[str, float] | None = None
    """The questions whose right answer is `yes`, each with the least power that passes."""
    studies: int = 1000
    is_right: pl.Expr | None = None
    """Which `yes` rows count as finding the truth. By default, any."""
    is_hopeless: bool = False
    """Whether no test could keep its size here, so that the rate is shown and not judged."""
    shares: Callable | None = None
    """Takes the results, and says whether each 90% band held. The rates must lie within `COVERAGE`."""


def every_world():
    files = sorted(Path(__file__).parent.glob("worlds_*.py"))
    return [world for file in files for world in import_module(f"audit.{file.stem}").WORLDS]


def answers(world, seed):
    """For each question: whether one study tested it, and whether any row is yes, or all are no."""
    study, loans = world.make(seed)
    with TemporaryDirectory() as cache:
        results = vintagelab.run(study, data=loans, cache=cache, jobs=1, quiet=True)
    said = Counter(world.shares(results) if world.shares else {})
    for question in (*world.false, *(world.true or ())):
        rows = results.verdicts.filter(question=question)
        shown = rows.filter(answer="yes")
        if question not in world.false and world.is_right is not None:
            shown = shown.filter(world.is_right)
        said[question, "tested"] = rows["p_value"].count() > 0
        said[question, "yes"] = len(shown) > 0
        said[question, "no"] = len(rows) > 0 and (rows["answer"] == "no").all()
    return said


def tally(world, seeds):
    total = Counter()
    for seed in seeds:
        total.update(answers(world, seed))
    return total
