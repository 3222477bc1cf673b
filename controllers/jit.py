"""Compilation of per-tick kernels."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compiles `function` on first call and caches it on disk. Indices are not checked."""
    return cast(F, numba.njit(cache=True, error_model="numpy")(function))


def long_kernel(function: F) -> F:
    """A kernel that lets other threads run meanwhile; too costly for a call of microseconds."""
    return cast(F, numba.njit(cache=True, error_model="numpy", nogil=True)(function))
