"""Covering a grid's marked cells with few rectangles."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray


def rectangles(marked: NDArray[np.bool_]) -> Iterator[tuple[int, int, int, int]]:
    """Gives (i0, j0, i1, j1), ends excluded: each row's runs, joined where the next row agrees."""
    growing: dict[tuple[int, int], int] = {}
    rows: list[list[bool]] = marked.tolist()
    for i, row in enumerate([*rows, []]):
        runs = {run: growing.pop(run, i) for run in _runs(row)}
        yield from ((i0, j0, i, j1) for (j0, j1), i0 in growing.items())
        growing = runs


def _runs(row: list[bool]) -> Iterator[tuple[int, int]]:
    changes = [
        j for j, (a, b) in enumerate(zip([False, *row], [*row, False], strict=True)) if a != b
    ]
    return zip(changes[::2], changes[1::2], strict=True)
