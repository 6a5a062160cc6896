"""A hash of a user's object and of all that it could depend on, the same in every process.

A pickle would not do: it only names what can be imported, and it differs from run to run for what cannot.
"""

import copyreg
import dis
import os
import re
import sys
import sysconfig
import types
import uuid
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import xxhash

from vintagelab.engine.keys import hash_file, stamp

_PLAIN = (bool, int, float, complex, bytes, type(None), type(...), range)
_BOOKKEEPING = {
    "_abc_impl",
    "__dict__",
    "__weakref__",
    "__slotnames__",
    "__builtins__",
    "__spec__",
    "__loader__",
}
_BOOKKEEPING |= {"__warningregistry__", "__cached__", "__path__", "__file__", "__firstlineno__"}
_READER = re.compile(r"(read|load|scan|safe_load)(_\w*[^_]|txt|lines?)?|genfromtxt|fromfile")
_DYNAMIC_CODE = {"import_module", "run_path", "exec_module"}
_DYNAMIC_BUILTINS = {"__import__", "exec", "eval", "globals"}
_WRITING_MODES = ("w", "a", "wb", "ab", "x")


def fingerprint(value: Any) -> str:
    """Where it cannot be sure, it gives a hash that never recurs, so that the work is done again."""
    walk = _Walk()
    try:
        walk.add(value)
        walk.add_surroundings()
    except Exception:  # the walk calls the user's own __reduce__ and imports, which can raise anything
        walk.is_in_doubt = True
    return uuid.uuid4().hex if walk.is_in_doubt else walk.digest.hexdigest()


def is_users(module: types.ModuleType | None) -> bool:
    """Whether it is a script, a notebook or a file of the user's, and not something installed."""
    if module is None or module.__name__ == "__main__":
        return True
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    if not place or module.__name__.split(".")[0] == "vintagelab":
        return False
    is_installed = {"site-packages", "dist-packages"} & set(Path(place).parts)
    return not is_installed and not place.startswith(sysconfig.get_path("stdlib"))


class _Walk:
    def __init__(self) -> None:
        self.digest = xxhash.xxh3_128()
        self.seen: dict[int, tuple[int, Any]] = {}
        self.texts: set[str] = set()
        self.names: set[str] = set()
        self.folders = {Path.cwd()}
        self.reads_files = False
        self.is_in_doubt = False

    def add(self, value: Any) -> None:
        if isinstance(value, str):
            self.texts.add(value)
        if isinstance(value, (str, *_PLAIN)):
            self.digest.update(repr(value).encode())
        elif not isinstance(value, tuple) and id(value) in self.seen:
            self.add(self.seen[id(value)][0])
        else:
            self.seen[id(value)] = (len(self.seen), value)  # kept alive, so that its id is not used again
            self.digest.update(f"<{type(value).__name__}".encode())
            for part in self._parts(value):
                self.add(part)
            self.digest.update(b">")

    def add_surroundings(self) -> None:
        """The files and environment variables that the code reads, as far as its texts name them."""
        self.is_in_doubt |= bool(self.names & _DYNAMIC_CODE)
        if self.names & {"environ", "getenv"}:
            self.add([os.environ.get(text) for text in sorted(self.texts)])
            self.texts |= {os.environ[text] for text in self.texts & set(os.environ)}
        if self.reads_files:
            paths = {folder / text for folder in self.folders for text in self.texts}
            files = [path for path in sorted(paths) if os.path.isfile(path) and path.suffix != ".py"]  # noqa: PTH113
            self.add([hash_file(file) for file in files])
            self.is_in_doubt |= not files

    def _parts(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return value
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        if type(value) in (dict, types.MappingProxyType):
            return value.items()
        if isinstance(value, types.ModuleType):
            return self._module_parts(value)
        if isinstance(value, types.CodeType):
            return self._code_parts(value)
        if isinstance(value, type | types.FunctionType):
            return self._definition_parts(value)
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, cached_property):
            return (value.func,)
        if isinstance(value, os.PathLike):
            return (os.fspath(value),)
        if isinstance(value, staticmethod | classmethod) or hasattr(value, "cache_info"):
            return (value.__wrapped__,)
        if value is os.environ:
            self.names.add("environ")
            return ()
        reduced = copyreg.dispatch_table.get(type(value), lambda each: each.__reduce_ex__(4))(value)
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _module_parts(self, module: types.ModuleType) -> Any:
        if not is_users(module):
            return module.__name__, _library_stamp(module.__name__.split(".")[0])
        return self._source(module), _contents(vars(module))

    def _source(self, module: types.ModuleType | None) -> str | None:
        """A worker imports the file as it is now, which may not be what this process once imported."""
        if not (module and (file := getattr(module, "__file__", None))):
            return None
        self.folders.add(Path(file).parent)
        return None if module.__name__ == "__main__" else hash_file(Path(file))

    def _definition_parts(self, definition: Any) -> Iterator[Any]:
        module = sys.modules.get(definition.__module__)
        yield definition.__qualname__
        is_own = is_users(module)
        yield self._source(module) if is_own else module
        if isinstance(definition, type):
            if is_own:
                yield from (definition.__bases__, _contents(vars(definition)))
            return
        if is_own or "<locals>" in definition.__qualname__ or hasattr(definition, "__wrapped__"):
            yield [cell.cell_contents for cell in definition.__closure__ or ()]
        if is_own:
            yield from (definition.__code__, definition.__defaults__, definition.__kwdefaults__)
            yield from _reached(definition.__code__, definition.__globals__)

    def _code_parts(self, code: types.CodeType) -> Any:
        self.names |= set(code.co_names)
        loaded = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
        self.is_in_doubt |= bool(loaded & _DYNAMIC_BUILTINS)
        opens_to_read = "open" in code.co_names and not any(mode in code.co_consts for mode in _WRITING_MODES)
        self.reads_files |= opens_to_read or any(map(_READER.fullmatch, code.co_names))
        return code.co_code, code.co_consts, code.co_names


def _contents(namespace: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return [(name, namespace[name]) for name in sorted(namespace) if name not in _BOOKKEEPING]


def _reached(code: types.CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """The globals that the code uses, and the modules that it imports when it runs."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for at, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval not in _BOOKKEEPING:
            yield namespace.get(step.argval)
        if step.opname == "IMPORT_NAME":
            level, members = (earlier.argval for earlier in steps[at - 2 : at])
            name = resolve_name("." * level + step.argval, namespace.get("__package__"))
            yield __import__(name, fromlist=members or ["__name__"])
        if isinstance(step.argval, types.CodeType):
            yield from _reached(step.argval, namespace)


@cache
def _library_stamp(package: str) -> str:
    """Changes when the library is installed again, even under the same version."""
    file = getattr(import_module(package), "__file__", None)
    if not file or package in sys.stdlib_module_names:
        return ""
    files = Path(file).parent.rglob("*.py") if file.endswith("__init__.py") else [Path(file)]
    return xxhash.xxh3_128_hexdigest(repr(sorted(stamp(each)[:3] for each in files)).encode())
