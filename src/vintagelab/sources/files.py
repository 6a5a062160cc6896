"""Finds data files, and opens them inside any nest of zips."""

import glob
import gzip
import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO

from isal.igzip_lib import IsalError

from vintagelab.errors import StudyError, suggest
from vintagelab.sources.inflating import open_entry, open_gzip
from vintagelab.sources.limits import MAX_ZIP_DEPTH

MARKER = "SIMULATED.md"
"""A file of this name tells every report that the loans beside it are simulated."""
SERIES = "series"
"""The simulator's folder of economic series, which are no loans."""
TRUTH = "truth"
"""The simulator's folder of true risks, which is no input."""


@dataclass(frozen=True)
class Member:
    """A file on disk, or one reached through the zip entries in `inside`."""

    path: Path
    inside: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return " > ".join([self.path.name, *self.inside])

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.inside[-1] if self.inside else self.path.name).name.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with ExitStack() as stack:
                stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
                for entry in self.inside:
                    stream = stack.enter_context(open_entry(stream, entry))
                    if entry.lower().endswith(".zip"):
                        # A zip is read by seeking, and each seek in a compressed stream starts it again.
                        spool = stack.enter_context(TemporaryFile())
                        shutil.copyfileobj(stream, spool)
                        stream = spool
                if self.file_name.endswith(".gz"):
                    stream = stack.enter_context(open_gzip(stream))
                yield stream
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, IsalError, EOFError) as error:  # type: ignore[misc]
            raise StudyError(f"{self.name}: damaged or cut off ({error}). Fetch it again.") from None
        except RuntimeError as error:
            if not self.inside:
                raise
            raise StudyError(f"{self.name}: cannot be unzipped here ({error}). Unzip it first.") from None


def find_files(written: str, folder: Path, key: str = "data.path") -> list[Path]:
    """The files that a file, folder or glob names, in a fixed order."""
    path = folder / Path(written.replace("\\", "/")).expanduser()
    if any(character in written for character in "\b\t\n\f\r"):
        raise StudyError(f"{key}: a backslash in {written!r} was read as an escape. Use forward slashes.")
    pattern = str(Path(glob.escape(str(folder))) / Path(written.replace("\\", "/")).expanduser())
    matches = [path] if path.exists() else [Path(name) for name in glob.glob(pattern, recursive=True)]  # noqa: PTH207
    files = {match for match in matches if match.is_file()}
    for match in filter(Path.is_dir, matches):
        found = glob.glob("**", root_dir=match, recursive=True)  # noqa: PTH207 (unlike rglob, follows links)
        files |= {match / name for name in found if (match / name).is_file() and not _is_litter(name)}
    aside = (TRUTH,) if path.is_file() else (TRUTH, SERIES)
    files = {
        file for file in files if not (file.parent.name in aside and (file.parents[1] / MARKER).exists())
    }
    if files and not path.is_file():
        files = _without_own_output(files)
        if not files:
            raise StudyError(
                f"{key}: {written} holds only study files and results. Name the loans' own files."
            )
    if not files:
        siblings = [sibling.name for sibling in path.parent.glob("*")] if not matches else []
        hint = suggest(path.name, siblings) if siblings else ""
        mend = hint if hint.startswith("Did") else "Put the data there, or give its place with --data."
        raise StudyError(f"{key}: there are no files at {path.resolve()}. {mend}")
    return sorted({file.parent.resolve() / file.name for file in files})


def _without_own_output(files: set[Path]) -> set[Path]:
    """Leave out study files, and whatever a run wrote to a results folder or a cache."""
    written: set[Path] = set()
    for folder in {parent for file in files for parent in file.parents}:
        written.update(folder / name for name in _published_in(folder))
        if _is_cache_entry(folder):
            written.add(folder)
    return {file for file in files if file.suffix != ".toml" and written.isdisjoint((file, *file.parents))}


def _published_in(folder: Path) -> list[str]:
    # A stopped run leaves its journal and no manifest. The simulator keeps one too, but has no such folders.
    names = ["tables", "loan_level", "figures"] if (folder / ".vintagelab.json").exists() else []
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((folder / "manifest.json").read_bytes())
        if manifest["tool"] == "vintagelab":
            return ["manifest.json", *manifest["files"]]
    return names


def _is_cache_entry(folder: Path) -> bool:
    return bool(re.fullmatch("[0-9a-f]{16,}", folder.name)) and (folder / "entry.json").exists()


def members(container: Member) -> list[Member]:
    """The plain files in a zip at any depth, or the file itself if it is no zip."""
    if not container.file_name.endswith(".zip"):
        return [container]
    if len(container.inside) >= MAX_ZIP_DEPTH:
        raise StudyError(f"{container.name}: zips nest more than {MAX_ZIP_DEPTH} deep. Unzip the outer ones.")
    with container.open() as stream, zipfile.ZipFile(stream) as archive:
        names = sorted(name for name in archive.namelist() if not name.endswith("/") and not _is_litter(name))
    return [found for name in names for found in members(Member(container.path, (*container.inside, name)))]


def _is_litter(name: str) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in Path(name).parts)
