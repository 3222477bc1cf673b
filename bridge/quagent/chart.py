"""A map with utilities and policy, as plain data. Tables, JSON and pictures are made from it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from quake2_quagent.plan import Cell

T = TypeVar("T")
Point = tuple[float, float]

ARROWS = "^>v<"
MOVES: tuple[Cell, ...] = ((-1, 0), (0, 1), (1, 0), (0, -1))
"""Each action as a step in (row, column): north, east, south, west."""

FRINGE, BLOCKED, TELEPORTER, UNKNOWN = "?", "x", "T", " "
"""What a sensed map has beyond a floor plan's symbols."""


@dataclass(frozen=True)
class Layout:
    """What a world looks like. `cells` gives each state's place in `rows`."""

    rows: Sequence[str]
    cells: Sequence[Cell]
    origin: Point
    spacing: float
    start: Cell
    path: Sequence[Point] = ()


@dataclass(frozen=True)
class PolicyChart:
    """Rows run from north to south. `vars(chart)` is ready for JSON, and shares nothing."""

    map: list[str]
    utilities: list[list[float | None]]
    policy: list[list[str | None]]
    origin: Point
    """The middle of the north-west cell, in Quake units."""
    spacing: float
    start: Cell
    """The row and column of the start."""
    path: list[Point]
    """Where the bot has been, ending where it is. In a known world, this trial alone."""

    @classmethod
    def of(
        cls, layout: Layout, utilities: Mapping[int, float], policy: Mapping[int, int]
    ) -> "PolicyChart":
        """The chart of utilities and a policy that are given by state."""
        finite = ((s, float(u)) for s, u in utilities.items() if math.isfinite(u))
        arrows = ((s, ARROWS[a]) for s, a in policy.items() if a >= 0)
        return cls(
            list(layout.rows),
            _spread(layout, finite),
            _spread(layout, arrows),
            layout.origin,
            layout.spacing,
            layout.start,
            list(layout.path),
        )


def _spread(layout: Layout, values: Iterable[tuple[int, T]]) -> list[list[T | None]]:
    rows: list[list[T | None]] = [[None] * len(row) for row in layout.rows]
    for state, value in values:
        row, column = layout.cells[state]
        rows[row][column] = value
    return rows
