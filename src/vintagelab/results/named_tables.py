"""What the Python API returns."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from vintagelab.errors import suggest
from vintagelab.report import page
from vintagelab.report.document import Document
from vintagelab.results.document import compose
from vintagelab.tables import texts

if TYPE_CHECKING:
    from plotnine import ggplot


class NamedTables(Mapping[str, pl.DataFrame]):
    """polars frames by name, as `tables["auc"]` or `tables.auc`."""

    def __init__(self, tables: dict[str, pl.DataFrame]) -> None:
        self.tables = tables

    def __getitem__(self, name: str) -> pl.DataFrame:
        if name not in self.tables:
            raise KeyError(f"There is no table '{name}'. {suggest(name, self.tables)}")
        return self.tables[name]

    def __getattr__(self, name: str) -> pl.DataFrame:
        if name not in vars(self).get("tables", {}):
            raise AttributeError(f"There is no table '{name}'. {suggest(name, vars(self).get('tables', {}))}")
        return self.tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    @property
    def warnings(self) -> list[str]:
        """What the top of the report warns of."""
        return self.notes.filter(level="warning")["text"].to_list()

    def __repr__(self) -> str:
        return "\n".join([*(f"Warning: {text}" for text in self.warnings), f"Tables: {', '.join(self)}"])


class Results(NamedTables):
    """A study's tables, its findings in words, and its figures.

    `manifest` holds the resolved study and the run's record, and `folder` is where it was written, or None.
    """

    def __init__(
        self, manifest: dict[str, Any], tables: dict[str, pl.DataFrame], folder: Path | None
    ) -> None:
        super().__init__(tables)
        self.manifest = manifest
        self.folder = folder

    @cached_property
    def _document(self) -> Document:
        return compose(self.manifest, self.tables)

    @property
    def findings(self) -> list[str]:
        """Each question's finding in whole sentences, in the order of the report's sections."""
        return self._document.findings

    @property
    def warnings(self) -> list[str]:
        """What the top of the report warns of."""
        return self._document.warnings

    @property
    def board(self) -> pl.DataFrame:
        """The report's first page, worst first: `status`, `question`, `answer`, `figure` and `text`.

        `status` is `problem`, `open` (the data cannot tell), `clear`, or `fact` (nothing is claimed).
        """
        schema = texts("status question answer figure text")
        return pl.DataFrame([row.finding._asdict() for row in self._document.board], schema=schema)

    @cached_property
    def figures(self) -> dict[str, "ggplot"]:
        """The report's figures. Add a theme, scale or label to restyle one."""
        from vintagelab.report.drawing import build

        return {figure.name: build(figure) for figure in self._document.figures}

    def __repr__(self) -> str:
        return "\n".join([*self.findings, super().__repr__()])

    def _repr_html_(self) -> str:
        return page.render_summary(self._document, list(self))
