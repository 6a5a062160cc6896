"""What vintagelab wrote in a folder, and what each file then held."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vintagelab.engine.keys import hash_file

NAME = ".vintagelab.json"
_COPYING_SECONDS = 2


@dataclass(frozen=True)
class Journal:
    folder: Path
    hashes: dict[str, list[str]] = field(default_factory=dict)
    """A file has two while it is being replaced, and none in format 1."""
    is_complete: bool = False
    written_at: float = 0

    @classmethod
    def read(cls, folder: Path) -> "Journal":
        # Hidden files are easily lost in copying, and the manifest lists the same files.
        path = folder / NAME if (folder / NAME).exists() else folder / "manifest.json"
        with suppress(OSError, ValueError, KeyError, TypeError):
            record = json.loads(path.read_bytes())
            is_complete = record["complete"] if path.name == NAME else record["tool"] == "vintagelab"
            if is_complete or path.name == NAME:
                hashes = {name: record.get("hashes", {}).get(name, []) for name in record["files"]}
                return cls(folder, hashes, is_complete, path.stat().st_mtime)
        return cls(folder)

    def is_untouched(self, name: str) -> bool:
        """Whether the file is still as we wrote it. With no hash to go by, its time must tell."""
        path = self.folder / name
        if not path.is_file():
            return False
        if self.hashes[name]:
            return hash_file(path) in self.hashes[name]
        return path.stat().st_mtime <= self.written_at + _COPYING_SECONDS

    def settled(self) -> dict[str, list[str]]:
        """The hashes, with one for every file: rewriting the journal would lose the evidence of its time."""
        return {
            name: hashes or [hash_file(self.folder / name) if self.is_untouched(name) else "changed"]
            for name, hashes in self.hashes.items()
        }

    def write(self, scratch: Path) -> None:
        record = {"files": sorted(self.hashes), "hashes": self.hashes, "complete": self.is_complete}
        (scratch / NAME).write_text(json.dumps(record), encoding="utf-8")
        (scratch / NAME).replace(self.folder / NAME)
