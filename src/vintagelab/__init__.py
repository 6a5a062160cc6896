"""Temporal drift and back-testing studies of credit models."""

from typing import TYPE_CHECKING, Any

from vintagelab.errors import StudyError

if TYPE_CHECKING:
    from vintagelab.api import Results, cache, compare, init, load, plan, redraw, run, simulate

__all__ = ["Results", "StudyError", "cache", "compare", "init", "load", "plan", "redraw", "run", "simulate"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `vintagelab --help` answers at once.
    if name == "__version__":
        from importlib.metadata import version

        return version("vintagelab")
    if name in __all__:
        from vintagelab import api

        return getattr(api, name)
    raise AttributeError(f"module 'vintagelab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
