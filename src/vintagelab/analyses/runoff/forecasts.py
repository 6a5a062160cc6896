"""The jobs that run a book forward: its expectation a slice at a time, and its paths."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vintagelab.analyses.hazards.fitting import load_hazards
from vintagelab.analyses.runoff.books import scan_book
from vintagelab.checks.series import leaves_range
from vintagelab.engine.threads import one_thread
from vintagelab.models.hazards.competing import Hazards
from vintagelab.models.hazards.paths import simulate
from vintagelab.models.hazards.projection import expect
from vintagelab.sources.macro.economy import Economy

Folders = tuple[Path, dict[str, Path]]


def _hazards(fit: Folders, new_fix_months: int | None) -> Hazards:
    hazards = load_hazards(*fit)
    return replace(
        hazards,
        motion=replace(hazards.motion, new_fix_months=new_fix_months or hazards.motion.new_fix_months),
    )


def write_expectation(
    folder: Path,
    fit: Folders,
    book: Path,
    economy: Economy,
    horizon: int,
    new_fix_months: int | None,
    seed: int,
    rows: range,
) -> None:
    loans = scan_book(book).slice(rows.start, len(rows)).collect()
    with one_thread():
        expected = expect(loans, _hazards(fit, new_fix_months), economy, horizon, [seed, rows.start])
    np.save(folder / "expected.npy", expected)


def write_paths(
    folder: Path,
    fit: Folders,
    book: Path,
    economy: Economy,
    horizon: int,
    new_fix_months: int | None,
    seed: int,
    paths: int,
    ranges: dict[str, tuple[float, float]],
) -> dict[str, Any]:
    groups = pl.read_parquet(book / "groups.parquet", glob=False)
    hazards = _hazards(fit, new_fix_months)
    with one_thread():
        np.save(
            folder / "paths.npy", simulate(groups, hazards, economy, horizon, paths, [seed, hazards.as_of])
        )
    return {"beyond": _beyond_ranges(groups, hazards, economy, horizon, ranges)}


def _beyond_ranges(
    loans: pl.DataFrame,
    hazards: Hazards,
    economy: Economy,
    horizon: int,
    ranges: dict[str, tuple[float, float]],
) -> list[str]:
    """The economic features that leave the range on which the hazards were fitted."""
    loans = hazards.motion.started(loans)
    beyond = set()
    for _ in range(horizon if ranges else 0):
        moving = hazards.motion.moving(loans, economy)
        beyond |= {name for name, limits in ranges.items() if leaves_range(moving[name], *limits)}
        loans = hazards.motion.advanced(loans, economy)
    return sorted(beyond)
