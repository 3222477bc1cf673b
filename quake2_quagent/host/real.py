"""The world of the real Quake II: its player movement and its traces."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from quake2_quagent.frame import Player
from quake2_quagent.host.world import (
    HALF_WIDTH,
    MAX_DEPTH,
    RAY_HALF_WIDTH,
    Body,
    Floats,
    Hits,
    Ints,
)
from quake2_quagent.level import Point
from quake2_quagent.server import BARRIERS, BODIES, FRAME_SECONDS, MAX_PROPS, WALLS, Server

ITEM_MODEL = "models/quagent/{}/tris.md2"

_RAY = ((-RAY_HALF_WIDTH, -RAY_HALF_WIDTH, 0), (RAY_HALF_WIDTH, RAY_HALF_WIDTH, 0))
_BODY = ((-HALF_WIDTH, -HALF_WIDTH, -24), (HALF_WIDTH, HALF_WIDTH, 32))
# Without the lowest 18 units, since a player steps over anything that low.
_ABOVE_STEPS = ((-HALF_WIDTH, -HALF_WIDTH, -6), _BODY[1])


class RealWorld:
    """Needs a server with one sub-step a frame, in which a player reaches any speed he asks for."""

    def __init__(self, server: Server, *, flat: bool) -> None:
        self.server = server
        self.flat = flat
        self._shift = server.level.shift
        self.starts: Sequence[tuple[Point, float]] = [
            (self._outward(at), yaw) for at, yaw in server.level.starts
        ]
        self.bodies: dict[int, Body] = {}
        self._yaws: dict[int, float] = {}
        self._players: dict[int, Player] = {}
        self._followed: int | None = None
        self._props: dict[int, int] = {}
        self._free_props = list(reversed(range(MAX_PROPS)))

    def add(self, name: str, at: Point, yaw: float) -> int:
        body = self.server.join(name, self._inward(at), yaw)
        self.bodies[body] = Body(at)
        self._yaws[body] = yaw
        return body

    def remove(self, body: int) -> None:
        self.server.leave(body)
        del self.bodies[body], self._yaws[body]
        self._players.pop(body, None)

    def place(self, body: int, at: Point) -> None:
        self.server.place(body, self._inward(at))
        self.bodies[body] = self.bodies[body]._replace(at=at)

    def face(self, body: int, yaw: float) -> None:
        self._yaws[body] = yaw

    def step(self, strides: Mapping[int, tuple[float, float]]) -> list[int]:
        for body, yaw in self._yaws.items():
            dx, dy = strides.get(body, (0, 0))
            self._steer(body, yaw, dx / FRAME_SECONDS, dy / FRAME_SECONDS)
        before, self._players = self._players, self.server.step(wait=False).players
        self.bodies = {
            slot: Body(self._outward((player.x, player.y, player.z)), player.human, player.dead)
            for slot, player in self._players.items()
            if not player.spectator
        }
        arrived = [
            slot
            for slot, player in self._players.items()
            if player.human and (slot not in before or before[slot].life != player.life)
        ]
        if arrived:
            self.follow(self._followed)
        return [slot for slot in arrived if slot in self.bodies]

    def _steer(self, body: int, yaw: float, vx: float, vy: float) -> None:
        speed = math.hypot(vx, vy)
        if (now := self._players.get(body)) and (now.vx or now.vy):
            # A player slides on for a few frames. A Quagent stops and turns on the spot.
            straight_on = vx * now.vx + vy * now.vy > 0.99 * (now.vx**2 + now.vy**2)
            aside = abs(vx * now.vy - vy * now.vx) > 0.02 * speed**2
            if aside or not straight_on:
                self.server.place(body, (now.x, now.y, now.z), yaw)
        self.server.move(body, 0, math.degrees(math.atan2(vy, vx)) if speed else yaw, speed)

    def sweep(self, starts: Floats, ways: Floats, skip: Ints | None, *, wide: bool) -> Hits:
        starts = starts + self._shift
        ends = starts.copy()
        ends[:, :2] += ways
        hits = self.server.trace(
            starts,
            ends,
            skip=0 if skip is None else skip,
            mask=(BARRIERS if wide else WALLS) | (0 if skip is None else BODIES),
            box=_ABOVE_STEPS if wide else _RAY,
        )
        return Hits(hits["fraction"].astype(float), hits["player"])

    def fits(self, points: Floats) -> NDArray[np.bool_]:
        points = points + self._shift
        return ~self.server.trace(points, points, mask=BARRIERS, box=_BODY)["stuck"].astype(bool)

    def depth(self, points: Floats) -> Floats:
        starts = points + self._shift
        hits = self.server.trace(starts, starts - (0, 0, MAX_DEPTH), mask=BARRIERS)
        # A trace stops 1/32 short, and maps are drawn on a coarser grid than that.
        return np.where(hits["stuck"], 0.0, np.ceil(hits["fraction"] * (MAX_DEPTH * 8)) / 8)

    def follow(self, body: int | None) -> None:
        self._followed = body
        for slot, player in self._players.items():
            if player.human:
                self.server.follow(slot, body)

    def show_item(self, key: int, name: str | None, at: Point) -> None:
        if name and self._free_props:
            self._props[key] = prop = self._free_props.pop()
            self.server.show_prop(prop, ITEM_MODEL.format(name), self._inward(at))
        elif not name and key in self._props:
            self._free_props.append(prop := self._props.pop(key))
            self.server.show_prop(prop, None)

    def _inward(self, at: Point) -> Point:
        return at[0] + self._shift[0], at[1] + self._shift[1], at[2]

    def _outward(self, at: Point) -> Point:
        return at[0] - self._shift[0], at[1] - self._shift[1], at[2]
