"""Where jobs run: in local worker processes, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import NamedTuple

from vintagelab.engine.cache import Cache
from vintagelab.engine.garbage import collect_garbage_seldom
from vintagelab.engine.jobs import Job, installation, perform, perform_on_cluster
from vintagelab.errors import StudyError

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")
_RETURN_MEMORY_SOON = {"_RJEM_MALLOC_CONF": "dirty_decay_ms:300,muzzy_decay_ms:0"}
"""polars' allocator would keep freed pages for a second and a half, by when the next job has its own."""


class Workers(NamedTuple):
    submit: Callable[[Cache, Job], Future]
    slots: int
    """How many jobs they run at once."""


def usable_cores() -> int:
    from joblib import cpu_count

    return cpu_count()


@contextmanager
def local_workers(count: int, preload: Sequence[str] = ()) -> Iterator[Workers]:
    """They start at once, and import the modules in `preload` while the caller is busy with other things."""
    # loky starts fresh processes, as polars needs, and does not rerun the caller's script in them.
    from joblib.externals.loky import ProcessPoolExecutor

    env = dict.fromkeys(_ONE_THREAD, "1") | _RETURN_MEMORY_SOON | {"MPLBACKEND": "agg"}
    executor = ProcessPoolExecutor(count, env=env, initializer=_start, initargs=(os.getpid(), preload))
    try:
        executor.submit(os.getpid)  # loky starts them on the first call
        yield Workers(lambda cache, job: executor.submit(perform, cache, job), count)
    except BrokenExecutor:
        raise StudyError(
            "A worker process died, most likely for want of memory. Finished work is kept: run again "
            "with fewer --jobs."
        ) from None
    finally:
        executor.shutdown(kill_workers=True)


def _start(parent: int, preload: Sequence[str]) -> None:
    from joblib.externals.loky import process_executor

    # loky takes a worker that grows by 300 MB for a leak, and restarts it. Ours grow by loading a vintage.
    process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if os.name == "posix":
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    collect_garbage_seldom()
    for module in preload:
        with suppress(Exception):  # the job that needs it will say what is wrong
            import_module(module)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise StudyError("--scheduler needs Dask. Install vintagelab with its [dask] extra.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StudyError(
            f"--scheduler: cannot reach {address} ({error}). Start `dask scheduler` there."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise StudyError(
                f"--scheduler: {address} has no workers. Start `dask worker {address}`."
            ) from None
        executor = client.get_executor(pure=False)
        try:
            yield Workers(
                lambda cache, job: executor.submit(perform_on_cluster, cache, job, installation()),
                sum(client.nthreads().values()),
            )
        except KilledWorker:
            raise StudyError(
                "One job ended every Dask worker that tried it, most likely for want of memory. Finished "
                "work is kept: give each worker more (--memory-limit), and run again."
            ) from None
