"""Keeps the frames that a worker loaded last, since neighbouring jobs mostly want the same rows."""

import threading
from collections.abc import Callable, Hashable

import polars as pl

_MOST_FRAMES = 12


class RecentFrames:
    """Holds the latest frame, and earlier ones within a budget. Room is made before a load, not after."""

    def __init__(self, budget_bytes: int) -> None:
        self.budget_bytes = budget_bytes
        self._frames: dict[Hashable, pl.DataFrame] = {}
        self._lock = threading.RLock()  # a Dask worker may have several threads

    def get(self, key: Hashable, load: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        with self._lock:
            frame = self._frames.pop(key, None)
            if frame is None:
                self._make_room()
                frame = load()
            self._frames[key] = frame
            return frame

    def _make_room(self) -> None:
        while len(self._frames) >= _MOST_FRAMES or self._size() > self.budget_bytes:
            del self._frames[next(iter(self._frames))]

    def _size(self) -> float:
        return sum(frame.estimated_size() for frame in self._frames.values())
