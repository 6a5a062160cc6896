"""Keeps the cache to its size, by dropping what was least recently used.

A run holds a locked file for as long as it lives. Nothing used since the oldest live run began is dropped.
"""

import math
import os
import re
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import ByteSize, TypeAdapter, ValidationError

from vintagelab.engine.cache import RECORD, Cache
from vintagelab.engine.locks import is_held, locked
from vintagelab.errors import StudyError

DEFAULT_LIMIT = 10 * 10**9
_LIMIT = ".limit"
_RUNS = ".runs"
_KEY = re.compile("[0-9a-f]{32}")


class Stored(NamedTuple):
    last_used: float
    folder: Path
    size: int


class Kind(NamedTuple):
    entries: int
    size: int


class Usage(NamedTuple):
    folder: Path
    size: int
    limit: int
    live_runs: int
    kinds: dict[str, Kind]


def manage(folder: Path, limit: str | int | None, is_cleared: bool) -> Usage:
    """Set the limit or clear the cache, if asked, and say what it then holds."""
    cache = Cache(folder.resolve())
    if limit is not None:
        size = _bytes(limit)
        cache.open()
        (cache.root / _LIMIT).write_text(str(size))  # in the cache, so that all who share it keep to it
        trim(cache, size)
    if not folder.exists():
        return Usage(cache.root, 0, DEFAULT_LIMIT, 0, {})
    if is_cleared:
        cache.open()
        clear(cache)
    sizes = defaultdict(list)
    for entry in contents(cache):
        sizes[entry.folder.parent.name].append(entry.size)
    kinds = {kind: Kind(len(each), sum(each)) for kind, each in sorted(sizes.items())}
    with cache.lock():
        runs = len(live_runs(cache))
    return Usage(cache.root, sum(kind.size for kind in kinds.values()), limit_of(cache), runs, kinds)


@contextmanager
def in_use(cache: Cache) -> Iterator[None]:
    """The lease is a folder: its time is the run's start, by the same clock as the entries'."""
    lease = cache.root / _RUNS / uuid.uuid4().hex
    with ExitStack() as stack:
        with cache.lock():
            lease.mkdir(parents=True)
            stack.callback(_end_lease, cache, lease)
            stack.enter_context(locked(lease / "lock"))
        yield


def _end_lease(cache: Cache, lease: Path) -> None:
    with suppress(FileNotFoundError), cache.lock():
        shutil.rmtree(lease)


def limit_of(cache: Cache) -> int:
    """In bytes."""
    with suppress(FileNotFoundError, ValueError):
        return int((cache.root / _LIMIT).read_bytes())
    return DEFAULT_LIMIT


def _bytes(size: str | int) -> int:
    with suppress(ValidationError):
        if (count := int(TypeAdapter(ByteSize).validate_python(size))) >= 0:
            return count
    raise StudyError(f"--limit: '{size}' is not a size. Write one such as 500MB or 20GB.")


def contents(cache: Cache) -> list[Stored]:
    """Every entry, least recently used first. Other files in the folder are not ours, and are left out."""
    found = []
    for record in cache.root.glob(f"[a-z]*/*/{RECORD}"):
        if _KEY.fullmatch(record.parent.name):
            with suppress(FileNotFoundError):
                found.append(Stored(record.parent.stat().st_mtime, record.parent, _size(str(record.parent))))
    return sorted(found)


def _size(folder: str) -> int:
    with os.scandir(folder) as files:
        return sum(_size(file.path) if file.is_dir() else file.stat().st_size for file in files)


def trim(cache: Cache, limit: int) -> None:
    """Drop entries until the rest take at most `limit` bytes, or live runs are using all that is left."""
    entries = contents(cache)
    excess = sum(entry.size for entry in entries) - limit
    if excess <= 0:
        return
    with cache.lock():
        oldest_run = min(live_runs(cache), default=math.inf)
        for entry in entries:
            with suppress(FileNotFoundError):
                if excess > 0 and entry.folder.stat().st_mtime < oldest_run:
                    cache.discard(entry.folder)
                    excess -= entry.size


def clear(cache: Cache) -> None:
    """Drop every entry that no live run is using, and what killed runs left half-written."""
    trim(cache, 0)
    with cache.lock():
        if not live_runs(cache):
            cache.sweep(older_than_seconds=0)


def live_runs(cache: Cache) -> list[float]:
    """When each began. The caller holds the cache's lock."""
    starts = []
    for lease in (cache.root / _RUNS).glob("*"):
        if is_held(lease / "lock"):
            starts.append(lease.stat().st_mtime)
        else:
            shutil.rmtree(lease, ignore_errors=True)
    return starts
