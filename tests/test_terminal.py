"""What the commands print."""

import io
import sys
from pathlib import Path

import pytest
from helpers import loans

from vintagelab import cli

STUDY = """names = { own = "[bold]\N{GREEK SMALL LETTER ALPHA} \N{MINUS SIGN} é" }
data = { format = "table", path = "loans.csv" }
outcome = { column = "bad" }
models = { own = { kind = "column", column = "risk" } }
holdout = { repeats = 1 }
"""


def printed_in_cp1252(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["vintagelab", *words])
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    with pytest.raises(SystemExit) as stop:
        cli.main()
    assert stop.value.code == 0
    return sys.stdout.buffer.getvalue().decode("cp1252")


def test_findings_survive_a_windows_redirect_and_users_text_is_no_markup(monkeypatch):
    loans(each=200).write_csv("loans.csv")
    Path("study.toml").write_text(STUDY, encoding="utf-8")
    printed = printed_in_cp1252(monkeypatch, "run", "study.toml", "--jobs", "1")
    assert "[bold]\\u03b1 - é" in printed
    assert printed.endswith(f"Report: {Path('results/study/report.html')}\n")
    assert "figures" in printed_in_cp1252(monkeypatch, "cache")
    assert "holds 0 bytes, and keeps to 2.0 GB" in printed_in_cp1252(
        monkeypatch, "cache", "--clear", "--limit", "2GB"
    )
