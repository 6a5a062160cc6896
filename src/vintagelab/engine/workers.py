"""Where jobs run: in this process, in local worker processes, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from vintagelab.errors import StudyError

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")


def usable_cores() -> int:
    from joblib import cpu_count

    return cpu_count()


@contextmanager
def local_workers(count: int) -> Iterator[Executor]:
    # loky starts fresh processes, as polars needs, and does not rerun the caller's script in them.
    from joblib.externals.loky import ProcessPoolExecutor

    env = dict.fromkeys(_ONE_THREAD, "1") | {"MPLBACKEND": "agg"}
    executor = ProcessPoolExecutor(count, env=env, initializer=_follow_parent, initargs=(os.getpid(),))
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    from joblib.externals.loky import process_executor

    # loky takes a worker that grows by 300 MB for a leak, and restarts it. Ours grow by loading a vintage.
    process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster_workers(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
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
        yield client.get_executor(pure=False)
