"""The series that each scenario feeds into a forecast."""

from collections.abc import Sequence
from typing import NamedTuple

from vintagelab import months
from vintagelab.analyses.runoff.settings import ACTUAL, FROZEN, Runoff
from vintagelab.designs.cohort import Cohort
from vintagelab.errors import StudyError
from vintagelab.notes import Note, warning
from vintagelab.sources.files import find_files
from vintagelab.sources.macro.economy import Economy
from vintagelab.sources.macro.scenarios import read_scenario


class Future(NamedTuple):
    economy: Economy
    horizon: int


def futures(
    keys: Runoff, cohort: Cohort, as_ofs: Sequence[int]
) -> tuple[dict[tuple[int, str], Future], list[Note]]:
    """By as-of month and scenario."""
    economy = cohort.economy
    found = {(as_of, FROZEN): Future(economy.frozen(as_of), keys.months) for as_of in as_ofs}
    notes = []
    for as_of in as_ofs if economy else ():
        known = min(series.last for series in economy.series) - as_of
        if known <= 0 or all(series.last_dated <= as_of for series in economy.series):
            continue
        found[as_of, ACTUAL] = Future(economy, min(known, keys.months))
        if known < keys.months:
            ends = months.to_text(as_of + known)
            text = (
                f"From {months.to_text(as_of)}, the scenario '{ACTUAL}' cannot run past {ends}, where a "
                "series ends."
            )
            notes.append(Note("runoff", text))
    for name, path in keys.scenarios.items():
        key = f"runoff.scenarios.{name}"
        scenario = read_scenario(key, find_files(path, cohort.folder, key), economy)
        faults = {as_of: scenario.shortfall(as_of, keys.months) for as_of in as_ofs}
        if all(faults.values()):
            raise StudyError(
                f"{key}: for a forecast from {months.to_text(as_ofs[-1])}, {faults[as_ofs[-1]]}."
            )
        for as_of, fault in faults.items():
            if fault:
                notes.append(
                    warning(
                        "runoff", f"The scenario '{name}' is not run from {months.to_text(as_of)}: {fault}."
                    )
                )
            else:
                found[as_of, name] = Future(scenario.applied(economy, as_of, keys.months), keys.months)
    return found, notes
