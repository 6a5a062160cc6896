"""Figures as files."""

import warnings
from pathlib import Path

import polars as pl
import pytest
from PIL import Image

from vintagelab.report import drawing
from vintagelab.report.charts import lines
from vintagelab.report.parts import FIGURE_FORMATS, Figure

OPTIONS = {"colours": {"a": "#0072B2", "b": "#E69F00"}, "x_label": ""}
SCORES = pl.DataFrame(
    {"x": [2001.0, 2002, 2001, 2002], "y": [0.7, 0.6, 0.6, 0.8], "series": list("aabb")}
).with_columns(low=pl.col("y") - 0.1, high=pl.col("y") + 0.1)
LINES = Figure("f", "lines", SCORES, "", "", {**OPTIONS, "y_label": "\N{CJK UNIFIED IDEOGRAPH-5206}"})


def saved(name, figure):
    Path(name).mkdir()
    drawing.save(Path(name), figure)
    return [Path(name, f"figure.{suffix}").read_bytes() for suffix in FIGURE_FORMATS]


@pytest.mark.filterwarnings("error")
def test_the_same_figure_is_the_same_three_files_with_its_own_colours():
    assert saved("first", LINES) == saved("second", LINES)
    with Image.open("first/figure.png") as picture:
        assert picture.width == 1200
        assert (0x00, 0x72, 0xB2) in {colour[:3] for _, colour in picture.getcolors(1 << 20)}


def test_a_warning_that_is_not_known_to_be_harmless_is_heard(monkeypatch):
    def complain(data):
        warnings.warn("Removed 3 rows", stacklevel=1)
        return data

    monkeypatch.setattr(lines, "with_holes", complain)
    with pytest.warns(UserWarning, match="Removed 3 rows"):
        saved("first", LINES)


@pytest.mark.parametrize(("direction", "best"), [(1, ["a", "b"]), (-1, ["b", "a"])])
def test_standings_mark_who_is_best_in_each_period(direction, best):
    options = {**OPTIONS, "metric": "M", "direction": direction}
    plot = drawing.build(Figure("f", "standings", SCORES, "", "", options))
    dots = plot.layers[-1].geom.data.sort_values("x")
    assert list(dots["series"]) == best
    assert (dots["end"] > dots["y"]).all()
