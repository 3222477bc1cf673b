"""The world of the real Quake II: its player movement and its traces."""

import functools
import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from quake2_quagent.frame import Player
from quake2_quagent.host.world import (
    HALF_WIDTH,
    MAX_DEPTH,
    MAX_STEP_DOWN,
    RAY_HALF_WIDTH,
    Floats,
    Hits,
    HostedBody,
    HostedWorld,
    Ints,
)
from quake2_quagent.level import REST_HEIGHT, Point, read_entities
from quake2_quagent.protocol import MOVERS
from quake2_quagent.server import BARRIERS, BODIES, FRAME_SECONDS, MAX_PROPS, WALLS, Server
from quake2_quagent.standing import PLAYER_BOX, SOLIDS, resting_places

ITEM_MODEL = "models/quagent/{}/tris.md2"

_RAY = ((-RAY_HALF_WIDTH, -RAY_HALF_WIDTH, 0), (RAY_HALF_WIDTH, RAY_HALF_WIDTH, 0))
# Without the lowest 18 units, since a player steps over anything that low.
_ABOVE_STEPS = ((-HALF_WIDTH, -HALF_WIDTH, -6), PLAYER_BOX[1])
_LAVA_OR_SLIME, _WATER = 0x18, 0x20
_WADING_DEPTH = 44  # a player's eyes are at 46, and with those under water he drowns
_LEAST_NORMAL_Z = 0.7  # of a slope that a player can stand on
_SLOPE_LOOKAHEAD = 512  # enough for a walk that meets the slope at two degrees
_LAUNCH_SPEED = 180  # upwards; beyond it the engine counts a player as off the ground
_LEAST_TELEPORT = 64  # more than a stride, a step and a lift's rise come to in one tick


