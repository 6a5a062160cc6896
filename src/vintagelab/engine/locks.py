"""Locks on files. The operating system releases them when their process ends, however it ends."""

from contextlib import AbstractContextManager
from pathlib import Path

from locket import LockError, lock_file

__all__ = ["LockError", "is_held", "locked"]


def locked(path: Path, wait: bool = True) -> AbstractContextManager[object]:
    """Without `wait`, entering raises `LockError` if another process or thread holds it."""
    return lock_file(str(path), timeout=None if wait else 0)


def is_held(path: Path) -> bool:
    try:
        with locked(path, wait=False):
            return False
    except LockError:
        return True
