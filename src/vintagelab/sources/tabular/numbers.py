"""Numbers as people write them: `$60,000.00`, `1.234,5`, `13.5%`, `(200)`."""

import polars as pl

from vintagelab.errors import StudyError

_BLANK = r"(?i)^(n/?a|n\.a\.|null|nan|nat|<na>|\\N|[-–—.?])$"  # noqa: RUF001
SPREADSHEET_ERROR = r"^#([A-Z/0]+[!?]?|#+)$"
_DECORATION = r"[\p{Sc}\s'’%]|^(USD|EUR|GBP|CHF)|(USD|EUR|GBP|CHF)$"  # noqa: RUF001
_FULL_WIDTH = 0xFEE0
_LOOK_ALIKES = {chr(ord(sign) + _FULL_WIDTH): sign for sign in "0123456789.,%+-()"}
_LOOK_ALIKES["\N{MINUS SIGN}"] = "-"
_SPELLINGS = {
    ".": r"^[+-]?(([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$",
    ",": r"^[+-]?(([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d*)?|,\d+)([eE][+-]?\d+)?$",
}


def without_blanks(cells: pl.Series) -> pl.Series:
    """Null for NA, `#VALUE!` and the other ways to write that a value is missing."""
    if cells.dtype != pl.String:
        return cells
    return cells.set(cells.str.contains(f"{SPREADSHEET_ERROR}|{_BLANK}").fill_null(False), None)


def rest_is_blank(cells: pl.Series, plain: pl.Series) -> bool:
    """Whether the cells that a plain cast left null are only NA and its kin."""
    return plain.count() == cells.count() or cells.filter(plain.is_null()).unique().str.contains(_BLANK).all()


def without_bounds(cells: pl.Series) -> pl.Series:
    """`<0.03%` as `0.03%`, and `90+` as `90`."""
    return cells.str.replace(r"^[<>≤≥]=?\s*(.*\d.*)$|^(.*\d%?)\s*\+$", "${1}${2}")


def _narrow(cells: pl.Series) -> pl.Series:
    return cells.str.replace_many(_LOOK_ALIKES)


def _bare(cells: pl.Series) -> pl.Series:
    signed = _narrow(cells).str.replace_all(_DECORATION, "")
    # A lone dash is missing, and is gone by now. This one stood after a currency sign: an accountant's zero.
    return signed.replace("-", "0").str.replace(r"^\((.+)\)$|^([\d.,]+)-$", "-${1}${2}")


def _readings(cells: pl.Series) -> dict[str, pl.Series]:
    """The cells' values under each decimal mark; null where that mark gives none."""
    bare = _bare(cells)
    plain = {
        ".": bare.str.replace_all(",", "", literal=True),
        ",": bare.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True),
    }
    return {
        mark: plain[mark]
        .cast(pl.Float64, strict=False)
        .set(~bare.str.contains(pattern).fill_null(False), None)
        for mark, pattern in _SPELLINGS.items()
    }


def looks_numeric(cells: pl.Series) -> pl.Series:
    return _bare(cells).str.contains("|".join(_SPELLINGS.values()))


def evident_marks(cells: pl.Series) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    readings = _readings(cells.filter(_narrow(cells).str.contains("[.,]")).unique())
    point = readings["."].is_not_null()
    comma = readings[","].is_not_null()
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def parse_numbers(cells: pl.Series, place: str, decimal: str | None, usual: str | None) -> pl.Series:
    """Floats, null where a cell is no number.

    `decimal` is the user's setting. `usual` is the mark that the rest of the file suggests, which
    settles a column such as `1.234` that shows no mark of its own.
    """
    marks = evident_marks(cells)
    readings = _readings(cells)
    if len(marks | {decimal} - {None}) > 1:
        raise _mixed_marks(cells, readings, place)
    mark = decimal or next(iter(marks), usual)
    if not mark and len(unclear := cells.filter(readings["."] != readings[","])):
        raise StudyError(
            f'{place}: \'{unclear[0]}\' can be read in two ways. Set data.decimal to "." or ",".'
        )
    values = finite(readings[mark or "."])
    percent = _narrow(cells).str.contains("%", literal=True)
    if not percent.any():
        return values
    if len(bare := cells.filter(~percent & (values != 0))):
        raise StudyError(
            f"{place}: some cells have a % sign, but '{bare[0]}' has none. Write them in one way."
        )
    # Dividing by 100 would leave 13.5% a hair from 0.135.
    return (values / 100).round_sig_figs(15)


def _mixed_marks(cells: pl.Series, readings: dict[str, pl.Series], place: str) -> StudyError:
    only_one = [cells.filter(readings[a].is_not_null() & readings[b].is_null()) for a, b in (".,", ",.")]
    examples = [f"'{odd[0]}'" for odd in only_one if len(odd)]
    fault = "use different decimal marks" if len(examples) > 1 else "does not fit data.decimal"
    return StudyError(f"{place}: {' and '.join(examples)} {fault}. Write the column in one way.")


def finite(values: pl.Series) -> pl.Series:
    return values.set(~values.is_finite().fill_null(False), None)
