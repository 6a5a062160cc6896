"""The report as a file, as figures and in a browser."""

import io
import json
import re
import shutil
from itertools import combinations
from pathlib import Path
from unittest import mock

import matplotlib as mpl
import numpy as np
import plotnine
import polars as pl
import pytest
from browser import chromium
from helpers import SMALL_FOREST, loans, predictions, run, table_study
from matplotlib.text import Text
from sklearn.metrics import roc_auc_score

import vintagelab

mpl.use("agg")

HOSTILE_MODEL, HOSTILE_LEVEL = "<script>$\\frac{a$_&</script>", "=cmd|' /C calc'!A0"
COLUMNS = {
    "auc": "train gap period model loans events auc auc_mean auc_sd auc_low auc_high rank",
    "ranks": "gap model mean_rank",
    "omnibus": "gap test statistic p_value",
    "pairs": "gap model_a model_b auc_difference low high p_permutation p_robust p_robust_holm",
    "learning_curve": "size model events auc auc_low auc_high",
    "costs": "train period model threshold cost cost_approve_all saving",
    "drift": "train period feature psi",
    "attribution": "train period model auc_change population relationship",
}


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    """A study with every section, and text of the user's that must stay text."""
    folder = tmp_path_factory.mktemp("everything")
    models = {
        "logistic": {"stepwise": True},
        "lasso_logistic": {},
        HOSTILE_MODEL: SMALL_FOREST,
        "decision_tree": {"params": {"pruning": 0.003}},
    }
    sections = {name: {} for name in ("costs", "classification", "calibration", "drift", "refitting")}
    study = table_study(
        models,
        title="<b>Bold</b>",
        walk_forward={"gaps": [1, 2]},
        learning_curve={"sizes": [100, 400], "repeats": 2},
        segments={"by": ["grade"]},
        **sections,
    )
    table = loans(range(2000, 2006), 600).with_columns(pl.col("grade").replace("A", HOSTILE_LEVEL))
    return run(study, table, out=folder / "out", cache=folder / "cache")


def test_tables_have_their_public_columns_and_follow_from_the_predictions(everything):
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(pl.read_csv(everything.folder / f"tables/{name}.csv").columns)
    found = {
        key: roc_auc_score(rows["outcome"], rows["score"])
        for key, rows in predictions(everything.folder).group_by("train", "period", "model")
    }
    assert found == pytest.approx(
        {tuple(key): auc for *key, auc in everything.auc.select("train", "period", "model", "auc").rows()}
    )


def test_the_report_is_one_small_offline_file_with_no_loan_in_it(everything):
    page = (everything.folder / "report.html").read_text(encoding="utf-8")
    assert len(page.encode()) < 10_000_000
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert (
        page.count("<img")
        == len(re.findall(r'alt="[^"]{40,}"', page))
        == len(list(everything.folder.glob("figures/*.svg")))
    )
    for path in (
        everything.folder / "report.html",
        everything.folder / "manifest.json",
        *everything.folder.glob("tables/*"),
    ):
        text = re.sub(r"base64,[^\"]+", "", path.read_text(encoding="utf-8"))
        assert not re.search(r"L\d{6}", text)
        assert str(everything.folder.parent) not in text


def test_users_text_stays_text(everything):
    page = (everything.folder / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "<b>Bold" not in page
    assert f",'{HOSTILE_LEVEL}," in (everything.folder / "tables/segments.csv").read_text()
    assert (
        r"\textless{}script\textgreater{}\$\textbackslash{}frac\{a\$ \&"
        in (everything.folder / "latex/ranks.tex").read_text()
    )


def test_redrawing_from_the_tables_gives_the_same_report(everything):
    shutil.copytree(everything.folder, "copy")
    Path("copy/report.html").unlink()
    again = vintagelab.redraw("copy", cache=everything.folder.parent / "cache", jobs=1)
    assert Path("copy/report.html").read_bytes() == (everything.folder / "report.html").read_bytes()
    assert all(again[name].equals(everything[name]) for name in everything)


def test_results_show_in_a_notebook_and_figures_can_be_restyled(everything):
    assert "mean AUC" in everything._repr_html_()
    restyled = everything.figures["auc"] + plotnine.theme_bw()
    assert restyled.draw().axes


def label_faults(plot):
    figure, texts, draw = plot.draw(), {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            texts[id(text)] = (text.get_text(), text.get_window_extent(renderer).padded(-1))

    with mock.patch.object(Text, "draw", record):
        figure.savefig(io.BytesIO(), format="png", dpi=figure.dpi)
    boxes = list(texts.values())
    assert boxes
    clipped = [
        name
        for name, box in boxes
        if box.x0 < 0 or box.y0 < 0 or box.x1 > figure.bbox.x1 or box.y1 > figure.bbox.y1
    ]
    return clipped + [(a, b) for (a, first), (b, second) in combinations(boxes, 2) if first.overlaps(second)]


def test_no_label_overlaps_or_is_clipped(everything):
    assert {name: faults for name, plot in everything.figures.items() if (faults := label_faults(plot))} == {}


@pytest.mark.parametrize(("count", "years"), [(2, 1), (12, 25)])
def test_nor_with_few_or_many_models_and_periods(count, years):
    table = loans(range(2000, 2001 + years), 400)
    noise = {f"s{at}": (table["risk"] * np.random.default_rng(at).random(len(table))) for at in range(count)}
    models = {
        f"a_rather_long_name_for_challenger_{at}": {"kind": "column", "column": f"s{at}"}
        for at in range(count)
    }
    results = run(
        table_study(models, walk_forward={"gaps": [0], "bootstraps": 10}, calibration={}),
        table.with_columns(**noise),
    )
    assert results.auc["period"].n_unique() == 4 * years
    assert {name: faults for name, plot in results.figures.items() if (faults := label_faults(plot))} == {}


@pytest.mark.parametrize("width", [375, 1280])
def test_in_a_browser_every_image_loads_and_nothing_is_wider_than_the_screen(everything, width):
    shutil.copy(everything.folder / "report.html", "report.html")
    measure = (
        "const d = this.contentDocument, e = d.documentElement; document.title = "
        "JSON.stringify([e.scrollWidth - e.clientWidth, [...d.images].map(i => i.naturalWidth)])"
    )
    Path("frame.html").write_text(
        f'<iframe src="report.html" width="{width}" height="800" onload="{measure}"></iframe>'
    )
    page = chromium("--allow-file-access-from-files", "--dump-dom", Path("frame.html").resolve().as_uri())
    overflow, image_widths = json.loads(re.search(r"<title>(.*?)</title>", page)[1])
    assert overflow == 0
    assert len(image_widths) > 20
    assert all(image_widths)


def test_the_report_prints(everything):
    chromium("--print-to-pdf=report.pdf", (everything.folder / "report.html").as_uri())
    assert 10 < Path("report.pdf").read_bytes().count(b"/Type /Page\n") < 45
