"""One reader for every Freddie Mac and Fannie Mae layout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import xxhash

from vintagelab.errors import StudyError
from vintagelab.sources.agency import cells
from vintagelab.sources.agency.blocks import Lines, line_batches
from vintagelab.sources.agency.layouts import LAYOUTS, Layout
from vintagelab.sources.agency.loans import describe_loans, earliest, refuse_two_windows
from vintagelab.sources.agency.recognition import Shape, is_caption, split_line
from vintagelab.sources.arrears import read_arrears
from vintagelab.sources.distinct import by_distinct
from vintagelab.sources.exits import UNLISTED_EXITS, read_exits
from vintagelab.sources.files import Member
from vintagelab.sources.spells import Exit, Gatherer, History, Relief, Watch
from vintagelab.sources.tally import Tally
from vintagelab.study.monthly_data import Exits

_CONTRACT = ("balance", "rate", "term")
_ALWAYS_READ = (
    "loan_id",
    "originated",
    "first_payment",
    "classic_fico",
    "month",
    "status",
    "exit",
    "exit_month",
)
_WATCHED = ("current_balance", "current_rate")
_SKIPPED = "Titles, headers and captions that hold no loan, and were skipped"
_SPOKEN = {
    "loan_id": "loan id",
    "month": "month",
    "exit": "zero-balance code",
    "exit_month": "zero-balance date",
    "originated": "origination date",
    "first_payment": "first payment date",
}


@dataclass(frozen=True)
class AgencyFile:
    loans: pl.DataFrame | None
    """As `write_digest` takes them, with the asked-for fields in `x`."""
    history: History | None
    content_hash: str
    tally: Tally


def read_agency_file(
    member: Member, shape: Shape, columns: Sequence[str], watch: Watch, exits: Exits
) -> AgencyFile:
    reader = _Reader(member, shape, columns, watch, exits)
    for lines in line_batches(member, shape, reader.hash, watch.every_months):
        reader.take(lines)
    history = reader.gatherer.history() if reader.layout.month_fields else None
    loans = pl.concat(reader.loans) if reader.loans else None
    if loans is not None and history:
        loans = earliest(loans).drop("month")
    elif loans is not None:
        refuse_two_windows(loans, member.name)
    return AgencyFile(loans, history, reader.hash.hexdigest(), reader.tally)


class _Reader:
    def __init__(
        self, member: Member, shape: Shape, columns: Sequence[str], watch: Watch, exits: Exits
    ) -> None:
        self.member = member
        self.shape = shape
        self.columns = columns
        self.watch = watch
        self.exits = exits
        self.layout = LAYOUTS[shape.layout]
        self.loans: list[pl.DataFrame] = []
        self.gatherer = Gatherer(watch, member.name)
        self.hash = xxhash.xxh3_128()
        self.tally = Tally()
        self.tally.add("skipped", _SKIPPED, shape.skip_lines, self._place(1))

    def take(self, lines: Lines) -> None:
        split = self._split(lines)
        dating = split["month" if self.layout.month_fields else "first_payment"]
        split = split.with_columns(dated=cells.dates(dating, self.layout)["value"])
        rows = self._without_captions(split, lines)
        self._refuse(rows, rows["loan_id"] == "", "loan_id")
        if self.layout.month_fields:
            self.gatherer.add(self._months(rows))
        if lines.amounts:
            self.gatherer.add_watched(_later_months(split, lines))
        if self.layout.loan_fields:
            firsts = earliest(rows.with_columns(month="dated")) if self.layout.month_fields else rows
            self.loans.append(self._loans(firsts))

    def _split(self, lines: Lines) -> pl.DataFrame:
        """The wanted fields as text, with each row's `line` and the number of `months` it stands for."""
        wanted = {*_ALWAYS_READ, *_CONTRACT, *self.columns}
        wanted.update(self.layout.relief_codes if lines.may_have_flags else ())
        wanted.update(_WATCHED if self.watch else ())
        positions = {**self.layout.loan_fields, **self.layout.month_fields}
        present = {name: at for name, at in positions.items() if name in wanted and at <= self.shape.width}
        rows = pl.scan_csv(
            lines.text,
            has_header=False,
            separator=self.shape.separator,
            quote_char=None if self.shape.separator == "|" else '"',
            schema={str(at): pl.String for at in range(1, self.shape.width + 1)},
            encoding="utf8-lossy",
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
        )
        try:
            found = rows.select(pl.col(str(at)).alias(name) for name, at in present.items()).collect()
            found = found.with_columns(line=lines.numbers, months=lines.months)
        except (pl.exceptions.ComputeError, pl.exceptions.ShapeError):
            place = f"{self.member.name}, lines {lines.numbers[0]:,} to {lines.numbers[-1]:,}"
            raise StudyError(f"{place}: a quote is out of place. Fetch the file again.") from None
        absent = (pl.lit(None, pl.String).alias(name) for name in sorted(wanted - set(present)))
        return found.with_columns(*absent, loan_id=_tidy_ids(found["loan_id"]))

    def _without_captions(self, rows: pl.DataFrame, lines: Lines) -> pl.DataFrame:
        if not rows["dated"].has_nulls():
            return rows
        texts = lines.text.split(b"\n")
        captions = []
        for at in rows["dated"].is_null().arg_true():
            text = texts[at].decode(errors="replace")
            if is_caption(split_line(text, self.shape.separator)):
                captions.append(lines.numbers[at])
                if any(map(str.isalnum, text)):
                    self.tally.add("skipped", _SKIPPED, 1, self._place(lines.numbers[at]))
        return rows.filter(~pl.col("line").is_in(captions))

    def _months(self, rows: pl.DataFrame) -> pl.DataFrame:
        self._refuse(rows, rows["dated"].is_null(), "month")
        arrears = by_distinct(rows["status"], lambda texts: read_arrears(cells.tidy(texts), days=False))
        exits = self._exits(rows)
        reliefs = [self._read(rows, name, cells.relief) for name in self.layout.relief_codes if name in rows]
        return rows.select(
            "loan_id",
            *[cells.amounts(rows[name]) for name in _WATCHED if self.watch],
            *arrears,
            start="dated",
            end=pl.col("dated") + pl.col("months") - 1,
            exit=exits,
            exit_month=pl.when(exits != Exit.OPEN).then(
                self._dates(rows, "exit_month").fill_null(rows["dated"])
            ),
            relief=pl.max_horizontal(pl.lit(Relief.NONE, pl.Int8), *reliefs),
            cell="status",
            file=pl.lit(f"{self.member.name}, line"),
            line="line",
        )

    def _exits(self, rows: pl.DataFrame) -> pl.Series:
        exits = by_distinct(rows["exit"], lambda texts: read_exits(cells.tidy(texts), self.exits))
        self._refuse(
            rows, exits["exit"].is_null(), "exit", "List it in [data.exits], or fetch the file again."
        )
        self._count(rows, ~exits["listed"], "exits", UNLISTED_EXITS)
        return exits["exit"]

    def _loans(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self.layout.agency == "freddie":
            originated = cells.quarter_in_id(rows["loan_id"])
            self._refuse(rows, originated.is_null(), "loan_id")
        else:
            originated = self._dates(rows, "originated")
        if rows["classic_fico"].count() and "credit_score" in self.columns:
            # Fannie Mae moved the score to a new field in 2026.
            rows = rows.with_columns(pl.col("credit_score").fill_null(pl.col("classic_fico")))
        names = dict.fromkeys([*_CONTRACT, *self.columns])
        fields = pl.DataFrame([self._read(rows, name, cells.feature) for name in names])
        first_payment = self._dates(rows, "first_payment")
        loans = describe_loans(rows["loan_id"], originated, first_payment, fields, self.columns)
        return loans.with_columns(month=rows["month"]) if self.layout.month_fields else loans

    def _dates(self, rows: pl.DataFrame, name: str) -> pl.Series:
        dates = cells.dates(rows[name], self.layout)
        self._refuse(rows, dates["is_junk"], name)
        return dates["value"]

    def _read(
        self, rows: pl.DataFrame, name: str, read: Callable[[pl.Series, Layout], pl.DataFrame]
    ) -> pl.Series:
        found = read(rows[name], self.layout)
        what = f"Cells of '{name}' that could not be read, and count as missing"
        self._count(rows, found["is_junk"], "unreadable", what)
        return found["value"].rename(name)

    def _count(self, rows: pl.DataFrame, which: pl.Series, topic: str, what: str) -> None:
        if which.any():
            self.tally.add(topic, what, int(which.sum()), self._place(rows["line"].filter(which)[0]))

    def _refuse(
        self,
        rows: pl.DataFrame,
        which: pl.Series,
        name: str,
        mend: str = "Mend the line, or fetch the file again.",
    ) -> None:
        if which.any():
            line, text = rows.select("line", name).filter(which).row(0)
            raise StudyError(f"{self._place(line)}: {text or ''!r} is no {_SPOKEN[name]}. {mend}")

    def _place(self, line: int) -> str:
        return f"{self.member.name}, line {line:,}"


def _later_months(rows: pl.DataFrame, lines: Lines) -> pl.DataFrame:
    """The watched months among those that the rows stand for. Only their amounts were kept."""
    texts = pl.read_csv(
        "|".join(_WATCHED).encode() + b"\n" + lines.amounts,
        separator="|",
        quote_char=None,
        schema=dict.fromkeys(_WATCHED, pl.String),
        encoding="utf8-lossy",
    )
    above = np.searchsorted(lines.numbers, lines.amount_numbers) - 1
    month = rows["dated"].gather(above) + (lines.amount_numbers - lines.numbers[above]).astype(np.int32)
    watched = pl.DataFrame([rows["loan_id"].gather(above), *map(cells.amounts, texts), month.rename("month")])
    return watched.drop_nulls("month")  # a caption stands for no month


def _tidy_ids(ids: pl.Series) -> pl.Series:
    distinct = ids.filter(ids.ne_missing(ids.shift()))
    return cells.tidy(ids) if ids.has_nulls() or distinct.str.contains("[^0-9A-Z]").any() else ids
