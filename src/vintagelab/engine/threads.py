"""Keeps a job on one thread."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools is slow, and only an import can add one."""
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """Sums then run in one order, whatever the machine, and workers do not fight over cores."""
    return _thread_pools(len(sys.modules)).limit(limits=1)
