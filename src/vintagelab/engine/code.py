"""The code behind a job: where it is, and a hash that changes only when that code does."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import xxhash

Step = str | Callable[..., Any]
"""A function, or its `module:name`, so that a run which finds its work cached never imports it."""

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"from (vintagelab[\w.]*) import (\([^)]*\)|.*)")
_IMPORT_PATH = re.compile(r'"(vintagelab[\w.]+):')


def resolve(step: Step) -> Callable[..., Any]:
    return resolve_name(step) if isinstance(step, str) else step


def hash_steps(*steps: Step) -> str:
    """Covers each step's module, and every module of ours that it imports or names, at any depth."""
    digest = xxhash.xxh3_128()
    for step in steps:
        if isinstance(step, str):
            module, name = step.split(":")
            file = _file_of(module)
        else:
            name = step.__qualname__
            file = Path(step.__code__.co_filename)
        digest.update(f"{name} {_hash_with_imports(file)}".encode())
    return digest.hexdigest()


@cache
def hash_package() -> str:
    return xxhash.xxh3_128_hexdigest(b"".join(file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py"))))


@cache
def _hash_with_imports(first: Path) -> str:
    reached = {first}
    waiting = [first]
    while waiting:
        new = set(_imports(waiting.pop())) - reached
        reached |= new
        waiting += new
    return xxhash.xxh3_128_hexdigest("\0".join(sorted(map(_source, reached))).encode())


@cache
def _source(file: Path) -> str:
    return file.read_text(encoding="utf-8")


@cache
def _imports(file: Path) -> list[Path]:
    """A package's `__init__.py` only declares or lists, so it is not followed."""
    return [found for found in map(_file_of, _named_modules(_source(file))) if found.is_file()]


def _named_modules(source: str) -> Iterator[str]:
    yield from _IMPORT_PATH.findall(source)
    for package, names in _IMPORT.findall(source):
        yield package
        yield from (f"{package}.{name}" for name in re.findall(r"\b[a-z]\w*", names))


@cache
def _file_of(module: str) -> Path:
    return _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
