"""The agencies' cells as values. Each function takes a field's distinct texts, under the field's name."""

import polars as pl

from vintagelab.sources.agency.layouts import CODE_PATTERNS, FREDDIE_ID, NUMBER_RANGES, Layout
from vintagelab.sources.distinct import by_distinct
from vintagelab.sources.spells import Relief

_BLANKS = ["", ".", "NULL", "NA"]
_MISSING_CODES = [9, 99, 999, 9999]
_NO_RELIEF = [*_BLANKS, "N", "P", "0", "7", "9"]


def tidy(texts: pl.Series) -> pl.Series:
    """Trimmed and in upper case, with "" for a blank."""
    return texts.str.strip_chars(' "\t\r\x1a\xa0\ufeff').str.to_uppercase().fill_null("")


def numbers(texts: pl.Series) -> pl.Series:
    """It also takes every cell of a long column, so it is quick where all are plain."""
    plain = texts.cast(pl.Float64, strict=False)
    is_amount = texts.name.endswith("balance")
    is_odd = plain.is_null() & texts.is_not_null()
    if is_amount:
        is_odd |= (plain < 1000) & (plain > 0)
    odd = is_odd.arg_true()
    # A spreadsheet may have grouped an amount's thousands. Any other comma is its decimal mark.
    text = tidy(texts.gather(odd)).str.strip_chars("$ ")
    if is_amount:
        text = text.str.replace_all(r"[,.\s'](\d{3})\b", "$1")
    return plain.scatter(odd, text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))


def feature(texts: pl.Series, layout: Layout) -> pl.DataFrame:
    """Its `value`, and `is_junk`: it has none, and is no code for a missing one either."""
    name = texts.name
    text = tidy(texts).str.replace_all("\xa0", " ", literal=True).replace(layout.spellings.get(name, {}))
    is_missing = text.is_in(_BLANKS)
    if name in NUMBER_RANGES:
        value = numbers(text)
        is_valid = value.is_between(*NUMBER_RANGES[name]).fill_null(False)
        is_missing |= value.is_in([float(code) for code in _MISSING_CODES]).fill_null(False) & ~is_valid
    else:
        value = text.str.zfill(3).str.head(3) if name == "postal_code" else text
        is_missing |= text.is_in(["9", "99"])
        is_valid = text.str.contains(f"^({CODE_PATTERNS.get(name, '[^#].*')})$") & ~is_missing
    return pl.DataFrame({"value": value.set(~is_valid, None), "is_junk": ~is_valid & ~is_missing})


def dates(texts: pl.Series, layout: Layout) -> pl.DataFrame:
    """Its `value`, a month, and `is_junk`: it has none, and is not blank."""
    text = pl.lit(tidy(texts).str.strip_suffix(".0"))
    if layout.year_first:
        number = text.cast(pl.Int32, strict=False)
        year = number // 100
        month = number % 100
    else:
        year = text.str.tail(4).cast(pl.Int32, strict=False)
        month = text.str.head(-4).str.head(2).str.strip_chars_end("/").cast(pl.Int32, strict=False)
    value = pl.when(month.is_between(1, 12) & year.is_between(1900, 2200)).then(year * 12 + month - 1)
    return pl.select(value=value, is_junk=value.is_null() & ~text.is_in(_BLANKS))


def relief(texts: pl.Series, layout: Layout) -> pl.DataFrame:
    """Its `value`, a `Relief`, and `is_junk`: the code is none that the agency documents."""
    text = tidy(texts)
    codes = {code: int(kind) for code, kind in layout.relief_codes[texts.name].items()}
    value = text.replace_strict(codes, default=int(Relief.NONE), return_dtype=pl.Int8)
    return pl.DataFrame({"value": value, "is_junk": ~text.is_in([*codes, *_NO_RELIEF])})


def quarter_in_id(ids: pl.Series) -> pl.Series:
    """The first month of the quarter that a Freddie Mac id names, as F05Q2 names April 2005."""

    def read(prefixes: pl.Series) -> pl.Series:
        year = prefixes.str.extract(r"(\d\d)Q").cast(pl.Int32)
        quarter = prefixes.str.extract(r"Q(\d)").cast(pl.Int32)
        return ((year + 10) % 100 + 1990) * 12 + (quarter - 1) * 3

    return by_distinct(ids.str.head(6).set(~ids.str.contains(f"^{FREDDIE_ID}$"), None), read)
