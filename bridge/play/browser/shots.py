"""Follows each of the attacker's rockets on the mock, from its aim to its verdict."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from bridge.arena.mock import MockPhysics, Point
from bridge.play.browser.commands import Stance, Trigger
from controllers.problem import Record

SHOTS_KEPT = 200


class Verdict(StrEnum):
    """What came of a shot."""

    HIT = "hit"
    SPLASH = "splash"
    HEAL = "heal"
    """A hit or a splash, while rockets heal."""
    DODGE = "dodge"
    """It would have reached a learner that stayed where the attacker saw it."""
    MISS = "miss"


@dataclass(frozen=True)
class Bearing:
    """Where a shot is bound, from the point of view of the learner that the attacker saw."""

    right: float
    height: float
    short: float
    """How far in front of the learner it meets the floor; negative behind, and may be infinite."""


@dataclass(frozen=True)
class Shot:
    """One rocket of the attacker's. Times are game seconds."""

    number: int
    fired: float
    start: Point
    velocity: Point
    aim: Bearing
    on_target: bool
    verdict: Verdict | None = None
    settled: float | None = None
    exploded: bool = False
    """At the time `settled`; if not, it flew on."""
    health: float = 0.0
    """What the learner gained by it."""


class Shots:
    """The attacker's latest shots, and the totals of all that have a verdict.

    `recent` and `totals` are replaced, never changed, so that another thread may hold them.
    """

    def __init__(self, physics: MockPhysics) -> None:
        self.recent: tuple[Shot, ...] = ()
        self.totals = dict.fromkeys(Verdict, 0)
        self.damage = 0.0
        """Net of healing."""
        self._physics = physics
        self._constants = physics.constants
        self._scene: Record = physics.scenes[0]
        self._fired = 0
        self._open: dict[int, Shot] = {}

    @property
    def in_flight(self) -> bool:
        """Whether a shot still awaits its verdict."""
        return bool(self._open)

    def stance(self) -> Stance:
        """The learner as it is now."""
        x, y, crouching = self._scene[["x", "y", "crouching"]].item()
        return Stance(x, y, float(self._physics.pawns[0]["feet"]), bool(crouching))

    def fire(self, shot: Trigger, time: float) -> None:
        """Launches a human's rocket, whose aim is judged by what he saw."""
        self._physics.fire(np.zeros(1, np.int64), np.array([shot.target], float))
        self._note_launches(time, shot.seen or self.stance())

    def follow(self, time: float, healing: bool) -> None:
        """Call it after every frame, before a spent rocket's slot can be used again."""
        if self._fired < self._scene["shots"]:  # the automatic attacker's
            self._note_launches(time, self.stance())
        rockets = self._rockets() if self._open else {}
        for number, shot in list(self._open.items()):
            # With every slot taken, the oldest rocket vanishes.
            rocket = rockets.get(number)
            if rocket is None or not rocket["flying"] or self._has_passed(rocket):
                self._settle(self._landed(shot, rocket, time, healing))

    def _rockets(self) -> dict[int, Record]:
        return {int(rocket["shot"]): rocket for rocket in self._physics.rockets[0]}

    def _note_launches(self, time: float, seen: Stance) -> None:
        rockets, start = self._rockets(), (0, 0, float(self._scene["muzzle_z"]))
        while self._fired < self._scene["shots"]:
            self._fired += 1
            rocket = rockets[self._fired]
            fired, velocity = time - self._age(rocket), rocket[["vx", "vy", "vz"]].item()
            aim = _bearing(start[2], velocity, seen)
            shot = Shot(self._fired, fired, start, velocity, aim, self._threatens(aim, seen))
            self._open[shot.number] = shot
            self.recent = (*self.recent[1 - SHOTS_KEPT :], shot)

    def _has_passed(self, rocket: Record) -> bool:
        out_of_reach = self._constants.blast_radius + self._constants.radius
        distance = math.hypot(self._scene["x"], self._scene["y"])
        return self._age(rocket) * self._constants.rocket_speed > distance + out_of_reach

    def _landed(self, shot: Shot, rocket: Record | None, time: float, healing: bool) -> Shot:
        verdict = Verdict.DODGE if shot.on_target else Verdict.MISS
        if rocket is None or rocket["flying"]:
            return replace(shot, verdict=verdict, settled=time)
        damage = float(rocket["damage"])
        if damage and healing:
            verdict = Verdict.HEAL
        elif damage:
            verdict = Verdict.HIT if rocket["z"] > 1e-6 else Verdict.SPLASH
        settled, health = shot.fired + self._age(rocket), damage if healing else -damage
        return replace(shot, verdict=verdict, settled=settled, exploded=True, health=health)

    def _threatens(self, aim: Bearing, seen: Stance) -> bool:
        world = self._constants
        half = world.crouched_half_height if seen.crouching else world.half_height
        on_body = abs(aim.right) < world.radius and 0 <= aim.height <= seen.feet + 2 * half
        blast = math.hypot(aim.right, aim.short, half)
        return on_body or blast < world.blast_radius + world.radius

    def _settle(self, shot: Shot) -> None:
        assert shot.verdict is not None
        del self._open[shot.number]
        self.recent = tuple(shot if old.number == shot.number else old for old in self.recent)
        self.totals = self.totals | {shot.verdict: self.totals[shot.verdict] + 1}
        self.damage -= shot.health

    def _age(self, rocket: Record) -> float:
        return self._constants.rocket_life - float(rocket["life"])


def _bearing(muzzle: float, velocity: Point, seen: Stance) -> Bearing:
    vx, vy, vz = velocity
    distance, angle = math.hypot(seen.x, seen.y), math.atan2(seen.y, seen.x)
    cos, sin = math.cos(angle), math.sin(angle)
    onward, right = vx * cos + vy * sin, vy * cos - vx * sin
    if onward <= 0:
        return Bearing(math.copysign(distance, right), muzzle, distance)
    to_learner, to_floor = distance / onward, muzzle / -vz if vz < 0 else math.inf
    return Bearing(
        right * min(to_learner, to_floor), muzzle + vz * to_learner, distance - onward * to_floor
    )
