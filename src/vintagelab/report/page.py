"""Renders a report as one HTML file."""

import json
from base64 import b64encode
from pathlib import Path
from typing import TYPE_CHECKING

from vintagelab.report import heading
from vintagelab.report.document import Document
from vintagelab.report.first_page import STATUSES

if TYPE_CHECKING:
    from jinja2 import Environment

_LARGEST_SVG = 350_000
"""A figure of very many tiles is embedded as its PNG, which keeps the page small."""


def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

    templates = Environment(
        loader=PackageLoader("vintagelab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Long names may wrap at their underscores, so that wide tables fit.
    templates.filters["breakable"] = lambda text: Markup("_<wbr>").join(text.split("_"))
    templates.globals["statuses"] = STATUSES
    return templates


def _embedded(svg: Path) -> str:
    if svg.stat().st_size <= _LARGEST_SVG:
        return f"data:image/svg+xml;base64,{b64encode(svg.read_bytes()).decode()}"
    return f"data:image/png;base64,{b64encode(svg.with_suffix('.png').read_bytes()).decode()}"


def render(document: Document, figures: Path) -> str:
    """`figures` is the folder that holds their files."""
    manifest = document.context.manifest
    images = {
        figure.name: (number, _embedded(figures / f"{figure.name}.svg"))
        for number, figure in enumerate(document.figures, 1)
    }
    template = _templates().get_template("report.html")
    return template.render(
        document=document,
        manifest=manifest,
        subtitle=heading.describe_study(document.context),
        date=heading.describe_date(document.context),
        images=images,
        table_numbers={table.name: number for number, table in enumerate(document.tables, 1)},
        settings=json.dumps(manifest["study"], indent=2, ensure_ascii=False),
    )


def render_summary(document: Document, names: list[str]) -> str:
    """What a notebook shows."""
    return _templates().get_template("summary.html").render(document=document, names=names)
