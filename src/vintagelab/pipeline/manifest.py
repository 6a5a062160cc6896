"""What a run records about itself. It is meant to be published."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab import months
from vintagelab.engine.keys import versions
from vintagelab.engine.runner import Runner
from vintagelab.pipeline.planning import Plan
from vintagelab.results.stored import FORMAT_VERSION
from vintagelab.study.event_name import event_name
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study

FILE_KEYS = ("path", "loans")


def make_manifest(plan: Plan, runner: Runner) -> dict[str, Any]:
    study = plan.setup.study
    return {
        "tool": "vintagelab",
        "format_version": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "runs_to": _runs_to(plan),
        "latest_row": _month(plan.cohort.census.counts["month"].max()) if study.is_dated else None,
        "simulated": plan.cohort.is_simulated,
        "snapshots": plan.cohort.is_snapshots,
        "design": study.design,
        "follows_loans": study.loan_months,
        "benchmark": study.benchmark,
        "event": event_name(study),
        "study": _resolved(study, plan.cohort.store.features),
        "input_hashes": plan.cohort.hashes,
        "hash_function": "XXH3-128",
        "versions": versions(),
        "timings": runner.timings,
    }


def sections_naming_files(settings: dict[str, Any]) -> list[dict[str, Any]]:
    """Of a study as a dict."""
    return [settings["data"], *settings.get("macro", {}).values()]


def _resolved(study: Study, features: tuple[str, ...]) -> dict[str, Any]:
    resolved = study.model_dump(
        mode="json", exclude_none=True, exclude={"columns", "loan_months"}, fallback=repr
    )
    resolved |= resolved.pop("sections")
    resolved["models"] = {
        name: spec.model_dump(mode="json", exclude_defaults=True, fallback=repr)
        for name, spec in study.models.items()
    }
    for section in sections_naming_files(resolved):
        for key in FILE_KEYS:
            if key in section and Path(section[key]).is_absolute():
                section[key] = Path(section[key]).name  # a full path names people and machines
    for section in filter(lambda section: isinstance(section, dict), resolved.values()):
        for name, path in (files := section.get("scenarios", {})).items():
            files[name] = Path(path).name if Path(path).is_absolute() else path
    if not isinstance(study.data, TableData):
        resolved["outcome"]["horizon_months"] = study.outcome.horizon
    if study.design or not study.loan_months:
        resolved["data"]["features"] = list(features)
    return resolved


def _runs_to(plan: Plan) -> str | None:
    """The last month in which outcomes were observed. A table does not say, unless the study does."""
    if histories := plan.cohort.store.histories():
        return _month(histories.spells().select(pl.max("cutoff")).collect().item())
    until = plan.setup.study.data.observed_until
    return _month(months.from_text(until)) if until else None


def _month(index: Any) -> str | None:
    return None if index is None else months.to_text(index)
