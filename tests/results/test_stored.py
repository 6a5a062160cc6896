"""Every release opens the results folders of every earlier one."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import ROOT

import vintagelab
from vintagelab import StudyError
from vintagelab.report import drawing
from vintagelab.report.parts import FIGURE_FORMATS
from vintagelab.results.stored import FORMAT_VERSION

STORED = ROOT / "tests" / "stored"
FOLDERS = sorted(path.name for path in STORED.iterdir())


def build_only(folder, figure):
    """Rendering is slow, and has its own tests."""
    drawing.build(figure)
    for suffix in FIGURE_FORMATS:
        (folder / f"figure.{suffix}").touch()


def test_todays_format_has_a_stored_folder():
    assert f"format-{FORMAT_VERSION}" in FOLDERS


@pytest.mark.parametrize("name", FOLDERS)
def test_a_stored_folder_opens_whole_and_redraws(name, monkeypatch):
    monkeypatch.setattr(drawing, "save", build_only)
    shutil.copytree(STORED / name, "old")
    results = vintagelab.redraw("old", jobs=1)
    for path in Path("old/tables").iterdir():
        header, *rows = path.read_text(encoding="utf-8").splitlines()
        assert (results[path.stem].columns, len(results[path.stem])) == (header.split(","), len(rows))
        assert path.read_bytes() == (STORED / name / "tables" / path.name).read_bytes()
    page = Path("old/report.html").read_text(encoding="utf-8")
    assert "mean AUC" in page
    assert "None" not in page
    is_old = results.manifest["format_version"] == 1
    assert ("Run the study again for verdicts" in page) == is_old
    assert (set(results.board["status"]) == {"fact"}) == is_old


def test_every_section_of_format_1_is_still_in_its_report():
    results = vintagelab.load(STORED / "format-1-every-section")
    anchors = (
        "verdict performance calibration decay learning drift attribution refitting costs segments models"
    )
    assert {*anchors.split(), "classification"} <= {section.anchor for section in results._document.sections}


def test_a_newer_format_is_refused():
    Path("manifest.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(StudyError, match="Upgrade"):
        vintagelab.load(".")
