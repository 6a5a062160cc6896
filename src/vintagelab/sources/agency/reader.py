"""One reader for every Freddie Mac and Fannie Mae layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl
import xxhash

from vintagelab.errors import StudyError
from vintagelab.sources.agency.blocks import Lines, line_batches
from vintagelab.sources.agency.layouts import EXIT_CODES, FREDDIE_ID, LAYOUTS, NUMBER_RANGES, Layout
from vintagelab.sources.agency.recognition import Shape
from vintagelab.sources.files import Member
from vintagelab.sources.spells import Exit, History, Watch, gather_history, read_status


@dataclass(frozen=True)
class AgencyFile:
    loans: pl.DataFrame | None
    """`loan_id`, `originated`, `first_payment`, `maturity`, `note_rate`, and the asked-for fields in `x`."""
    history: History | None
    content_hash: str


def read_agency_file(member: Member, shape: Shape, columns: Sequence[str], watch: Watch) -> AgencyFile:
    reader = _Reader(member, shape, columns, watch)
    batches = reader.monthly_batches()
    history = gather_history(batches, watch, member.name) if reader.layout.month_fields else None
    for _ in batches:  # an origination file yields no batch, but reading it is what collects its loans
        pass
    loans = pl.concat(reader.loans) if reader.loans else None
    if loans is not None and history:
        loans = loans.sort("reported").unique("loan_id", keep="first", maintain_order=True).drop("reported")
    return AgencyFile(loans, history, reader.hash.hexdigest())


class _Reader:
    def __init__(self, member: Member, shape: Shape, columns: Sequence[str], watch: Watch) -> None:
        self.member, self.shape, self.columns, self.watch = member, shape, columns, watch
        self.layout = LAYOUTS[shape.layout]
        self.loans: list[pl.DataFrame] = []
        self.hash = xxhash.xxh3_128()
        self.wanted = {
            "loan_id",
            "originated",
            "first_payment",
            "term",
            "rate",
            "balance",
            "classic_fico",
            *columns,
        }
        self.wanted |= {"month", "status", "exit", "exit_month"}
        self.wanted |= {"current_balance", "current_rate"} if watch else set()

    def monthly_batches(self) -> Iterator[pl.DataFrame]:
        for lines in line_batches(self.member, self.shape, self.hash, may_skim=not self.watch.every_months):
            rows = self._parse(lines)
            if self.layout.loan_fields:
                self.loans.append(self._loans(rows))
            if self.layout.month_fields:
                yield self._months(rows)

    def _parse(self, lines: Lines) -> pl.DataFrame:
        """The wanted fields as text, with each row's `line` and the number of `months` it stands for."""
        positions = {**self.layout.loan_fields, **self.layout.month_fields}
        present = {
            name: at for name, at in positions.items() if name in self.wanted and at <= self.shape.width
        }
        rows = pl.scan_csv(
            lines.text,
            has_header=False,
            separator=self.shape.separator,
            quote_char=None if self.shape.separator == "|" else '"',
            schema={str(at): pl.String for at in range(1, self.shape.width + 1)},
            encoding="utf8-lossy",
            missing_columns="insert",
            extra_columns="ignore",
        ).select(pl.col(str(at)).alias(name) for name, at in present.items())
        # Features are tidied later, one distinct value at a time.
        keys = [name for name in present if name not in self.columns]
        found = (
            rows.collect()
            .with_columns(_trimmed(pl.col(keys)).replace("", None), line=lines.numbers, months=lines.months)
            .with_columns(pl.lit(None, pl.String).alias(name) for name in sorted(self.wanted - set(present)))
        )
        if found["loan_id"].has_nulls():
            found = found.filter(pl.any_horizontal(_trimmed(pl.col(present)) != ""))
        return found.with_columns(pl.col("loan_id").str.to_uppercase())

    def _months(self, rows: pl.DataFrame) -> pl.DataFrame:
        start = _date("month", self.layout)
        self._require(rows, loan_id=pl.col("loan_id"), month=start)
        code = pl.col("exit").cast(pl.Float32, strict=False).cast(pl.Int16, strict=False)
        is_open = pl.col("exit").is_null() | code.eq_missing(0) | (pl.col("exit") == "NULL")
        exits = code.replace_strict(EXIT_CODES, default=Exit.OTHER, return_dtype=pl.Int8).fill_null(
            Exit.OTHER
        )
        return rows.select(
            "loan_id",
            *[_number(name) for name in ("current_balance", "current_rate") if self.watch],
            start=start,
            end=start + pl.col("months") - 1,
            status=read_status(pl.col("status")),
            exit=pl.when(is_open).then(Exit.OPEN).otherwise(exits).cast(pl.Int8),
            exit_month=pl.when(~is_open).then(_date("exit_month", self.layout).fill_null(start)),
            relief=pl.lit(0, pl.Int8),
        )

    def _loans(self, rows: pl.DataFrame) -> pl.DataFrame:
        first_payment, originated = _date("first_payment", self.layout), _date("originated", self.layout)
        reported = [_date("month", self.layout).alias("reported")] if self.layout.month_fields else []
        if self.layout.agency == "freddie":
            ids = pl.when(pl.col("loan_id").str.contains(f"^{FREDDIE_ID}$")).then("loan_id")
            q = ids.str.find("Q", literal=True).cast(pl.Int64)
            year = (ids.str.slice(q - 2, 2).cast(pl.Int32) + 10) % 100 + 1990
            originated = year * 12 + (ids.str.slice(q + 1, 1).cast(pl.Int32) - 1) * 3
            rows, originated = rows.with_columns(originated=originated), pl.col("originated")
            self._require(rows, loan_id=originated)
        self._require(rows, loan_id=pl.col("loan_id"))
        if reported:
            rows = rows.filter(reported[0] == reported[0].min().over("loan_id"))
        fields = {name: self._field(rows[name]) for name in ("balance", "term", "rate", *self.columns)}
        if "credit_score" in fields and rows["classic_fico"].count():
            # Fannie Mae moved the score to a new field in 2026.
            moved = self._field(rows["classic_fico"].alias("credit_score"))
            fields["credit_score"] = fields["credit_score"].fill_null(moved)
        return rows.select(
            "loan_id",
            *reported,
            originated=originated,
            first_payment=first_payment,
            maturity=first_payment + fields["term"].cast(pl.Int32) - 1,
            note_rate=fields["rate"],
            weight=1.0,
            contract=pl.struct(fields["balance"], fields["rate"], fields["term"].cast(pl.Int32)),
            x=pl.struct([fields[name] for name in self.columns] or pl.lit(0).alias("")),
        )

    def _field(self, cells: pl.Series) -> pl.Series:
        """A field has few distinct values, so each is read once."""
        name, codes = cells.name, cells.fill_null("").cast(pl.Categorical(pl.Categories.random()))
        text = _trimmed(pl.col(name)).str.to_uppercase().str.replace_all("\xa0", " ", literal=True)
        text = text.replace(self.layout.spellings.get(name, {}))
        if name in NUMBER_RANGES:
            value: pl.Expr = pl.when(_number(name, text).is_between(*NUMBER_RANGES[name])).then(
                _number(name, text)
            )
        else:
            value = pl.when(~text.is_in(["", "9", "99", "NULL"])).then(text)
            value = value.str.zfill(3).str.head(3) if name == "postal_code" else value
        distinct = codes.dtype.categories.to_series().to_frame(name)  # type: ignore[attr-defined]
        return distinct.select(value.alias(name)).to_series().gather(codes.to_physical())

    def _require(self, rows: pl.DataFrame, **parsed: pl.Expr) -> None:
        for name, value in parsed.items():
            if len(unreadable := rows.filter(value.is_null())):
                line, text = unreadable.select("line", name).row(0)
                raise StudyError(
                    f"{self.member.name}, line {line:,}: {text or ''!r} is not a {name.replace('_', ' ')}. "
                    "Remove the line, or fetch the file again."
                )


def _trimmed(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars(' "\t\x1a')


def _number(name: str, text: pl.Expr | None = None) -> pl.Expr:
    # A spreadsheet may have grouped a balance's thousands. Any other comma is its decimal mark.
    text = pl.col(name) if text is None else text
    if name.endswith("balance"):
        text = text.str.replace_all(r"[,. ](\d{3})\b", "$1")
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).alias(name)


def _date(name: str, layout: Layout) -> pl.Expr:
    text = pl.col(name)
    if layout.year_first:
        number = text.cast(pl.Int32, strict=False)
        year, month = number // 100, number % 100
    else:
        year = text.str.tail(4).cast(pl.Int32, strict=False)
        month = text.str.head(-4).str.head(2).str.strip_chars_end("/").cast(pl.Int32, strict=False)
    return pl.when(month.is_between(1, 12) & year.is_between(1900, 2200)).then(year * 12 + month - 1)
