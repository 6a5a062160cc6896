"""Gives models their readable names in every table and figure, so that sections can work with their keys."""

from dataclasses import dataclass, replace

import polars as pl

from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Figure, Section, Table


@dataclass(frozen=True)
class Namer:
    models: dict[str, str]
    unmistakable: dict[str, str]
    """A model may share its key with a feature, which must keep its own name."""

    @classmethod
    def of(cls, context: Context) -> "Namer":
        models = {model: context.name(model) for model in context.study["models"]}
        features = context.study["data"].get("features", ())
        return cls(models, {model: name for model, name in models.items() if model not in features})

    def section(self, section: Section) -> Section:
        return replace(section, blocks=[self._block(block) for block in section.blocks])

    def _block(self, block: Block) -> Block:
        if isinstance(block, Table):
            return self._table(block)
        return self._figure(block) if isinstance(block, Figure) else block

    def _table(self, table: Table) -> Table:
        names = [self.models if "model" in heading.lower() else self.unmistakable for heading in table.header]
        rows = [[own.get(cell, cell) for own, cell in zip(names, row, strict=True)] for row in table.rows]
        return replace(table, header=[self.models.get(text, text) for text in table.header], rows=rows)

    def _figure(self, figure: Figure) -> Figure:
        columns = [column for column in figure.data if column.dtype == pl.String]
        data = figure.data.with_columns(column.replace(self._for(figure, column)) for column in columns)
        options = dict(figure.options)
        if options.get("colours") and "series" in figure.data:
            names = self._for(figure, figure.data["series"])
            options["colours"] = {names.get(key, key): colour for key, colour in options["colours"].items()}
        return replace(figure, data=data, options=options)

    def _for(self, figure: Figure, column: pl.Series) -> dict[str, str]:
        values = set(column.drop_nulls().unique())
        has_model_colours = column.name == "series" and self.models.keys() <= set(
            figure.options.get("colours") or ()
        )
        is_of_models = has_model_colours or values <= self.models.keys()
        return self.models if is_of_models else self.unmistakable
