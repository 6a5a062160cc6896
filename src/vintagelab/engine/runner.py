"""Runs batches of jobs, skipping those that the cache already holds."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from vintagelab.engine import upkeep
from vintagelab.engine.cache import Cache, Entry
from vintagelab.engine.jobs import Failure, Job, perform
from vintagelab.engine.progress import Bars
from vintagelab.engine.workers import Workers, cluster_workers, local_workers, usable_cores
from vintagelab.errors import StudyError

__all__ = ["Failure", "Job", "Runner"]

Name = TypeVar("Name", bound=Hashable)


def _longest_first(jobs: Iterable[Job]) -> list[Job]:
    return sorted(jobs, key=lambda job: -job.effort)


class Runner:
    """While it is open, no other run drops from the cache what this one has used."""

    def __init__(
        self, cache: Path, jobs: int | None = None, scheduler: str | None = None, quiet: bool = True
    ) -> None:
        if jobs is not None and jobs < 1:
            raise StudyError("--jobs must be 1 or more.")
        self.cache = Cache(cache.resolve())
        self.jobs = jobs
        self.scheduler = scheduler
        self.timings: dict[str, dict[str, float]] = {}
        self._stack = ExitStack()
        self._bars = Bars(quiet, self._stack)
        self._workers: Workers | None = None
        self._preload: Sequence[str] = ()
        self._may_work_here = not scheduler
        self._spare: deque[Job] = deque()
        self._started_early: dict[str, Future] = {}

    def __enter__(self) -> Self:
        self.cache.open()
        self._stack.callback(self._trim)
        self._stack.enter_context(upkeep.in_use(self.cache))
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def attempt(
        self, stage: str, jobs: Mapping[Name, Job], then: Callable[[Name, Entry], list[Job]] | None = None
    ) -> dict[Name, Entry | Failure]:
        """Every job's entry or failure. `then` gives the later jobs that a new entry makes possible."""
        started = time.perf_counter()
        distinct = {job.address: job for job in jobs.values()}
        done: dict[str, Entry | Failure] = {
            address: entry
            for address, job in distinct.items()
            if address not in self._started_early and (entry := self.cache.find(job.kind, address))
        }
        pending = [job for address, job in distinct.items() if address not in done]
        if pending:
            results = self._compute(_longest_first(pending))
            names = {job.address: name for name, job in jobs.items()}
            for address, result in self._bars.track(stage, results, len(done), len(distinct)):
                done[address] = result
                if then and self._workers and isinstance(result, Entry):
                    self.when_idle(then(names[address], result))
        self._record(stage, seconds=time.perf_counter() - started, jobs=len(distinct), computed=len(pending))
        return {name: done[job.address] for name, job in jobs.items()}

    def run(self, stage: str, jobs: Mapping[Name, Job]) -> dict[Name, Entry]:
        """For jobs that cannot fail without ending the run."""
        return {name: entry for name, entry in self.attempt(stage, jobs).items() if isinstance(entry, Entry)}

    def run_one(self, stage: str, job: Job) -> Entry:
        return self.run(stage, {0: job})[0]

    @contextmanager
    def preparing_for(self, modules: Sequence[str]) -> Iterator[None]:
        """For early jobs on which all else depends: if one is not cached, much work will follow.

        Workers then start at once, and import these modules while this process does that job.
        """
        self._preload = modules
        yield
        self._preload = ()

    def when_idle(self, jobs: Iterable[Job]) -> None:
        """Offer jobs that a later stage will ask for, to fill workers that wait for a stage's last job."""
        self._spare.extend(_longest_first(jobs))

    def keep_jobs_apart(self) -> None:
        """Run no more jobs in this process.

        Unpickling a notebook's class here would overwrite the live one.
        """
        self._may_work_here = False

    def _compute(self, jobs: list[Job]) -> Iterator[tuple[str, Entry | Failure]]:
        if (len(jobs) > 1 or self._preload) and self._worker_count > 1:
            self._start_workers()
        if self._workers and len(jobs) > 1:
            self._may_work_here = False  # they are warm from now on, and memory stays with them
        if self._may_work_here:
            return ((job.address, perform(self.cache, job)) for job in jobs)
        return self._delegate(jobs, self._start_workers())

    def _delegate(self, jobs: list[Job], workers: Workers) -> Iterator[tuple[str, Entry | Failure]]:
        futures = {}
        for job in jobs:
            early = self._started_early.pop(job.address, None)
            futures[early or workers.submit(self.cache, job)] = job.address
        asked = set(futures.values())
        self._spare = deque(job for job in self._spare if job.address not in asked)
        finished: SimpleQueue[Future] = SimpleQueue()
        for future in futures:
            future.add_done_callback(finished.put)
        while futures:
            if self._is_idle(workers, len(futures)) and (spare := self._start_spare(workers)):
                spare.add_done_callback(finished.put)
            elif (future := finished.get()) in futures:
                yield futures.pop(future), future.result()

    def _is_idle(self, workers: Workers, running: int) -> bool:
        free = workers.slots - running
        return free > 0 and free > sum(not future.done() for future in self._started_early.values())

    def _start_spare(self, workers: Workers) -> Future | None:
        while self._spare:
            job = self._spare.popleft()
            if job.address not in self._started_early and not self.cache.find(job.kind, job.address):
                return self._started_early.setdefault(job.address, workers.submit(self.cache, job))
        return None

    @property
    def _worker_count(self) -> int:
        return self.jobs or usable_cores()

    def _start_workers(self) -> Workers:
        if not self._workers:
            self._workers = self._stack.enter_context(
                cluster_workers(self.scheduler)
                if self.scheduler
                else local_workers(self._worker_count, self._preload)
            )
        return self._workers

    def _record(self, stage: str, **amounts: float) -> None:
        timing = self.timings.setdefault(stage, dict.fromkeys(amounts, 0))
        for name, amount in amounts.items():
            timing[name] = round(timing[name] + amount, 3)

    def _trim(self) -> None:
        if any(timing["computed"] for timing in self.timings.values()):
            upkeep.trim(self.cache, upkeep.limit_of(self.cache))
