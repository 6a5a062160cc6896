"""Damaged monthly files give the clean labels and a count of what was passed over, or a placed refusal."""

import random
import re
from pathlib import Path

import pytest
from helpers import labelled, month
from monthly_books import Row, cohort_of, write_book

from vintagelab import StudyError
from vintagelab.months import to_text
from vintagelab.sources.agency import blocks

OUTCOME = {"horizon_months": 6, "days_past_due": 90}
PANEL = {
    "format": "panel",
    "path": "raw/panel.csv",
    "features": ["score"],
    "columns": {"status": "status", "exit": "exit"},
}
PLACES = {"freddie": {"month": 1, "status": 3, "exit": 8}, "panel": {"month": 1, "status": 2, "exit": 3}}


def random_book(rng):
    book = {}
    for number in range(30):
        first = month(2000, 1) + rng.randrange(3)
        falls = rng.choice([1, 2, 4, 99, 99])
        rows = [Row(first + age, str(max(0, age - falls))) for age in range(rng.choice([5, 10, 10]))]
        if len(rows) == 5:
            rows[-1] = rows[-1]._replace(code=rng.choice(["01", "03"]))
        book[f"F00Q1{number:07}"] = (first, rows)
    return book


def write(source, book):
    """The `[data]` section, the monthly file, and its separator."""
    if source == "freddie":
        return write_book(book)[0], Path("raw/sample_svcg_2000.txt"), "|"
    rows = [
        f"{loan},{to_text(row.period)},{row.status},{row.code},700"
        for loan, (_, rows) in book.items()
        for row in rows
    ]
    Path("raw").mkdir()
    Path(PANEL["path"]).write_text("\n".join(["loan_id,month,status,exit,score", *rows, ""]))
    return PANEL, Path(PANEL["path"]), ","


def damage(kind, lines, at, separator, places, rng):
    """Changes the lines, and gives how many of them the notes must account for."""
    cells = lines[at].split(separator)
    if kind in places:
        cells[places[kind]] = rng.choice(["#REF!", "tbc", "1O", "3?"])
        lines[at] = separator.join(cells)
    elif kind == "cut off":
        lines[at:] = [lines[at][: rng.randrange(1, lines[at].rindex(separator))]]
    elif kind == "joined":
        lines[at - 1 : at + 1] = [lines[at - 1] + lines[at]]
    elif kind == "shifted":
        lines[at] = separator.join([cells[0], "", *cells[1:]])
    elif kind == "conflict":
        cells[places["status"]] = "12"
        lines.append(separator.join(cells))
    elif kind == "repeated":
        lines += lines[at - 3 : at]
        return 3
    elif kind == "captions":
        lines[at:at] = ["Continued from page 1", "Confidential" + separator * (len(cells) - 1)]
        return 2
    elif kind == "shuffled":
        lines[1:] = rng.sample(lines[1:], len(lines) - 1)
    elif kind == "blanks":
        lines[at:at] = ["", " "]
    return 1 if kind in places else 0


HARMLESS = ("repeated", "captions", "shuffled", "blanks")


@pytest.mark.parametrize("source", ["freddie", "panel"])
@pytest.mark.parametrize(
    "kind", ["month", "status", "exit", "cut off", "joined", "shifted", "conflict", *HARMLESS]
)
def test_damage_never_passes_in_silence(source, kind, monkeypatch):
    rng = random.Random(f"{source} {kind}")
    data, path, separator = write(source, random_book(rng))
    clean = labelled(data, OUTCOME)
    whole = path.read_text().splitlines()
    for trial in range(6 if kind == "status" else 2):
        monkeypatch.setattr(blocks, "SKIM_AFTER_LINES", 10**6 * (trial % 2))
        monkeypatch.setattr("vintagelab.sources.panel.rows.SKIM_FROM_BYTES", 10**9 * (trial % 2))
        lines = whole.copy()
        at = rng.randrange(5, len(lines))
        to_count = damage(kind, lines, at, separator, PLACES[source], rng)
        path.write_bytes(rng.choice(["\n", "\r\n", "\r"]).join(lines).encode())
        try:
            notes = " ".join(note.text for note in cohort_of(data, OUTCOME).notes)
        except StudyError as refusal:
            assert kind not in HARMLESS
            loan = whole[at].split(separator)[0]
            line = at + (kind != "joined")
            assert re.search(rf"{path.name}, line {line}\b|loan '{loan}' is given twice", str(refusal))
        else:
            assert kind in (*HARMLESS, "status")
            assert (
                labelled(data, OUTCOME)
                .select("loan_id", "outcome")
                .equals(clean.select("loan_id", "outcome"))
            )
            assert not to_count or re.search(
                rf": {to_count}\. The first|; {to_count} with only a caption", notes
            )
