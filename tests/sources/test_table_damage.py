"""A table damaged in ordinary ways gives the clean labels, a count that adds up, or a refusal by line."""

import random
import re

import pytest
from table_helpers import lines_accounted, read_table

from vintagelab import StudyError
from vintagelab.sources.tabular import text_files

COLUMNS = ["id", "issued", "grade", "amount", "bad", "remark"]
DATA = {"id": "id", "date": "issued", "features": ["grade", "amount"]}


def clean_lines(rng, separator):
    columns = rng.sample(COLUMNS, len(COLUMNS))
    lines = [separator.join(columns)]
    for number in range(120):
        loan = {
            "id": f"L{number:04}",
            "issued": f"{rng.randint(2010, 2012)}-{rng.randint(1, 12):02}-15",
            "grade": rng.choice(["Good", "Average", "Total"]),
            "amount": str(rng.randint(500, 9000)),
            "bad": rng.choice("0001"),
            "remark": rng.choice(["", "ok", "paid by cheque", f'"late{separator} then fine"']),
        }
        lines.append(separator.join(loan[name] for name in columns))
    return lines


def harmless_line(rng, lines, separator):
    gaps = separator * (len(COLUMNS) - 1)
    total = (
        "Total"
        + separator
        + separator.join("9" * (name == "amount") for name in lines[0].split(separator)[1:])
    )
    return rng.choice(
        ["", gaps, lines[0], "Loans made outside the usual policy", "Second branch" + gaps, total]
    )


def harm(rng, lines, separator):
    """Damage one loan's line, and return its index."""
    at = rng.choice([at for at, line in enumerate(lines) if re.search(r"L\d{4}", line)])
    line = lines[at]
    starts = [0, *(mark.end() for mark in re.finditer(re.escape(separator), line))]
    start = rng.choice(starts)
    cut = rng.randrange(1, starts[-1])
    kind = rng.choice(["cut file", "cut line", "quote", "separator", "joined", "other separator", "junk"])
    if kind == "cut file":
        del lines[at + 1 :]
    lines[at] = {
        "cut file": line[:cut],
        "cut line": line[:cut],
        "quote": f'{line[:start]}"{line[start:]}',
        "separator": f"{line[:start]}x{separator}{line[start:]}",
        "joined": line + line,
        "other separator": line.replace(separator, "|"),
        "junk": re.sub(r"\d{4}-\d\d-15", "soon", line),
    }[kind]
    return at


def labels(table):
    return {
        loan: (month, bad) for loan, month, bad in table.rows.select("loan_id", "month", "outcome").rows()
    }


@pytest.mark.parametrize("block_bytes", [1_500, 1 << 20])
def test_no_loan_is_lost_or_mislabelled(block_bytes, monkeypatch):
    monkeypatch.setattr(text_files, "_BLOCK_BYTES", block_bytes)
    refusals = 0
    for seed in range(60):
        rng = random.Random(seed)
        separator = rng.choice(",;\t")
        ending = rng.choice(["\n", "\r\n"])
        lines = clean_lines(rng, separator)
        clean = labels(read_table(ending.join(lines), **DATA))
        for _ in range(rng.randint(0, 4)):
            lines.insert(rng.randint(1, len(lines)), harmless_line(rng, lines, separator))
        lines[:0] = rng.choice([[], ["Loan book", ""]])
        harmed = harm(rng, lines, separator) if seed % 2 else None
        text = ending.join(lines) + ending * (rng.random() < 0.5 or not lines[-1])
        try:
            table = read_table(text, **DATA)
        except StudyError as error:
            assert harmed is not None, (seed, error)
            refusals += 1
            place = re.search(r"loans.csv, (after )?line (\d+)", str(error))
            assert place, (seed, error)
            assert int(place[2]) <= harmed + 1 if place[1] else int(place[2]) == harmed + 1, (seed, error)
            continue
        assert labels(table) == clean, seed
        assert (lines_accounted(table) or len(table.rows) + 1) == len(lines), seed
    assert refusals >= 25
