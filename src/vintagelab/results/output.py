"""The results folder: written in a scratch folder first, then moved into place a file at a time.

A journal names every file that vintagelab wrote there. No other file is ever replaced or deleted.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.tables import Tables

FORMAT_VERSION = 1
_JOURNAL = ".vintagelab.json"
_SCRATCH = ".vintagelab-unfinished-"
_LAST = ("manifest.json", "report.html")
_FORMULA = r"^('*[=+\-@\t\r])"


def _read_journal(out: Path) -> dict[str, Any]:
    try:
        return json.loads((out / _JOURNAL).read_bytes())
    except FileNotFoundError:
        # Hidden files are easily lost in copying, and the manifest lists the same files.
        with suppress(OSError, ValueError, KeyError, TypeError):
            manifest = json.loads((out / "manifest.json").read_bytes())
            return {"files": manifest["files"], "complete": manifest["tool"] == "vintagelab"}
    except ValueError:
        pass
    return {"files": [], "complete": False}


def check_writable(out: Path, names: tuple[str, ...] | list[str] = _LAST) -> None:
    if any(path.is_file() for path in (out, *out.parents)):
        raise StudyError(f"--out: {out} is not a folder. Name a folder.")
    ours = set(_read_journal(out)["files"])
    for name in names:
        if name not in ours and (out / name).exists():
            raise StudyError(
                f"--out: vintagelab did not write {out / name}, so it will not replace it. Move it, or "
                "choose another folder."
            )


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@contextmanager
def publishing(out: Path, replaces: tuple[str, ...] = ("",)) -> Iterator[Path]:
    """Yields a scratch folder.

    Its files then take the place of our earlier ones that start with `replaces`.
    """
    out.mkdir(parents=True, exist_ok=True)
    for abandoned in out.glob(f"{_SCRATCH}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with TemporaryDirectory(dir=out, prefix=_SCRATCH) as name:
        scratch = Path(name)
        yield scratch
        new, old = files_in(scratch), _read_journal(out)["files"]
        check_writable(out, new)

        def record(files: set[str], complete: bool) -> None:
            (scratch / _JOURNAL).write_text(json.dumps({"files": sorted(files), "complete": complete}))
            (scratch / _JOURNAL).replace(out / _JOURNAL)

        record({*old, *new}, complete=replaces != ("",))
        for file in sorted(new, key=lambda file: file in _LAST):
            (out / file).parent.mkdir(parents=True, exist_ok=True)
            (scratch / file).replace(out / file)
        stale = {file for file in old if file.startswith(replaces)} - set(new)
        for file in stale:
            if out.resolve() in (out / file).resolve().parents:
                (out / file).unlink(missing_ok=True)
        record({*old, *new} - stale, complete=True)


def write_tables(folder: Path, tables: Tables) -> dict[str, dict[str, str]]:
    """Write CSV files, and return their column types.

    Text that a spreadsheet would run gets an apostrophe.
    """
    folder.mkdir()
    for name, table in tables.items():
        table.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1")).write_csv(folder / f"{name}.csv")
    return {
        name: {column: str(dtype) for column, dtype in table.schema.items()} for name, table in tables.items()
    }


def read_results(out: Path) -> tuple[dict[str, Any], Tables]:
    """A finished run's manifest and tables."""
    try:
        manifest = json.loads((out / "manifest.json").read_bytes())
        version = manifest["format_version"]
    except (OSError, ValueError, KeyError):
        raise StudyError(
            f"{out}: there is no vintagelab manifest.json here. Name the folder that a run wrote."
        ) from None
    if version > FORMAT_VERSION:
        raise StudyError(f"{out}: a newer vintagelab wrote this folder. Upgrade to open it.")
    if not _read_journal(out)["complete"]:
        raise StudyError(
            f"{out}: a run was stopped while writing here, so the tables may be mixed. Run the study again."
        )
    tables = {}
    for name, types in manifest["tables"].items():
        path = out / "tables" / f"{name}.csv"
        try:
            kinds = {column: getattr(pl, dtype) for column, dtype in types.items() if dtype != "Null"}
            table = pl.read_csv(path, schema_overrides=kinds, glob=False)
            tables[name] = table.select(
                column if column in kinds else pl.lit(None).alias(column) for column in types
            ).with_columns(pl.col(pl.String).str.replace(f"^'{_FORMULA[1:]}", "$1"))
        except (FileNotFoundError, pl.exceptions.PolarsError):
            raise StudyError(
                f"{path}: missing, or changed since the run. Run the study again to restore it."
            ) from None
    return manifest, tables
