"""Python's garbage collector, in the processes that are ours alone."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_garbage_seldom() -> None:
    """Imports and figures make many objects, and scanning them is wasted time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python would scan them all once more as it exits
