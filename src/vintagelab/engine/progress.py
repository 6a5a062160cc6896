"""A bar for each stage, where someone is watching."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")


class Bars:
    def __init__(self, quiet: bool, stack: ExitStack) -> None:
        self._quiet = quiet
        self._stack = stack

    @cached_property
    def _progress(self) -> "Progress | None":
        if self._quiet:
            return None
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

        console = Console(stderr=True)
        if not (console.is_terminal or console.is_jupyter):
            return None
        columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        return self._stack.enter_context(Progress(*columns, console=console, refresh_per_second=4))

    def track(self, stage: str, items: Iterable[Item], done: int, total: int) -> Iterator[Item]:
        if not self._progress:
            yield from items
            return
        bar = self._progress.add_task(stage, total=total, completed=done)
        for item in items:
            self._progress.advance(bar)
            yield item
