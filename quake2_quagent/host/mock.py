"""A world that is only its floor plan: exact, deterministic, and without an engine."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from quake2_quagent.host.world import (
    HALF_WIDTH,
    RAY_HALF_WIDTH,
    Floats,
    Hits,
    HostedBody,
    HostedWorld,
    Ints,
)
from quake2_quagent.level import PIT_DEPTH, REST_HEIGHT, Point
from quake2_quagent.maps.rectangles import rectangles
from quake2_quagent.plan import CELL, DROP, WALL, Plan

_SKIN = 1 / 32  # Quake's traces stop this short
_PAIRS_AT_ONCE = 1 << 15


class MockWorld(HostedWorld):
    """Walls and bodies are boxes on a level floor."""

    flat = True

    def __init__(self, plan: Plan) -> None:
        self.starts: Sequence[tuple[Point, float]] = [
            ((*plan.centre(cell), REST_HEIGHT), 0.0) for cell in plan.starts
        ]
        self.bodies: dict[int, HostedBody] = {}
        self.movers = {}
        self._cells = np.pad(plan.columns(), 1, constant_values=WALL)
        self._last_cell = np.array(self._cells.shape) - 1
        boxes = np.array(list(rectangles(self._cells == WALL)), float)
        self._walls = np.ascontiguousarray((boxes.T - 1) * CELL)  # rows: west, south, east, north

    @override
    def add(self, name: str, at: Point, yaw: float) -> int:
        body = next(number for number in itertools.count(1) if number not in self.bodies)
        self.place(body, at)
        return body

    @override
    def remove(self, body: int) -> None:
        del self.bodies[body]

    @override
    def place(self, body: int, at: Point) -> None:
        self.bodies[body] = HostedBody(at)

    @override
    def step(self, strides: Mapping[int, tuple[float, float]]) -> list[int]:
        """The rules have cleared each stride, but not against those taken before it."""
        arrived: list[tuple[float, float]] = []
        apart = 2 * HALF_WIDTH + 1
        for body, (dx, dy) in strides.items():
            x, y, z = at = self.bodies[body].at
            if any(abs(x + dx - u) < apart and abs(y + dy - v) < apart for u, v in arrived):
                hits = self.sweep(np.array([at]), np.array([[dx, dy]]), np.array([body]), wide=True)
                dx, dy = (float(hits.fraction[0]) * length for length in (dx, dy))
            arrived.append((x + dx, y + dy))
            self.place(body, (x + dx, y + dy, z))
        return []

    @override
    def sweep(self, starts: Floats, ways: Floats, skip: Ints | None, *, wide: bool) -> Hits:
        boxes, owners = self._walls, np.zeros(self._walls.shape[1], int)
        if skip is not None and len(self.bodies) > 1:
            middles = np.array([body.at[:2] for body in self.bodies.values()]).T
            boxes = np.hstack([boxes, np.vstack([middles - HALF_WIDTH, middles + HALF_WIDTH])])
            owners = np.append(owners, list(self.bodies))
        margin = (HALF_WIDTH if wide else RAY_HALF_WIDTH) + _SKIN
        boxes = boxes + np.array([[-margin], [-margin], [margin], [margin]])
        count = len(starts)
        hits = Hits(
            np.empty(count), np.empty(count, int), np.zeros(count, int), np.zeros(count, bool)
        )
        rows = max(1, _PAIRS_AT_ONCE // len(owners))
        for first in range(0, count, rows):
            part = slice(first, first + rows)
            entry = _entries(starts[part], ways[part], boxes)
            if skip is not None:
                entry[owners == skip[part, None]] = 1
            hits.fraction[part] = fraction = entry.min(axis=1)
            hits.body[part] = owners[entry.argmin(axis=1)] * (fraction < 1)
        return hits

    @override
    def stand(self, points: Floats, newcomer: int = 0) -> Floats:
        reach = HALF_WIDTH + _SKIN
        corners = itertools.product((-reach, reach), (-reach, reach), [0])
        walled = [self._cell_under(points + corner) == WALL for corner in corners]
        heights = np.where(np.any(walled, axis=0), np.nan, REST_HEIGHT)
        return np.column_stack([points[:, :2], heights])

    @override
    def depth(self, points: Floats) -> Floats:
        cells = self._cell_under(points)
        return np.where(cells == WALL, 0, points[:, 2] + PIT_DEPTH * (cells == DROP))

    @override
    def safe_depth(self, points: Floats) -> Floats:
        return self.depth(points)

    @override
    def under_water(self, points: Floats) -> NDArray[np.bool_]:
        return np.zeros(len(points), bool)

    @override
    def face(self, body: int, yaw: float) -> None:
        """Nobody watches the mock."""

    @override
    def follow(self, body: int | None) -> None:
        """Nobody watches the mock."""

    @override
    def show_item(self, key: int, name: str | None, at: Point) -> None:
        """Nobody watches the mock."""

    def _cell_under(self, points: Floats) -> NDArray[np.str_]:
        index = (points[:, :2] // CELL).astype(int) + 1
        index = np.minimum(np.maximum(index, 0), self._last_cell)
        return np.asarray(self._cells[index[:, 0], index[:, 1]])


def _entries(starts: Floats, ways: Floats, boxes: Floats) -> Floats:
    """For each way and box, the fraction at which it enters; 1 if it never does."""
    scale = 1 / np.where(ways == 0, 1e-12, ways)
    west, east = (boxes[0::2, None] - starts[:, :1]) * scale[:, :1]
    south, north = (boxes[1::2, None] - starts[:, 1:2]) * scale[:, 1:]
    enter = np.maximum(np.minimum(west, east), np.minimum(south, north))
    leave = np.minimum(np.maximum(west, east), np.maximum(south, north))
    outside = enter > -1e-6  # rounding may leave a body that was stopped a hair inside
    return np.where(outside & (enter < leave) & (enter < 1), np.maximum(enter, 0), 1)
