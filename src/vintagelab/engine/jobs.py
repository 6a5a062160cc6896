"""A piece of work, and how a worker does it."""

import gc
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from vintagelab.engine.cache import Cache, Entry
from vintagelab.engine.code import Step, hash_package, hash_steps, resolve
from vintagelab.engine.keys import key_of
from vintagelab.errors import StudyError


@dataclass(frozen=True)
class Job:
    kind: str
    key: str
    write: Step
    """Called with an empty folder and `args`. It fills the folder, and returns what to record about it."""
    args: tuple[Any, ...]
    may_fail: bool = False
    """Whether the run goes on without it, as it does without one model on one vintage."""
    effort: float = 0.0
    """Long jobs start first, so that none is left running alone at the end."""
    calls: tuple[Step, ...] = ()
    """Code that `write` runs without importing it, because `args` name it."""

    @cached_property
    def address(self) -> str:
        """Its name in the cache: its key, and the code that it runs."""
        return key_of(self.key, hash_steps(self.write, *self.calls))


@dataclass(frozen=True)
class Failure:
    reason: str


@cache
def installation() -> str:
    """Differs between two processes unless they have the same code and libraries."""
    return key_of(hash_package())


def perform(cache: Cache, job: Job) -> Entry | Failure:
    try:
        return cache.build(job.kind, job.address, lambda folder: resolve(job.write)(folder, *job.args))
    except Exception as error:
        if not job.may_fail or isinstance(error, OSError | StudyError):
            raise
        text = str(error).strip().split("\n")[0][:300].rstrip(".")
        return Failure(text if type(error) is ValueError else f"{type(error).__name__}: {text}")
    finally:
        gc.collect(1)  # workers collect seldom, and a job's reference cycles may hold large arrays


def perform_on_cluster(cache: Cache, job: Job, caller: str) -> Entry | Failure:
    if installation() != caller:
        raise StudyError(
            "A worker has other versions of vintagelab or its libraries. Install the same everywhere."
        )
    if not cache.root.exists():
        raise StudyError(f"A worker cannot see the cache at {cache.root}. Put --cache on shared storage.")
    return perform(cache, job)
