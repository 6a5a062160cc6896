"""Puts the sections in order and renders them as one HTML file."""

import json
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from vintagelab.report import appendix
from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Figure, Section, Table

_LARGEST_SVG = 350_000
"""A figure of very many tiles is embedded as its PNG, which keeps the page small."""


@dataclass(frozen=True)
class Document:
    context: Context
    sections: list[Section]
    appendix: list[Section]

    @property
    def findings(self) -> list[str]:
        found = [finding.text for section in self.sections for finding in section.headline]
        return found or ["No test period could be evaluated, so there is no finding."]

    @property
    def warnings(self) -> list[str]:
        return self.context.tables["notes"].filter(level="warning")["text"].to_list()

    @property
    def _blocks(self) -> list[Block]:
        return [block for section in self.sections + self.appendix for block in section.blocks]

    @property
    def key_figure(self) -> Figure | None:
        return next(
            (
                block
                for block in self._blocks
                if isinstance(block, Figure) and block.may_lead and len(block.data)
            ),
            None,
        )

    @property
    def figures(self) -> list[Figure]:
        figures = [block for block in self._blocks if isinstance(block, Figure) and len(block.data)]
        return sorted(figures, key=lambda figure: figure is not self.key_figure)

    @property
    def tables(self) -> list[Table]:
        return [block for block in self._blocks if isinstance(block, Table) and block.rows]


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("vintagelab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Long model names may wrap at their underscores, so that wide tables fit.
    templates.filters["breakable"] = lambda text: Markup("_<wbr>").join(text.split("_"))
    return templates


def _embedded(svg: Path) -> str:
    kind, path = ("svg+xml", svg) if svg.stat().st_size <= _LARGEST_SVG else ("png", svg.with_suffix(".png"))
    return f"data:image/{kind};base64,{b64encode(path.read_bytes()).decode()}"


def render(document: Document, figures: Path) -> str:
    manifest = document.context.manifest
    return (
        _templates()
        .get_template("report.html")
        .render(
            document=document,
            manifest=manifest,
            subtitle=appendix.describe_study(document.context),
            images={
                figure.name: (number, _embedded(figures / f"{figure.name}.svg"))
                for number, figure in enumerate(document.figures, 1)
            },
            table_numbers={table.name: number for number, table in enumerate(document.tables, 1)},
            settings=json.dumps(manifest["study"], indent=2, ensure_ascii=False),
        )
    )


def render_summary(document: Document, names: list[str]) -> str:
    """What a notebook shows."""
    return _templates().get_template("summary.html").render(document=document, names=names)