class RealWorld(HostedWorld):
    """Needs a server with one sub-step a frame, in which a player reaches any speed he asks for."""

    def __init__(self, server: Server, *, flat: bool) -> None:
        self.server = server
        self.flat = flat
        self._shift = server.level.shift
        self.starts: Sequence[tuple[Point, float]] = [
            (self._outward(at), yaw) for at, yaw in server.level.starts
        ]
        self.bodies: dict[int, HostedBody] = {}
        self.movers = {
            int(model[1]) + 1: keys["classname"]
            for keys in read_entities(server.level.bsp)
            if keys.get("classname") in MOVERS
            and (model := re.fullmatch(r"\*([0-9]{1,4})", keys.get("model", "")))
        }
        self._yaws: dict[int, float] = {}
        self._players: dict[int, Player] = {}
        self._followed: int | None = None
        self._props: dict[int, int] = {}
        self._free_props = list(reversed(range(MAX_PROPS)))

    @override
    def add(self, name: str, at: Point, yaw: float) -> int:
        body = self.server.join(name, self._inward(at), yaw)
        self.bodies[body] = HostedBody(at)
        self._yaws[body] = yaw
        return body

    @override
    def remove(self, body: int) -> None:
        self.server.leave(body)
        del self.bodies[body], self._yaws[body]
        self._players.pop(body, None)

    @override
    def place(self, body: int, at: Point) -> None:
        x, y, z = self._inward(at)
        self.server.place(body, (x, y, z), self._yaws.get(body, 0))
        self.bodies[body] = self.bodies[body]._replace(at=at, adrift=False)
        if player := self._players.get(body):
            self._players[body] = player._replace(x=x, y=y, z=z, vx=0, vy=0, vz=0)

    @override
    def face(self, body: int, yaw: float) -> None:
        self._yaws[body] = yaw

    @override
    def step(self, strides: Mapping[int, tuple[float, float]]) -> list[int]:
        for body, yaw in self._yaws.items():
            dx, dy = strides.get(body, (0, 0))
            self._steer(body, yaw, dx / FRAME_SECONDS, dy / FRAME_SECONDS)
        before, self._players = self._players, self.server.step(wait=False).players
        were = self.bodies
        self.bodies = {
            slot: HostedBody(
                self._outward((player.x, player.y, player.z)), player.human, player.dead
            )
            for slot, player in self._players.items()
            if not player.spectator
        }
        if not self.flat and self._yaws:
            self._find_footing(were, before)
        arrived = [
            slot
            for slot, player in self._players.items()
            if player.human and (slot not in before or before[slot].life != player.life)
        ]
        if arrived:
            self.follow(self._followed)
        return [slot for slot in arrived if slot in self.bodies]

    def _find_footing(self, were: Mapping[int, HostedBody], before: Mapping[int, Player]) -> None:
        """Notes what each bot stands on, and keeps its feet on stairs and slopes that lead down."""
        slots = list(self._yaws)
        points = np.array([self.bodies[slot].at for slot in slots]) + self._shift
        ends = points - (0, 0, MAX_STEP_DOWN + 1)
        grounds = self.server.trace(points, ends, skip=slots, mask=SOLIDS, box=PLAYER_BOX)
        for slot, ground in zip(slots, grounds, strict=True):
            was, body, player = were[slot], self.bodies[slot], self._players[slot]
            x, y, z = body.at
            floored = bool(ground["fraction"] < 1 and ground["normal_z"] >= _LEAST_NORMAL_Z)
            on_mover = floored and ground["model"] in self.movers
            lifted = on_mover and was.on_mover and z != was.at[2]
            flight = FRAME_SECONDS * max(_speed(before.get(slot)), _speed(player))
            self.bodies[slot] = body._replace(
                adrift=lifted or not _grounded(player),
                on_mover=on_mover,
                teleported=math.dist(was.at, body.at) > _LEAST_TELEPORT + flight,
            )
            if not (player.on_ground or was.adrift or body.dead or player.vz > _LAUNCH_SPEED):
                # A player would sail on through the air. A Quagent steps or falls straight down.
                fall = floored * math.floor(8 * (MAX_STEP_DOWN + 1) * ground["fraction"]) / 8
                self.place(slot, (x, y, z - fall))
                self.bodies[slot] = self.bodies[slot]._replace(adrift=not floored)

    def _steer(self, body: int, yaw: float, vx: float, vy: float) -> None:
        speed = math.hypot(vx, vy)
        if (now := self._players.get(body)) and _grounded(now) and (now.vx or now.vy):
            # A player slides on for a few frames. A Quagent stops and turns on the spot.
            straight_on = vx * now.vx + vy * now.vy > 0.99 * (now.vx**2 + now.vy**2)
            aside = abs(vx * now.vy - vy * now.vx) > 0.02 * speed**2
            if aside or not straight_on:
                self.server.place(body, (now.x, now.y, now.z), yaw)
        heading = math.degrees(math.atan2(vy, vx)) if speed else yaw
        # With no key down, a player in water sinks, and so slides down any slope.
        self.server.move(body, 0, heading, speed, up=0 if speed else 1)

    @override
    def sweep(self, starts: Floats, ways: Floats, skip: Ints | None, *, wide: bool) -> Hits:
        starts = starts + self._shift
        ends = starts.copy()
        ends[:, :2] += ways
        mask = (BARRIERS if wide else WALLS) | (0 if skip is None else BODIES)
        trace = functools.partial(
            self.server.trace, starts, skip=0 if skip is None else skip, mask=mask
        )
        hits = trace(ends, box=_ABOVE_STEPS if wide else _RAY)
        fractions, steep = hits["fraction"].astype(float), _steep(hits)
        if wide and not self.flat and _steep(feet := trace(ends, box=PLAYER_BOX)).any():
            # The feet stop at a steep slope, if it goes on higher than a step.
            onward = (ends - starts) * (_SLOPE_LOOKAHEAD / np.hypot(*ways.T))[:, None]
            steep = _steep(feet) & _steep(trace(ends + onward, box=_ABOVE_STEPS, mask=BARRIERS))
            fractions = np.where(steep, feet["fraction"], fractions)
        movers = np.zeros(len(hits), int)
        if self.movers:
            movers = hits["model"] * np.isin(hits["model"], list(self.movers))
        return Hits(fractions, hits["player"], movers, steep)

    @override
    def stand(self, points: Floats, newcomer: int = 0) -> Floats:
        inward = points + self._shift
        if self.flat:
            walled = self.server.trace(inward, inward, mask=BARRIERS, box=PLAYER_BOX)["stuck"]
            heights = np.where(walled, np.nan, REST_HEIGHT)
        else:
            heights = resting_places(self.server, inward, skip=newcomer)[:, 2]
        return np.column_stack([points[:, :2], heights])

    @override
    def depth(self, points: Floats) -> Floats:
        return self._sound(points)[0]

    @override
    def safe_depth(self, points: Floats) -> Floats:
        depths, hits = self._sound(points)
        if self.flat:
            return depths
        floors = points - np.outer(depths, (0, 0, 1))
        burning = self._within(floors + np.array([0, 0, 1]), _LAVA_OR_SLIME)
        drowning = self.under_water(floors + np.array([0, 0, _WADING_DEPTH]))
        return np.where((_steep(hits) | burning | drowning) & (depths > 0), MAX_DEPTH, depths)

    @override
    def under_water(self, points: Floats) -> NDArray[np.bool_]:
        return self._within(points, _WATER)

    def _within(self, points: Floats, contents: int) -> NDArray[np.bool_]:
        points = points + self._shift
        return self.server.trace(points, points, mask=contents)["stuck"].astype(bool)

    def _sound(self, points: Floats) -> tuple[Floats, NDArray[np.void]]:
        starts = points + self._shift
        hits = self.server.trace(starts, starts - (0, 0, MAX_DEPTH), mask=BARRIERS)
        # A trace stops 1/32 short, and maps are drawn on a coarser grid than that.
        return np.where(hits["stuck"], 0.0, np.ceil(hits["fraction"] * (MAX_DEPTH * 8)) / 8), hits

    @override
    def follow(self, body: int | None) -> None:
        self._followed = body
        for slot, player in self._players.items():
            if player.human:
                self.server.follow(slot, body)

    @override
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


def _grounded(player: Player) -> bool:
    """The engine's flag lags a frame behind a jump pad."""
    return player.on_ground and player.vz <= _LAUNCH_SPEED


def _speed(player: Player | None) -> float:
    return math.hypot(player.vx, player.vy, player.vz) if player else 0


def _steep(hits: NDArray[np.void]) -> NDArray[np.bool_]:
    return np.asarray((hits["normal_z"] > 0.01) & (hits["normal_z"] < _LEAST_NORMAL_Z))
