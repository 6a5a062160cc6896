"""Runs batches of jobs, skipping those that the cache already holds."""

import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from vintagelab.engine import workers
from vintagelab.engine.cache import Cache, Entry
from vintagelab.engine.code import Step, hash_package, hash_steps, resolve
from vintagelab.engine.keys import key_of
from vintagelab.errors import StudyError

Name = TypeVar("Name", bound=Hashable)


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


def _installation() -> str:
    return key_of(hash_package())


def _perform(cache: Cache, job: Job, caller: str) -> Entry | Failure:
    if _installation() != caller:
        raise StudyError(
            "A worker has other versions of vintagelab or its libraries. Install the same everywhere."
        )
    if not cache.root.exists():
        raise StudyError(f"A worker cannot see the cache at {cache.root}. Put --cache on shared storage.")
    try:
        return cache.build(job.kind, job.address, lambda folder: resolve(job.write)(folder, *job.args))
    except Exception as error:
        if not job.may_fail or isinstance(error, OSError | StudyError):
            raise
        text = str(error).strip().split("\n")[0][:300].rstrip(".")
        return Failure(text if type(error) is ValueError else f"{type(error).__name__}: {text}")


class Runner:
    def __init__(
        self, cache: Path, jobs: int | None = None, scheduler: str | None = None, quiet: bool = True
    ) -> None:
        if jobs is not None and jobs < 1:
            raise StudyError("--jobs must be 1 or more.")
        self.cache, self.jobs, self.scheduler = Cache(cache.resolve()), jobs, scheduler
        self.timings: dict[str, dict[str, float]] = {}
        self._stack = ExitStack()
        self._executor: Executor | None = None
        console = Console(stderr=True)
        self._progress = Progress(
            *(TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()),
            console=console,
            disable=quiet or not (console.is_terminal or console.is_jupyter),
            refresh_per_second=4,
        )

    def __enter__(self) -> Self:
        self.cache.open()
        if not self._progress.disable:
            self._stack.enter_context(self._progress)
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def attempt(
        self, stage: str, jobs: Mapping[Name, Job], before: Callable[[], None] | None = None
    ) -> dict[Name, Entry | Failure]:
        """Every job's entry or failure. `before` is called only if there is something to compute."""
        started = time.perf_counter()
        distinct = {job.address: job for job in jobs.values()}
        done: dict[str, Entry | Failure] = {
            key: entry for key, job in distinct.items() if (entry := self.cache.find(job.kind, key))
        }
        pending = sorted(
            (job for key, job in distinct.items() if key not in done), key=lambda job: -job.effort
        )
        if pending:
            if before:
                before()
            bar = self._progress.add_task(stage, total=len(distinct), completed=len(done))
            for job, result in self._compute(pending):
                done[job.address] = result
                self._progress.advance(bar)
        timing = self.timings.setdefault(stage, {"seconds": 0, "jobs": 0, "computed": 0})
        for name, amount in {
            "seconds": time.perf_counter() - started,
            "jobs": len(distinct),
            "computed": len(pending),
        }.items():
            timing[name] = round(timing[name] + amount, 3)
        return {name: done[job.address] for name, job in jobs.items()}

    def run(self, stage: str, jobs: Mapping[Name, Job]) -> dict[Name, Entry]:
        """For jobs that cannot fail without ending the run."""
        return {name: entry for name, entry in self.attempt(stage, jobs).items() if isinstance(entry, Entry)}

    def keep_jobs_apart(self) -> None:
        """Run no more jobs in this process.

        Unpickling a notebook's class here would overwrite the live one.
        """
        if not (self._executor or self.scheduler):
            self._executor = self._stack.enter_context(
                workers.local_workers(self.jobs or workers.usable_cores())
            )

    def run_one(self, stage: str, job: Job) -> Entry:
        return self.run(stage, {0: job})[0]

    def _compute(self, jobs: list[Job]) -> Iterator[tuple[Job, Entry | Failure]]:
        if not self._executor and self.scheduler:
            self._executor = self._stack.enter_context(workers.cluster_workers(self.scheduler))
        if not self._executor and len(jobs) > 1 and (count := self.jobs or workers.usable_cores()) > 1:
            self._executor = self._stack.enter_context(workers.local_workers(count))
        if not self._executor:
            yield from ((job, _perform(self.cache, job, _installation())) for job in jobs)
            return
        try:
            futures = {self._executor.submit(_perform, self.cache, job, _installation()): job for job in jobs}
            yield from ((futures[future], future.result()) for future in as_completed(futures))
        except BrokenExecutor:
            raise StudyError(
                "A worker process died, most likely for want of memory. Finished work is kept: run again "
                "with fewer --jobs."
            ) from None
