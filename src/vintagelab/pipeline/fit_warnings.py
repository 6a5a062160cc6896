"""Tells the reader what the estimators warned of while they were fitted and used."""

from collections.abc import Iterable, Iterator

from vintagelab.engine.cache import Entry
from vintagelab.notes import Note, warning
from vintagelab.report.wording import listing


def warning_notes(jobs: Iterable[tuple[str, str, bool, Entry]]) -> Iterator[Note]:
    """One note for each model and class of warning.

    Each job comes as its model, its training set's name, whether it is the main fit, and its entry.
    """
    messages: dict[tuple[str, str], str] = {}
    places: dict[tuple[str, str], dict[str, bool]] = {}
    for model, place, is_main, entry in jobs:
        for said in entry.meta.get("fit_warnings", ()):
            messages.setdefault((model, said["category"]), said["message"])
            found = places.setdefault((model, said["category"]), {})
            found[place] = found.get(place, False) or is_main
    for (model, category), found in places.items():
        where = listing(
            [place if is_main else f"{place} (a further fit)" for place, is_main in found.items()], most=7
        )
        message = messages[model, category]
        if "Convergence" in category:
            yield warning(
                "convergence",
                f"{model} did not converge on {where}, so its scores there are unreliable: {message}.",
            )
        else:
            yield Note("estimator warning", f"{model} gave a {category} on {where}: {message}.")
