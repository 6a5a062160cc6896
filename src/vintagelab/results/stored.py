"""The format of a results folder: its manifest and its tables, in this version and the earlier ones."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab.engine.keys import hash_file
from vintagelab.errors import StudyError
from vintagelab.results.journal import Journal
from vintagelab.results.output import files_in
from vintagelab.tables import Tables

FORMAT_VERSION = 2
DRAWN = ("figures/", "latex/", "report.html")
"""How the names begin of the files that a redraw writes."""
WRITTEN = (*DRAWN, "tables/", "loan_level/", "manifest.json")
"""The same for a run."""
_FORMULA = r"^('*[=+\-@\t\r])"


def write_results(folder: Path, manifest: dict[str, Any], tables: Tables) -> None:
    """Write the tables as CSV, and then the manifest, which gains their types and a list of every file.

    Text that a spreadsheet would run gets an apostrophe.
    """
    (folder / "tables").mkdir()
    manifest["tables"] = {}
    for name, table in tables.items():
        inert = table.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
        inert.write_csv(folder / "tables" / f"{name}.csv")
        manifest["tables"][name] = {column: str(dtype) for column, dtype in table.schema.items()}
    manifest["hashes"] = {name: [hash_file(folder / name)] for name in files_in(folder)}
    manifest["files"] = [*manifest["hashes"], "manifest.json"]
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def read_results(folder: Path) -> tuple[dict[str, Any], Tables]:
    """A finished run's manifest and tables, as they were written."""
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        version = manifest["format_version"]
    except (OSError, ValueError, KeyError, TypeError):
        raise StudyError(
            f"{folder}: there is no vintagelab manifest.json here. Name the folder that a run wrote."
        ) from None
    if version > FORMAT_VERSION:
        raise StudyError(f"{folder}: a newer vintagelab wrote this folder. Upgrade to open it.")
    if not Journal.read(folder).is_complete:
        raise StudyError(
            f"{folder}: a run was stopped while writing here, so the tables may be mixed. Run the study "
            "again."
        )
    types = manifest["tables"]
    return manifest, {name: _read_table(folder / "tables" / f"{name}.csv", types[name]) for name in types}


def _read_table(path: Path, types: dict[str, str]) -> pl.DataFrame:
    kinds = {column: getattr(pl, dtype) for column, dtype in types.items() if dtype != "Null"}
    try:
        table = pl.read_csv(path, schema_overrides=kinds, glob=False)
        table = table.select(column if column in kinds else pl.lit(None).alias(column) for column in types)
    except (FileNotFoundError, pl.exceptions.PolarsError):
        raise StudyError(
            f"{path}: missing, or changed since the run. Move any such file away, and run the study again."
        ) from None
    return table.with_columns(pl.col(pl.String).str.replace(f"^'{_FORMULA[1:]}", "$1"))
