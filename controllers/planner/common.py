"""What the planner's parts share.

Each part's state is a record of fixed size, so that one compilation serves every problem. Inputs
are scaled so that their bounds are -1 and 1, and rewards so that a large one is 1.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
from numba.extending import register_jitable

from controllers.problem import Floats

F = TypeVar("F", bound=Callable[..., object])

MAX_INPUTS = 16
MAX_ACTIONS = 9
"""A larger problem gets no model of events, only the fallback."""
EXACT = 1e-5
"""Inputs closer than this are equal."""


def subroutine(function: F) -> F:
    """A function that only kernels call. Needing no entry from Python, it compiles sooner."""
    return cast(F, register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


def inlined(function: F) -> F:
    """A short subroutine that calls long ones, which numba would otherwise optimise once more."""
    return cast(F, numba.njit(inline="always")(function))


@subroutine
def median(values: Floats, count: int) -> float:
    """The upper median of the first `count` values, which it reorders (Hoare's selection)."""
    low, high, middle = 0, count - 1, count // 2
    while low < high:
        pivot, i, j = values[middle], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while pivot < values[j]:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        if j < middle:
            low = i
        if middle < i:
            high = j
    return float(values[middle]) if count else 0.0
