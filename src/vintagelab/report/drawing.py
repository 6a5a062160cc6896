"""Builds a figure from its description, and saves it as SVG, PDF and PNG."""

import threading
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
import polars as pl
from plotnine import ggplot
from pypdfium2 import PdfDocument

from vintagelab.report.parts import Figure

_LONGEST_LABEL = 30
_DPI = 150
_STYLE: Any = {"svg.hashsalt": "vintagelab", "text.hinting": "no_hinting", "pdf.compression": 1}
_HARMLESS = (
    "Glyph .* missing from font",  # a box stands in for the character, and the tables have the text
    "geom_path: Each group consist of only one observation",  # its point is drawn
)
_ONE_AT_A_TIME = threading.Lock()
"""matplotlib's settings are global, and a Dask worker may have several threads."""


def _fit(text: str) -> str:
    """Short enough for an axis, and never read as mathematics."""
    text = " ".join(text.split())
    short = (
        text
        if len(text) <= _LONGEST_LABEL
        else f"{text[: _LONGEST_LABEL - 13]}\N{HORIZONTAL ELLIPSIS}{text[-12:]}"
    )
    return short.replace("$", r"\$")


def _distinct_labels(texts: list[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for text in texts:
        labels[text] = _fit(text) + "'" * sum(other.rstrip("'") == _fit(text) for other in labels.values())
    return labels


def build(figure: Figure) -> ggplot:
    """Text columns become categories in order of appearance, or for models in the study's order."""
    options = dict(figure.options)
    data: dict[str, Any] = {}
    for column in figure.data:
        if column.dtype != pl.String:
            data[column.name] = column.cast(pl.Float64).to_numpy()
        elif column.name == "label":
            data[column.name] = column.fill_null("").str.replace_all("$", r"\$", literal=True).to_list()
        else:
            order = column.unique(maintain_order=True).to_list()
            is_coloured = column.name == "series" and options.get("colours")
            labels = _distinct_labels(
                [name for name in options["colours"] if name in order] if is_coloured else order
            )
            data[column.name] = pd.Categorical(column.replace(labels).to_list(), list(labels.values()))
            if is_coloured:
                options["colours"] = {label: options["colours"][name] for name, label in labels.items()}
    return import_module(figure.module).draw(pd.DataFrame(data), **options)


def save(folder: Path, figure: Figure) -> None:
    # Fixed ids and no dates, so that the same figure is the same file.
    with _ONE_AT_A_TIME, mpl.rc_context(_STYLE), warnings.catch_warnings():
        for message in _HARMLESS:
            warnings.filterwarnings("ignore", message)
        drawn = build(figure).draw()
        drawn.get_layout_engine().execute(drawn)  # type: ignore[union-attr]
        drawn.set_layout_engine(None)  # or each file would be drawn twice, once to lay it out
        drawn.savefig(folder / "figure.svg", metadata={"Date": None, "Creator": None})
        drawn.savefig(folder / "figure.pdf", metadata={"CreationDate": None, "Creator": None})
        # Four times as fast as having matplotlib draw it a third time.
        with PdfDocument((folder / "figure.pdf").read_bytes()) as pdf:
            picture = pdf[0].render(_DPI / 72, rev_byteorder=True).to_pil()
            picture.save(folder / "figure.png", dpi=(_DPI, _DPI), compress_level=1)
