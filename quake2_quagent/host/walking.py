"""How a bot walks: in a straight line, until a wall, a body or the edge of a drop."""

import math
from collections.abc import Mapping

import numpy as np

from quake2_quagent.host.world import World
from quake2_quagent.level import REST_HEIGHT, Point

SPEED = 200.0
STRIDE = SPEED / 10
MAX_STEP_DOWN = 48
"""A floor further below the feet than this is a drop."""

_GRAIN = 1 / 8  # the engine keeps positions to this
_CLOSE_ENOUGH = 2 * _GRAIN
_PROBES = np.arange(2.0, STRIDE + 3, 2)
_EDGE_MARGIN = 3  # before the first probe that finds no floor: 1 to 3 units before the edge


class Walk:
    def __init__(self, distance: float, at: Point, yaw: float) -> None:
        self.distance = distance
        self.covered = 0.0
        self.dead_end: Point | None = None
        """Where this stride meets an obstacle, unless stairs lift the bot on the way."""
        self.aim(at, yaw)

    @property
    def complete(self) -> bool:
        return self.distance - self.covered <= _CLOSE_ENOUGH

    def is_blocked(self, at: Point) -> bool:
        """Trying on from there would creep along a wall, on the room that rounding leaves."""
        return self.dead_end is not None and math.dist(at, self.dead_end) < 4 * _GRAIN

    def aim(self, at: Point, yaw: float) -> None:
        """Lays the rest of the walk along a new line."""
        self._cos, self._sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
        self._x, self._y = at[0] - self.covered * self._cos, at[1] - self.covered * self._sin

    def next_stride(self, at: Point) -> tuple[float, float]:
        """Aims at the line each time, so that the engine's rounding does not add up."""
        goal = min(self.covered + STRIDE, self.distance)
        return self._x + goal * self._cos - at[0], self._y + goal * self._sin - at[1]

    def arrive(self, at: Point) -> float:
        """Notes where the bot is now, and gives its progress."""
        covered = max(0.0, (at[0] - self._x) * self._cos + (at[1] - self._y) * self._sin)
        progress, self.covered = covered - self.covered, covered
        return progress


def clear_strides(world: World, walks: Mapping[int, Walk]) -> dict[int, tuple[float, float]]:
    """Each body's next stride, cut short at what is in its way. Those with no room are left out."""
    if not walks:
        return {}
    places = [world.bodies[body].at for body in walks]
    starts = np.array(places)
    ways = np.array([walk.next_stride(at) for walk, at in zip(walks.values(), places, strict=True)])
    lengths = np.hypot(ways[:, 0], ways[:, 1])
    headings = ways / lengths[:, None]

    # Past the stride's end: Quake II can miss a wall that is flush with it, then refuse the move.
    hits = world.sweep(starts, ways + headings, np.array(list(walks)), wide=True)
    clear = (lengths + 1) * hits.fraction - _GRAIN
    for i, walk in enumerate(walks.values()):
        walk.dead_end = None
        if clear[i] < lengths[i] and hits.body[i] not in walks:  # a walker may yet make way
            walk.dead_end = (*(starts[i, :2] + headings[i] * clear[i]), starts[i, 2])
    room = np.minimum(clear, np.minimum(lengths, STRIDE + 1))

    probes = np.repeat(starts[:, None], len(_PROBES), axis=1)
    probes[..., :2] += headings[:, None] * _PROBES[:, None]
    depths = world.depth(probes.reshape(-1, 3)).reshape(len(walks), -1)
    edges = np.where(depths > REST_HEIGHT + MAX_STEP_DOWN, _PROBES, np.inf).min(axis=1)
    room = np.minimum(room, edges - _EDGE_MARGIN)

    strides = zip(walks, room.tolist(), (headings * room[:, None]).tolist(), strict=True)
    return {body: (dx, dy) for body, length, (dx, dy) in strides if length > 1.5 * _GRAIN}
