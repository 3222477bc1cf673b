"""Kernels: the functions of each tick that numba compiles, and their cache on disk."""

import contextlib
import functools
import os
import re
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching

F = TypeVar("F", bound=Callable[..., object])

UNUSED_DAYS = 30
"""Compiled code that no program has loaded for this long is removed."""

_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: F) -> F:
    """Compiles `function` on first call and caches it on disk. Indices are not checked."""
    return _compiled(function, nogil=False)


def long_kernel(function: F) -> F:
    """A kernel that lets other threads run meanwhile; too costly for a call of microseconds."""
    return _compiled(function, nogil=True)


def cache_folder() -> Path:
    """Where this user's compiled kernels are kept."""
    root = numba.config.CACHE_DIR or platformdirs.user_cache_path(
        "tickbridge", False, opinion=False
    )
    return Path(root, "kernels")


def _compiled(function: F, **options: bool) -> F:
    dispatcher = numba.njit(error_model="numpy", **options)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    """Files a kernel under a checksum of its module and of all that this imports.

    numba by itself notices a change in a kernel's own file only, and would go on running the old
    code of the kernels that it calls.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        self._line = function.__code__.co_firstlineno
        self._folder = _folder_for(Path(function.__code__.co_filename), function.__module__)

    @classmethod
    def from_function(cls, function: Callable[..., object], _file: str) -> "_Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return str(self._line)


class _Implementation(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Where it cannot be read or written, kernels are compiled at each start."""

    _impl_class = _Implementation

    def load_overload(self, *arguments: Any) -> Any:
        with contextlib.suppress(OSError):
            return super().load_overload(*arguments)

    def save_overload(self, *arguments: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(*arguments)
            _prune()


@functools.cache
def _folder_for(file: Path, module: str) -> Path:
    root, found, waiting = file.parents[module.count(".")], {file}, [file]
    while waiting:
        new = set(_imported(waiting.pop(), root, module.partition(".")[0])) - found
        found |= new
        waiting += new
    checksum = zlib.crc32(b"".join([module.encode(), *map(Path.read_bytes, sorted(found))]))
    folder = cache_folder() / f"{checksum:08x}"
    with contextlib.suppress(OSError):
        os.utime(folder)  # marks it as used
    return folder


@functools.cache
def _imported(file: Path, root: Path, package: str) -> tuple[Path, ...]:
    """The files that `file` takes names from, but for those of other libraries."""

    def candidates() -> Iterator[Path]:
        for source, names in _IMPORT.findall(file.read_text("utf-8")):
            path = root.joinpath(*source.split("."))
            yield path.with_suffix(".py")
            if source.partition(".")[0] in (package, "controllers"):
                for name in re.findall(r"\w+", names):
                    submodule = path / f"{name}.py"
                    yield submodule if submodule.is_file() else path / "__init__.py"

    return tuple(filter(Path.is_file, set(candidates())))


@functools.cache
def _prune() -> None:
    for folder in cache_folder().iterdir():
        if time.time() - folder.stat().st_mtime > UNUSED_DAYS * 86_400:
            shutil.rmtree(folder, ignore_errors=True)
