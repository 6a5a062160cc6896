"""A study's labelled rows, and what reading them found."""

from dataclasses import dataclass, field
from pathlib import Path

from vintagelab.designs.census import Census
from vintagelab.designs.store import Store
from vintagelab.notes import Note
from vintagelab.sources.macro.economy import Economy


@dataclass(frozen=True)
class Cohort:
    store: Store
    census: Census
    numeric: list[str]
    """Which of the user's columns are numbers."""
    hashes: dict[str, str]
    notes: list[Note]
    date_span: int = 1
    is_simulated: bool = False
    orphans: list[Path] = field(default_factory=list)
    economy: Economy = field(default_factory=Economy, kw_only=True)
    folder: Path = field(default_factory=Path, kw_only=True)
    """What the study's paths are relative to."""
    is_snapshots: bool = field(default=False, kw_only=True)
    """Whether a table's rows show the live book at several dates, so that an id can recur."""
