"""The one exception that a user's mistake raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class StudyError(Exception):
    """A fault in the study or its data. The message names the place and the mend."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A "did you mean" where a choice is near, or else the choices."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[near[0]]}'?"
    names = list(by_folded.values())
    return f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else ''}."
