"""A folder that we write to: files are made in a scratch folder, then moved into place one at a time.

Only a file that we wrote, that has not changed since, and that is no input, is ever replaced or deleted.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from vintagelab.engine.keys import hash_file
from vintagelab.engine.locks import LockError, locked
from vintagelab.errors import StudyError
from vintagelab.results.journal import Journal

_LOCK = ".vintagelab.lock"
_SCRATCH = ".vintagelab-unfinished-"
_LAST = ("manifest.json", "report.html")


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other runs out of it. A new one goes again if nothing is written."""
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise StudyError(f"--out: {folder} is not a folder. Name a folder.")
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder.resolve() / _LOCK, wait=False))
        except LockError:
            raise StudyError(
                f"--out: another run is writing to {folder}. Wait for it to end, or choose another folder."
            ) from None
        try:
            yield
        except BaseException:
            stack.close()
            _remove_if_unused(new)
            raise


def _remove_if_unused(folders: list[Path]) -> None:
    with suppress(OSError):
        if folders and files_in(folders[0]) == [_LOCK]:
            (folders[0] / _LOCK).unlink()
            for folder in folders:
                folder.rmdir()


@dataclass(frozen=True)
class Output:
    """The caller has `claimed` the folder."""

    folder: Path
    supersedes: Callable[[str], bool]
    """Whether an earlier file of this name belongs to what is now written afresh, and so should go."""
    inputs: tuple[Path, ...] = ()

    def check(self, names: Iterable[str] = _LAST) -> None:
        """Refuse to go on if writing these files would lose something of the user's."""
        journal = Journal.read(self.folder)
        for name in names:
            path = self.folder / name
            if path.exists() and (reason := self._reason_to_keep(name, journal)):
                raise StudyError(
                    f"--out: {reason.format(path)}, so it will not be replaced. Move it, or choose another "
                    "folder."
                )

    @contextmanager
    def publishing(self, mixes_tables: bool = True) -> Iterator[Path]:
        """Yields a scratch folder, whose files then take the place of the earlier ones.

        With `mixes_tables`, a run that is stopped midway leaves a folder that is known to be incomplete.
        """
        for abandoned in self.folder.glob(f"{_SCRATCH}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with TemporaryDirectory(dir=self.folder, prefix=_SCRATCH) as name:
            yield Path(name)
            self._move_in(Path(name), mixes_tables)

    def _move_in(self, scratch: Path, mixes_tables: bool) -> None:
        new = {name: [hash_file(scratch / name)] for name in files_in(scratch)}
        self.check(new)
        journal = Journal.read(self.folder)
        old = journal.settled()
        stale = [name for name in old if name not in new and self.supersedes(name)]
        removable = [name for name in stale if not self._reason_to_keep(name, journal)]
        either = {name: old.get(name, []) + new.get(name, []) for name in old | new}
        Journal(self.folder, either, is_complete=not mixes_tables).write(scratch)
        for name in sorted(new, key=lambda name: name in _LAST):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(self.folder / name)
        for name in removable:
            if self.folder.resolve() in (self.folder / name).resolve().parents:
                (self.folder / name).unlink(missing_ok=True)
        kept = {name: hashes for name, hashes in old.items() if name not in stale}
        Journal(self.folder, kept | new, is_complete=True).write(scratch)

    def _reason_to_keep(self, name: str, journal: Journal) -> str | None:
        if name not in journal.hashes:
            return "vintagelab did not write {}"
        if (self.folder / name).resolve() in self.inputs:
            return "{} is an input of this study"
        if not journal.is_untouched(name):
            return "{} has changed since vintagelab wrote it"
        return None
