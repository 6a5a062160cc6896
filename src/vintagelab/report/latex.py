"""A report table as LaTeX that fits the page."""

import re

from vintagelab.report.parts import Table

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "}
    | {
        "\N{MINUS SIGN}": "$-$",
        "\N{EN DASH}": "--",
        "\N{INFINITY}": r"$\infty$",
        "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    }
)


_LINE_CHARACTERS = 88
"""About what fits across an article's text in scriptsize."""
_PAGE_ROWS = 38
_WRAPPED = r">{\ragged%s\arraybackslash}p{\dimexpr %.3f\linewidth-2\tabcolsep}"


def _escape(text: str) -> str:
    # A long name may break after an underscore, which TeX otherwise never does.
    return text.translate(_ESCAPES).replace(r"\_", r"\_\allowbreak{}")


def _columns(table: Table) -> tuple[str, bool]:
    """The column specification, and whether the table is too wide to go unwrapped."""
    cells = list(zip(*table.rows, strict=True))
    natural = [
        max(map(len, (heading, *column))) + 3 for heading, column in zip(table.header, cells, strict=True)
    ]
    if sum(natural) <= 0.85 * _LINE_CHARACTERS:
        return "".join("r" if is_number else "l" for is_number in table.is_number), False
    # Numbers keep their width; text shares what is left, but never gets less than its longest word.
    least = [
        max(len(word) for text in (heading, *column) for word in re.split("[ _]", text)) + 3
        for heading, column in zip(table.header, cells, strict=True)
    ]
    wanted = [max(low, min(45, max(map(len, column)) + 2)) for low, column in zip(least, cells, strict=True)]
    spare = min(1.0, max(0, _LINE_CHARACTERS - sum(least)) / max(sum(wanted) - sum(least), 1))
    widths = [low + spare * (high - low) for low, high in zip(least, wanted, strict=True)]
    sides = ("left" if is_number else "right" for is_number in table.is_number)
    return "".join(
        _WRAPPED % (side, 0.99 * width / sum(widths)) for side, width in zip(sides, widths, strict=True)
    ), True


def to_latex(table: Table) -> str:
    header, *rows = (" & ".join(map(_escape, cells)) + r" \\" for cells in (table.header, *table.rows))
    columns, is_wide = _columns(table)
    size = r"\scriptsize\setlength{\tabcolsep}{2pt}" if is_wide else r"\footnotesize"
    caption = rf"\caption{{{_escape(f'{table.title}. {table.caption}'.strip())}}}\label{{tab:{table.name}}}"
    top = [r"\toprule", header, r"\midrule"]
    if len(rows) * (1 + is_wide) > _PAGE_ROWS:
        opening = [
            rf"\begingroup{size}",
            rf"\begin{{longtable}}{{{columns}}}",
            caption + r" \\",
            *top,
            r"\endfirsthead",
            *top,
            r"\endhead",
        ]
        closing = [r"\end{longtable}", r"\endgroup"]
    else:
        opening = [
            r"\begin{table}[htbp]",
            rf"\centering{size}",
            caption,
            rf"\begin{{tabular}}{{{columns}}}",
            *top,
        ]
        closing = [r"\end{tabular}", r"\end{table}"]
    return "\n".join(
        [r"% Needs \usepackage{array, booktabs, longtable}", *opening, *rows, r"\bottomrule", *closing, ""]
    )
