"""Brings a folder of an earlier format up to what today's report expects. The folder is left as it is."""

from typing import Any

import polars as pl

from vintagelab.analyses import listing
from vintagelab.notes import notes_table, warning
from vintagelab.tables import Tables

_RERUN = (
    "An earlier release computed these results, before claims were tested as verdicts. The figures are "
    "shown as they were, and nothing is claimed. Run the study again for verdicts."
)


def migrated(manifest: dict[str, Any], tables: Tables) -> tuple[dict[str, Any], Tables]:
    tables = {name: _with_every_column(name, rows) for name, rows in tables.items()}
    if manifest["format_version"] == 1:
        manifest = _manifest_from_format_1(manifest)
        tables["notes"] = pl.concat([notes_table([warning("format", _RERUN)]), tables["notes"]])
    return manifest, tables


def _with_every_column(name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """A column that is newer than the run is null."""
    schema = listing.schemas().get(name)
    declared = schema.columns if schema else {}
    return rows.with_columns(
        pl.Series(column, [None] * len(rows), kind) for column, kind in declared.items() if column not in rows
    )


def _manifest_from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """What that format took for granted."""
    study = manifest["study"]
    outcome = {"forbearance": "count", **study["outcome"]}
    study = {"metrics": ["auc"], "names": {}, **study, "outcome": outcome}
    return {
        "snapshots": False,
        "runs_to": study["data"].get("observed_until"),
        "latest_row": None,
        **manifest,
        "study": study,
    }
