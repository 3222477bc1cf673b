"""How a bot walks: in a straight line, until a wall, a body or the edge of a drop."""

import math
from collections.abc import Mapping

import numpy as np

from quake2_quagent.host.world import HALF_WIDTH, MAX_STEP_DOWN, Floats, HostedBody, HostedWorld
from quake2_quagent.level import REST_HEIGHT, Point

SPEED = 200.0
STRIDE = SPEED / 10
MOVER_PATIENCE = 50
"""The ticks for which a bot waits for a door or a lift to make way."""
LONGEST_RIDE = 100
"""The ticks that one walk may spend on being carried; some platforms never rest."""

_GRAIN = 1 / 8  # the engine keeps positions to this
_CLOSE_ENOUGH = 2 * _GRAIN
_CLOSE_ENOUGH_WADING = 1.0  # water halves each stride, so the last never arrives
_MOST_VAIN_STRIDES = 2
_LIFT_DELAY = 3  # the ticks from a step onto a lift until it is seen to move
_PROBES = np.arange(0.0, STRIDE + 3, 2)
_CORNERS = HALF_WIDTH * np.array([(-1, -1, 0), (-1, 1, 0), (1, -1, 0), (1, 1, 0)])
_EDGE_MARGIN = 3  # before the first probe that finds no floor: 1 to 3 units before the edge


class Walkby:
    """One `walkby` under way. It pauses while the bot is carried, and ends with the bot at rest."""

    def __init__(self, distance: float, body: HostedBody, yaw: float) -> None:
        self.distance = distance
        self.covered = self._furthest = 0.0
        self.dead_end: Point | None = None
        """Where this stride meets an obstacle, unless stairs lift the bot on the way."""
        self.behind_mover = False
        """Whether that obstacle is a door or a lift."""
        self.paused = body.adrift
        self.over = False
        self._refused = False
        self._vain_strides = self._ticks_stopped = self._ticks_carried = 0
        self.aim(body.at, yaw)

    @property
    def complete(self) -> bool:
        """Whether the whole distance is covered."""
        return self.distance - self.covered <= _CLOSE_ENOUGH

    @property
    def reported(self) -> float:
        """The distance for STOPPED. Clients take less than they asked for as a collision."""
        if self.complete and self.covered < self.distance + STRIDE:
            return math.ceil(round(self.distance * 100, 6)) / 100
        return self.covered

    def aim(self, at: Point, yaw: float) -> None:
        """Lays the rest of the walk along a new line."""
        self._yaw = yaw
        self._cos, self._sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
        self._x, self._y = at[0] - self.covered * self._cos, at[1] - self.covered * self._sin

    def next_stride(self, at: Point) -> tuple[float, float]:
        """Aims at the line each time, so that the engine's rounding does not add up."""
        goal = min(self.covered + STRIDE, self.distance) - self._refused * _CLOSE_ENOUGH
        return self._x + goal * self._cos - at[0], self._y + goal * self._sin - at[1]

    def advance(self, body: HostedBody, stride: float) -> float:
        """Notes what a tick with a stride of this length came to, and gives the progress."""
        if body.teleported:
            self.covered += stride
            self.over = True
            return stride
        x, y, _ = body.at
        covered = max(0.0, (x - self._x) * self._cos + (y - self._y) * self._sin)
        # Against the furthest so far, or sliding down a slope and climbing again would never end.
        progress, self.covered = max(covered - self._furthest, 0), covered
        self._furthest += progress
        if self.paused:
            self.aim(body.at, self._yaw)
        blocked = self._judge_stride(body, stride, progress)
        self._wait_or_end(body, stopped=blocked or self.complete)
        return progress

    def _judge_stride(self, body: HostedBody, stride: float, progress: float) -> bool:
        """Tells whether the bot can get no further."""
        stalled = progress < stride / 20  # water and slopes slow a stride without ending the walk
        if stalled and not self.dead_end and self.distance - self.covered <= _CLOSE_ENOUGH_WADING:
            self.covered = self.distance
        # Quake II can refuse a stride that ends flush with a step, and then take a shorter one.
        self._refused = stride > 1 and not (progress or self.dead_end or self._vain_strides)
        self._vain_strides = 0 if progress else self._vain_strides + bool(stride)
        if self._vain_strides > _MOST_VAIN_STRIDES and not (self.behind_mover or body.on_mover):
            return True
        if self.paused or self._refused:
            return False
        return stalled or not stride or self._at_dead_end(body.at)

    def _at_dead_end(self, at: Point) -> bool:
        """Trying on from there would creep along a wall, on the room that rounding leaves."""
        return self.dead_end is not None and math.dist(at, self.dead_end) < 4 * _GRAIN

    def _wait_or_end(self, body: HostedBody, *, stopped: bool) -> None:
        self.paused = body.adrift and self._ticks_carried < LONGEST_RIDE
        self._ticks_carried += self.paused
        self._ticks_stopped = self._ticks_stopped + 1 if stopped and not self.paused else 0
        if self.behind_mover and not self.complete:
            self.over = self._ticks_stopped > MOVER_PATIENCE
        else:
            self.over = self._ticks_stopped > (_LIFT_DELAY if body.on_mover else 0)


def clear_strides(
    world: HostedWorld, walks: Mapping[int, Walkby]
) -> dict[int, tuple[float, float]]:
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
        walk.dead_end, walk.behind_mover = None, bool(hits.mover[i])
        if clear[i] < lengths[i] and hits.body[i] not in walks:  # a walker may yet make way
            walk.dead_end = (*(starts[i, :2] + headings[i] * clear[i]), starts[i, 2])
    room = np.minimum(clear, np.minimum(lengths, STRIDE + 1))
    room = np.minimum(room, _edges(world, starts, headings) - _EDGE_MARGIN)

    strides = zip(walks, room.tolist(), (headings * room[:, None]).tolist(), strict=True)
    return {body: (dx, dy) for body, length, (dx, dy) in strides if length > 1.5 * _GRAIN}


def _edges(world: HostedWorld, starts: Floats, headings: Floats) -> Floats:
    """How far ahead of each bot a drop begins, if that is within a stride."""
    probes = np.repeat(starts[:, None], len(_PROBES), axis=1)
    probes[..., :2] += headings[:, None] * _PROBES[:, None]
    depths = world.safe_depth(probes.reshape(-1, 3)).reshape(len(starts), -1)
    # A drop is measured from the floor under the bot, so that it can step off a raised pad.
    floors = depths[:, 0].copy()
    if (overhanging := floors > REST_HEIGHT + MAX_STEP_DOWN).any():
        corners = world.safe_depth((starts[overhanging, None] + _CORNERS).reshape(-1, 3))
        floors[overhanging] = corners.reshape(-1, len(_CORNERS)).min(axis=1)
    drops = depths > floors[:, None] + MAX_STEP_DOWN
    # One whose middle is already past a rim may walk back to the floor.
    underfoot = np.logical_and.accumulate(drops, axis=1)
    drops &= ~underfoot | underfoot[:, -1:]
    return np.asarray(np.where(drops, _PROBES, np.inf).min(axis=1))
