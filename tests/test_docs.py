"""Every study and Python snippet in the docs runs, and every link leads somewhere."""

import re
from pathlib import Path

import polars as pl
import pytest
from helpers import ROOT, loans, run

import vintagelab

PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPETS = [
    pytest.param(language, code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(
        re.findall(r"```(toml|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    )
]


@pytest.mark.parametrize(("language", "code"), SNIPPETS)
def test_a_snippet_runs(language, code, capsys):
    is_bad = pl.col("bad") == 1
    table = loans(range(2015, 2025), 300).select(
        "issued",
        "grade",
        loan_no="id",
        income="a",
        dti="b",
        pd="risk",
        bureau_score=700 - 40 * pl.col("a"),
        defaulted="bad",
        status=pl.when(is_bad).then(pl.lit("Charged Off")).otherwise(pl.lit("Current")),
        charged_off_on=pl.when(is_bad).then("issued"),
    )
    table.write_csv("loans.csv")
    table.write_excel("scores.xlsx")
    if "book/" in code:
        vintagelab.simulate(
            "book", layout="panel", loans_per_year=600, years=(2006, 2009), until=2012, jobs=1
        )
    if language == "python":
        exec(code, {})
        assert "mean AUC" in capsys.readouterr().out
    else:
        Path("study.toml").write_text(code, encoding="utf-8")
        results = run("study.toml")
        assert results.findings
        assert "failed" not in results.notes["topic"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
