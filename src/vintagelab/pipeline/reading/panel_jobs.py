"""The job that reads a panel into loans and spells."""

from pathlib import Path
from typing import Any

from vintagelab.engine.keys import hash_file, key_of, stamp
from vintagelab.engine.runner import Job, Runner
from vintagelab.errors import StudyError
from vintagelab.notes import Note
from vintagelab.pipeline.reading.digests import Digested, write_digest
from vintagelab.sources.files import find_files
from vintagelab.sources.panel.reader import read_panel
from vintagelab.sources.request import Request
from vintagelab.sources.spells import Coverage, Watch
from vintagelab.study.monthly_data import PanelData
from vintagelab.study.outcome import Outcome

_MONTHS_TO_FIRST_PAYMENT = 2


def digest_panel(
    paths: list[Path], data: PanelData, rule: Outcome, request: Request, folder: Path, runner: Runner
) -> Digested:
    """`folder` is what `data.loans` is relative to."""
    loan_paths = find_files(data.loans, folder, "data.loans") if data.loans else []
    paths = [path for path in paths if path not in loan_paths]
    args = (paths, loan_paths, data, request, Watch.of(rule, request.monthly))
    entry = runner.run_one(
        "Reading", Job("files", key_of(*map(stamp, paths + loan_paths), *args), _read, args)
    )
    step = entry.meta["step"]
    coverage = Coverage(
        starts=entry.meta["starts"],
        step=step,
        has_arrears=bool(data.columns.status or data.columns.days_past_due),
        months_to_first_payment=0 if data.columns.first_payment else _MONTHS_TO_FIRST_PAYMENT,
    )
    notes = [Note(*note) for note in entry.meta["notes"]]
    if step > 1:
        _refuse_finer_spans(rule, step)
        text = (
            f"The panel reports every {step} months. Arrears that begin and end between two reports are not "
            "seen, and an exit with no date of its own is dated by the report that shows it."
        )
        notes.append(Note("reporting", text))
    return Digested([entry], notes, coverage, entry.meta["span"])


def _refuse_finer_spans(rule: Outcome, step: int) -> None:
    if rule.observed_in_life:
        for key, span in {
            "observe_every_months": rule.observe_every_months,
            "horizon_months": rule.horizon,
        }.items():
            if span and span % step:
                raise StudyError(
                    f"outcome.{key}: the panel reports every {step} months. Use a multiple of {step}."
                )


def _read(
    folder: Path, paths: list[Path], loan_paths: list[Path], data: PanelData, request: Request, watch: Watch
) -> dict[str, Any]:
    panel = read_panel(paths, loan_paths, data, request, watch)
    return {
        **write_digest(folder, panel.loans, panel.history),
        "step": panel.step,
        "span": panel.date_span,
        "notes": panel.notes,
        "hashes": {path.name: hash_file(path) for path in paths + loan_paths},
    }
