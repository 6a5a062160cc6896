"""The `init` command: drafts a commented study file that runs."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

from vintagelab.analyses import listing
from vintagelab.analyses.analysis import Analysis
from vintagelab.drafting.design import choose_design
from vintagelab.drafting.tables import draft_tables
from vintagelab.drafting.writing import MODELS, Sections, as_toml
from vintagelab.engine.runner import Runner
from vintagelab.errors import StudyError
from vintagelab.pipeline.reading.agency_jobs import survey
from vintagelab.sources.agency.layouts import LAYOUTS, STANDARD_FEATURES
from vintagelab.sources.files import find_files
from vintagelab.study.model import ModelSpec
from vintagelab.study.monthly_data import AgencyData, PanelData
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Holdout, Study, WalkForward

_SHAPES: dict[str, Any] = {
    "table": TableData,
    "panel": PanelData,
    "freddie": AgencyData,
    "fannie": AgencyData,
}


def write_draft(data: Path, out: Path, reading: dict[str, str], runner: Runner) -> Path:
    if out.exists():
        raise StudyError(f"{out} already exists, and init never overwrites a study. Name another with --out.")
    folder = out.absolute().parent
    if not folder.is_dir():
        raise StudyError(f"--out: there is no folder {out.parent}. Make it first.")
    paths = find_files(str(data), Path.cwd(), key="DATA")
    place = Path(os.path.relpath(data.absolute(), folder)).as_posix()
    sections = _draft_agency(paths, place, runner) or draft_tables(paths, place, reading)
    sections |= choose_design(sections, folder, runner)
    offered = _offered(sections)
    if "existing" in sections["models"]:
        sections |= {analysis.name: {} for analysis in offered if analysis.suits_existing_scores}
    optional = ["learning_curve", *(analysis.name for analysis in offered)]
    text = as_toml(f"A back-test on {data.resolve().name}", sections, optional)
    with out.open("x", encoding="utf-8") as file:
        file.write(text)
    return out


def _draft_agency(paths: list[Path], place: str, runner: Runner) -> Sections | None:
    agencies = Counter(LAYOUTS[shape.layout].agency for shape in survey(paths, runner).values() if shape)
    if not agencies:
        return None
    agency = agencies.most_common(1)[0][0]
    return {
        "data": {"format": agency, "path": place, "features": dict.fromkeys(STANDARD_FEATURES)},
        "outcome": {"event": "default", "days_past_due": 180},
        "models": {model: {} for model in MODELS},
    }


def _offered(sections: Sections) -> list[Analysis]:
    """The analyses that suit the draft. Only its shape matters, so it need not be complete."""
    study = Study.model_construct(
        data=_SHAPES[sections["data"]["format"]].model_construct(**sections["data"]),
        outcome=Outcome.model_construct(**sections["outcome"]),
        models={name: ModelSpec(**{"kind": name} | keys) for name, keys in sections["models"].items()},
        walk_forward=WalkForward() if "walk_forward" in sections else None,
        holdout=Holdout() if "holdout" in sections else None,
    )
    return listing.could_add(study)
