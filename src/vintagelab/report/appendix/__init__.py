"""The appendix: the data, the windows, the methods and their limits, and how to run the study again."""

from dataclasses import replace
from string import ascii_uppercase

from vintagelab.report.appendix import data, methods, rerun, windows
from vintagelab.report.context import Context
from vintagelab.report.parts import Figure, Section


def sections(context: Context, body: list[Section]) -> list[Section]:
    said = {block for section in body for block in section.blocks if isinstance(block, str)}
    notes = [text for text in context.tables["notes"].filter(level="note")["text"] if text not in said]
    parts = [data.section(context, notes), windows.section(context), methods.section(context)]
    return [
        replace(section, title=f"Appendix {letter}. {section.title}")
        for letter, section in zip(
            ascii_uppercase, filter(None, [*parts, rerun.section(context)]), strict=False
        )
    ]


def figures(context: Context) -> list[Figure]:
    """They need only the tables that describe the data, so they can be drawn before anything is fitted."""
    return [*data.period_figures(context), *data.correlation_figures(context), *windows.figures(context)]
