"""Compilation of per-tick kernels."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compiles `function` on first call and caches it on disk. Indices are not checked."""
    return _compiled(function, nogil=False)


def long_kernel(function: F) -> F:
    """A kernel that lets other threads run meanwhile; too costly for a call of microseconds."""
    return _compiled(function, nogil=True)


def _compiled(function: F, *, nogil: bool) -> F:
    # numba notices a change in a kernel's own file only, and would go on running the old code of
    # the kernels that it calls. So each state of the files around it gets a cache of its own.
    folder, chosen = Path(function.__code__.co_filename).parent, numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(Path(chosen or folder / "__pycache__", _checksum(folder)))
    try:
        return cast(F, numba.njit(cache=True, error_model="numpy", nogil=nogil)(function))
    finally:
        numba.config.CACHE_DIR = chosen


@functools.cache
def _checksum(folder: Path) -> str:
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return format(zlib.crc32(b"".join(map(Path.read_bytes, files))), "08x")
