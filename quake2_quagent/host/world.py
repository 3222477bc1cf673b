"""All that the Quagent rules need of an engine. Coordinates are the protocol's."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from quake2_quagent.level import Point

MAX_BOTS = 100
HALF_WIDTH = 16
"""A body is a box that does not turn, this far each way from its middle."""
RAY_HALF_WIDTH = 1 / 64
"""So that no ray slips between two walls that touch at a corner."""
MAX_DEPTH = 1024.0

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]


class Body(NamedTuple):
    at: Point
    human: bool = False
    dead: bool = False


class Hits(NamedTuple):
    fraction: Floats
    """How much of each way is clear."""
    body: Ints
    """The body that was hit; 0 for a wall or nothing."""


class World(Protocol):
    flat: bool
    """Whether the floor is z = 0 throughout, as in a plan."""
    starts: Sequence[tuple[Point, float]]
    bodies: dict[int, Body]
    """By number, counting from 1."""

    def add(self, name: str, at: Point, yaw: float) -> int: ...

    def remove(self, body: int) -> None: ...

    def place(self, body: int, at: Point) -> None: ...

    def face(self, body: int, yaw: float) -> None: ...

    def step(self, strides: Mapping[int, tuple[float, float]]) -> list[int]:
        """Runs a tick in which these bodies try to move by (dx, dy). Gives humans who arrived."""

    def sweep(self, starts: Floats, ways: Floats, skip: Ints | None, *, wide: bool) -> Hits:
        """Moves rays, or with `wide` bodies, from rows of (x, y, z) along rows of (dx, dy).

        Each passes through the body in `skip`; with None, through all bodies.
        """

    def fits(self, points: Floats) -> NDArray[np.bool_]:
        """Whether a body at each point would be clear of the walls."""

    def depth(self, points: Floats) -> Floats:
        """How far the floor is below each point, up to MAX_DEPTH; 0 inside a wall."""

    def follow(self, body: int | None) -> None:
        """Shows humans this body's view, or their own again."""

    def show_item(self, key: int, name: str | None, at: Point) -> None:
        """Shows humans an item, or with None takes it away."""
