"""An analysis is declared once, and everything else follows from that."""

import re
from pathlib import Path

import pytest
from analyses.toy_analysis import ALARMS
from helpers import ROOT, loans, predictions, run, table_study

from vintagelab import StudyError
from vintagelab.analyses import listing, reference
from vintagelab.engine import code

SOURCE = ROOT / "src/vintagelab"


def computed(results, stage):
    return results.manifest["timings"][stage]["computed"]


def test_an_analysis_from_one_new_module_is_validated_cached_and_drawn(monkeypatch):
    monkeypatch.setattr(listing, "ANALYSES", [*listing.ANALYSES, ALARMS])
    with pytest.raises(StudyError, match=r"alarms: unknown key 'limt'. Did you mean 'limit'"):
        run(table_study(alarms={"limt": 0.3}), loans())

    first = run(table_study(alarms={"limit": 0.3}), loans(), out="out")
    assert first.alarms["alarms"].sum() == (predictions("out")["score"] > 0.3).sum() > 0
    assert "How many alarms?" in Path("out/report.html").read_text(encoding="utf-8")
    assert Path("out/figures/alarms.png").exists()
    assert "The score above which a loan counts." in reference.key_reference()

    assert computed(run(table_study(alarms={"limit": 0.3}), loans()), "Evaluating") == 0
    changed = run(table_study(alarms={"limit": 0.1}), loans())
    assert (computed(changed, "Fitting"), computed(changed, "Evaluating")) == (0, len(changed.alarms))
    assert changed.alarms["alarms"].sum() > first.alarms["alarms"].sum()


def test_changing_the_margin_reruns_only_the_costs():
    run(table_study(costs={}), loans())
    again = run(table_study(costs={"margin": 0.1}), loans())
    assert (computed(again, "Fitting"), computed(again, "Evaluating")) == (0, len(again.costs))


@pytest.mark.parametrize(
    ("edited", "recomputed"),
    [
        ("analyses/ranking/section.py", set()),
        ("analyses/ranking/periods.py", {"Evaluating"}),
        ("models/linear.py", {"Fitting", "Evaluating"}),
    ],
)
def test_an_edit_reruns_only_the_jobs_that_use_that_code(edited, recomputed, monkeypatch, request):
    run(table_study(), loans())
    source = code._source
    monkeypatch.setattr(code, "_source", lambda file: source(file) + "#" * (file == SOURCE / edited))
    code._hash_with_imports.cache_clear()
    request.addfinalizer(code._hash_with_imports.cache_clear)
    again = run(table_study(), loans())
    assert {stage for stage in ("Reading", "Fitting", "Evaluating") if computed(again, stage)} == recomputed


def test_no_file_outside_the_analyses_imports_one_or_names_its_section():
    folders = "|".join(path.parent.name for path in SOURCE.glob("analyses/*/__init__.py"))
    sections = "|".join(listing.settings())
    naming = re.compile(rf"analyses(\.| import )({folders})\b|[\"\[]({sections})[\"\]]|study\.({sections})\b")
    outside = [path for path in SOURCE.rglob("*.py") if "analyses" not in path.parts]
    assert [path.name for path in outside if naming.search(path.read_text(encoding="utf-8"))] == []
