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
MAX_STEP_DOWN = 48
"""A floor that is lower than the one underfoot by more than this is a drop."""

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]


class HostedBody(NamedTuple):
    """A bot or a human, as the last tick left it."""

    at: Point
    human: bool = False
    dead: bool = False
    adrift: bool = False
    """It is in the air, or a lift is taking it up or down."""
    on_mover: bool = False
    teleported: bool = False


class Hits(NamedTuple):
    """What each of several sweeps ran into."""

    fraction: Floats
    """How much of each way is clear."""
    body: Ints
    """The body that was hit; 0 for a wall or nothing."""
    mover: Ints
    """The door or lift that was hit, as a key of `movers`; 0 for anything else."""
    steep: NDArray[np.bool_]
    """Whether it is a slope that is too steep to walk up."""


class HostedWorld(Protocol):
    """A level with bodies in it, on the mock or the real engine."""

    flat: bool
    """Whether the floor is z = 0 throughout, as in a plan."""
    starts: Sequence[tuple[Point, float]]
    bodies: dict[int, HostedBody]
    """By number, counting from 1."""
    movers: Mapping[int, str]
    """The class name of each part of the map that moves, such as a door or a lift."""

    def add(self, name: str, at: Point, yaw: float) -> int:
        """Puts a new bot down, and gives its body's number."""

    def remove(self, body: int) -> None:
        """Takes a bot out of the world."""

    def place(self, body: int, at: Point) -> None:
        """Moves a body to a point, and leaves it at rest."""

    def face(self, body: int, yaw: float) -> None:
        """Turns a bot on the spot."""

    def step(self, strides: Mapping[int, tuple[float, float]]) -> list[int]:
        """Runs a tick in which these bodies try to move by (dx, dy). Gives humans who arrived."""

    def sweep(self, starts: Floats, ways: Floats, skip: Ints | None, *, wide: bool) -> Hits:
        """Moves rays, or with `wide` bodies, from rows of (x, y, z) along rows of (dx, dy).

        Each passes through the body in `skip`; with None, through all bodies.
        """

    def stand(self, points: Floats, newcomer: int = 0) -> Floats:
        """Where a body, new or the `newcomer`, would rest if let go at each point; z may be NaN."""

    def depth(self, points: Floats) -> Floats:
        """How far the floor is below each point, up to MAX_DEPTH; 0 inside a wall."""

    def safe_depth(self, points: Floats) -> Floats:
        """Like `depth`, but a steep slope, or a floor under lava, slime or deep water, is none."""

    def under_water(self, points: Floats) -> NDArray[np.bool_]:
        """Whether each point lies in water."""

    def follow(self, body: int | None) -> None:
        """Shows humans this body's view, or their own again."""

    def show_item(self, key: int, name: str | None, at: Point) -> None:
        """Shows humans an item, or with None takes it away."""
