"""Random monthly books, the files that hold them, and a slow labeller that reads them row by row."""

import random
from pathlib import Path
from typing import NamedTuple

from helpers import month, monthly_row, origination_row, write_freddie

from vintagelab.engine.runner import Runner
from vintagelab.pipeline.reading.cohort import read_cohort
from vintagelab.pipeline.setup import set_up

CREDIT_EXITS = ("02", "03", "04", "08", "09", "15", "97", "98")


class Row(NamedTuple):
    period: int
    status: str = "0"
    code: str = ""
    effective: int | None = None
    flags: str = ""
    """F, R or T for the assistance plan, Y for a disaster, D for a deferral."""

    @property
    def is_late(self):
        return self.status == "RA" or (self.status.isdigit() and int(self.status) >= 6)


def freddie_line(loan, row):
    cells = monthly_row(loan, *row[:4]).split("|")
    cells[25 - 1] = "Y" if "D" in row.flags else ""
    cells[29 - 1] = "Y" if "Y" in row.flags else ""
    cells[30 - 1] = "".join(flag for flag in row.flags if flag in "FRT")
    return "|".join(cells)


def write_book(book, shuffle=False, folder="raw"):
    """`book` maps each id to its first payment and its rows. Gives the `[data]` section and the cut-off."""
    lines = [freddie_line(loan, row) for loan, (_, rows) in book.items() for row in rows]
    if shuffle:
        random.Random(0).shuffle(lines)
    data = write_freddie(folder, [origination_row(loan, first) for loan, (first, _) in book.items()], lines)
    return data, max(row.period for _, rows in book.values() for row in rows)


def random_book(seed, loans=400):
    rng = random.Random(seed)
    return {f"F00Q1{number:07}": _random_loan(rng) for number in range(loans)}


def _random_loan(rng):
    first = month(2000, 1) + rng.randrange(30)
    first_seen = first + rng.choice([-1, -1, 0, 0, 0, 1, 2, 5, 6, 18])
    status = 0
    flags = ""
    rows = []
    for period in range(first_seen, min(first + rng.randrange(70), month(2004, 1))):
        if status or rng.random() < 0.06:
            status = rng.choice([0, status, status + 1, status + 1, status + 1, status + 1, status + 3])
        if rng.random() < (0.25 if status else 0.05):
            flags = rng.choice(["", "", "F", "F", "Y", "FY", "R", "T", "D"])
        text = rng.choice(["XX", "XX", "RA"]) if rng.random() < 0.02 else str(status)
        code = (
            rng.choice(["01", "01", "01", "96", "16", rng.choice(CREDIT_EXITS), "03"])
            if rng.random() < 0.02
            else ""
        )
        if rng.random() > 0.05:
            rows.append(Row(period, text, code, period - rng.choice([0, 0, 0, 1]), flags))
    return first, rows


def until_exit(rows):
    ends = [at for at, row in enumerate(rows) if row.code]
    return rows[: ends[0] + 1] if ends else rows


def shielded_months(rows):
    """The months under forbearance, found by walking forward as a servicer would."""
    shielded = set()
    before = None
    for row in rows:
        was_shielded = before is not None and before.period in shielded
        was_in_default = before is not None and before.is_late and not was_shielded
        starts = bool(set(row.flags) & set("FY")) and not was_in_default
        carries_on = was_shielded and before.status != "0" and bool(row.flags or row.code)
        if row.status != "RA" and (starts or carries_on):
            shielded.add(row.period)
        before = row
    return shielded


def months_in_default(rows, suspend=True):
    shielded = shielded_months(rows) if suspend else set()
    return [
        row.period for row in rows if row.code in CREDIT_EXITS or (row.is_late and row.period not in shielded)
    ]


def default_shown(rows, window, suspend=True):
    """The month in which it became known that the loan defaulted inside the window, or None."""
    shielded = shielded_months(rows) if suspend else set()
    defaults = months_in_default(rows, suspend)
    waiting = False
    last_known = None
    for row in rows:
        late_since = row.period
        if row.is_late and row.status != "RA" and last_known:
            late_since = max(row.period - (int(row.status) - 6), last_known + 1)
        if row.status != "XX":
            last_known = row.period
        waiting = waiting or (row.is_late and late_since <= window[-1] and row.period >= window[0])
        if (waiting and row.period in defaults) or (row.code in CREDIT_EXITS and row.effective in window):
            return row.period
        if row.status == "0" or (row.status != "XX" and row.period not in shielded):
            waiting = False
    return None


def slow_label(rows, opens, horizon, cutoff, event, suspend=True):
    window = range(opens, opens + horizon)
    could_hide = 6 if event == "default" else 1
    if not rows or window[-1] > cutoff or rows[0].period - opens >= could_hide:
        return None
    repaid = any(row.code == "01" and row.effective in window for row in rows)
    current = any(row.status == "0" and row.code not in CREDIT_EXITS and row.period in window for row in rows)
    happened = {
        "default": default_shown(rows, window, suspend),
        "prepayment": repaid,
        "cure": repaid or current,
    }
    if happened[event]:
        return 1
    telling = [row.period for row in rows if row.status != "XX" or event == "prepayment"]
    return 0 if rows[-1].code or max(telling, default=0) >= window[-1] else None


def one_loan(rows, months=40):
    """A book of a loan with these rows, first due in March 2000, and of another that is always current."""
    first = month(2000, 3)
    steady = [Row(first + age) for age in range(months)]
    return write_book({"F00Q10000001": (first, rows), "F00Q19999999": (first, steady)})[0]


def cohort_of(data, outcome=None, source=None):
    study = {"data": data, "outcome": outcome or {}, "models": {"logistic": {}}, "holdout": {}}
    with Runner(Path("cache"), jobs=1) as runner:
        return read_cohort(set_up(study, source, None, runner.cache).study, Path.cwd(), runner)


def notes_of(data, outcome=None, source=None, level=None):
    """Everything that reading tells the user, as one text."""
    notes = cohort_of(data, outcome, source).notes
    return "\n".join(note.text for note in notes if level in (None, note.level))
