"""A folder of finished work. An entry appears whole or not at all, and is checked whenever it is found."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash

from vintagelab.engine.keys import hash_file
from vintagelab.engine.locks import locked

RECORD = "entry.json"
_ABANDONED_AFTER_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Entry:
    folder: Path
    meta: dict[str, Any]

    @property
    def key(self) -> str:
        return self.folder.name


@dataclass(frozen=True)
class Cache:
    root: Path

    def open(self) -> None:
        """Make the folder, and clear out what killed runs left half-written."""
        if not self.root.exists():
            self.root.mkdir(parents=True, exist_ok=True)
            (self.root / ".gitignore").write_text("*\n")  # the cache holds loan-level data
        (self.root / ".unfinished").mkdir(exist_ok=True)
        self.sweep(_ABANDONED_AFTER_SECONDS)

    def sweep(self, older_than_seconds: float) -> None:
        for scratch in self.root.glob(".unfinished/*"):
            with suppress(FileNotFoundError):
                if time.time() - scratch.stat().st_mtime >= older_than_seconds:
                    shutil.rmtree(scratch, ignore_errors=True)

    def lock(self) -> AbstractContextManager[object]:
        """Held to take an entry into use, and to drop entries, so that the two never cross."""
        return locked(self.root / ".lock")

    def find(self, kind: str, key: str) -> Entry | None:
        """The entry, if it is whole. Its folder's time then says that it is in use."""
        folder = self.root / kind / key
        with suppress(OSError, ValueError):
            if folder.exists():
                with self.lock(), suppress(PermissionError):  # another user's entry
                    os.utime(folder)
            checksum, text = (folder / RECORD).read_bytes().split(b"\n", 1)
            if checksum.decode() == xxhash.xxh3_128_hexdigest(text):
                record = json.loads(text)
                if all(hash_file(folder / name) == expected for name, expected in record["files"].items()):
                    return Entry(folder, record["meta"])
        return None

    def build(self, kind: str, key: str, write: Callable[[Path], dict[str, Any] | None]) -> Entry:
        """Let `write` fill a scratch folder, then move that into place in one step."""
        scratch = self._scratch()
        folder = self.root / kind / key
        scratch.mkdir(parents=True)
        try:
            meta = write(scratch) or {}
            files = {
                path.relative_to(scratch).as_posix(): hash_file(path)
                for path in scratch.rglob("*")
                if path.is_file()
            }
            text = json.dumps({"meta": meta, "files": files}).encode()
            (scratch / RECORD).write_bytes(xxhash.xxh3_128_hexdigest(text).encode() + b"\n" + text)
            folder.parent.mkdir(exist_ok=True)
            if folder.exists() and not self.find(kind, key):
                self.discard(folder)
            try:
                scratch.rename(folder)
            except OSError:
                if not (theirs := self.find(kind, key)):  # another run may have finished first
                    raise
                return theirs
            return Entry(folder, json.loads(text)["meta"])
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _scratch(self) -> Path:
        return self.root / ".unfinished" / uuid.uuid4().hex

    def discard(self, folder: Path) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder.rename(self._scratch()), ignore_errors=True)
