"""Follows each of the attacker's rockets on the mock, from its aim to its outcome."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

from bridge.arena.mock import MockPhysics, Point
from controllers.problem import Record

SHOTS_KEPT = 200


class Outcome(StrEnum):
    HIT = "hit"
    SPLASH = "splash"
    DODGE = "dodge"
    """It would have hurt a learner that stood still."""
    MISS = "miss"


@dataclass(frozen=True)
class Aim:
    """Where a shot is bound, seen from the learner as it stands when the shot is fired."""

    right: float
    height: float
    short: float
    """How far in front of the learner it meets the floor; negative behind, and may be infinite."""


@dataclass(frozen=True)
class Shot:
    number: int
    fired: float
    start: Point
    velocity: Point
    aim: Aim
    outcome: Outcome | None = None
    settled: float | None = None
    exploded: bool = False
    """At the time `settled`; if not, it flew on."""
    health: float = 0.0
    """What the learner gained by it."""


class Shots:
    """`recent` and `totals` are replaced, never changed, so that another thread may hold them."""

    def __init__(self, physics: MockPhysics) -> None:
        self.recent: tuple[Shot, ...] = ()
        self.totals = dict.fromkeys(Outcome, 0)
        self._constants = physics.constants
        self._scene: Record = physics.scenes[0]
        self._rockets = physics.rockets[0]
        self._fired = 0
        self._open: dict[int, Shot] = {}

    @property
    def in_flight(self) -> bool:
        return bool(self._open)

    def follow(self, time: float, healing: bool) -> None:
        """Call it after every frame, before a spent rocket's slot can be used again."""
        if self._fired == self._scene["shots"] and not self._open:
            return
        rockets = {int(rocket["shot"]): rocket for rocket in self._rockets}
        while self._fired < self._scene["shots"]:
            self._fired += 1
            self._open[self._fired] = shot = self._launched(rockets[self._fired], time)
            self.recent = (*self.recent[1 - SHOTS_KEPT :], shot)
        for number, shot in list(self._open.items()):
            # With every slot taken, the oldest rocket vanishes.
            rocket = rockets.get(number)
            if rocket is None or not rocket["flying"] or self._has_passed(rocket):
                self._settle(self._landed(shot, rocket, time, healing))

    def _launched(self, rocket: Record, time: float) -> Shot:
        start, velocity = (0, 0, float(self._scene["muzzle_z"])), rocket[["vx", "vy", "vz"]].item()
        return Shot(self._fired, time - self._age(rocket), start, velocity, self._aim(velocity))

    def _aim(self, velocity: Point) -> Aim:
        (x, y, muzzle), (vx, vy, vz) = self._scene[["x", "y", "muzzle_z"]].item(), velocity
        distance = math.hypot(x, y)
        onward, right = (vx * x + vy * y) / distance, (vy * x - vx * y) / distance
        if onward <= 0:
            return Aim(math.copysign(distance, right), muzzle, distance)
        to_learner, to_floor = distance / onward, muzzle / -vz if vz < 0 else math.inf
        return Aim(
            right * min(to_learner, to_floor),
            muzzle + vz * to_learner,
            distance - onward * to_floor,
        )

    def _has_passed(self, rocket: Record) -> bool:
        out_of_reach = self._constants.blast_radius + self._constants.radius
        distance = math.hypot(self._scene["x"], self._scene["y"])
        return self._age(rocket) * self._constants.rocket_speed > distance + out_of_reach

    def _landed(self, shot: Shot, rocket: Record | None, time: float, healing: bool) -> Shot:
        outcome = Outcome.DODGE if self._threatens(shot.aim) else Outcome.MISS
        if rocket is None or rocket["flying"]:
            return replace(shot, outcome=outcome, settled=time)
        if damage := float(rocket["damage"]):
            outcome = Outcome.HIT if rocket["z"] > 1e-6 else Outcome.SPLASH
        settled, health = shot.fired + self._age(rocket), damage if healing else -damage
        return replace(shot, outcome=outcome, settled=settled, exploded=True, health=health)

    def _threatens(self, aim: Aim) -> bool:
        world = self._constants
        on_body = abs(aim.right) < world.radius and 0 <= aim.height <= 2 * world.half_height
        blast = math.hypot(aim.right, aim.short, world.half_height)
        return on_body or blast < world.blast_radius + world.radius

    def _settle(self, shot: Shot) -> None:
        assert shot.outcome is not None
        del self._open[shot.number]
        self.recent = tuple(shot if old.number == shot.number else old for old in self.recent)
        self.totals = self.totals | {shot.outcome: self.totals[shot.outcome] + 1}

    def _age(self, rocket: Record) -> float:
        return self._constants.rocket_life - float(rocket["life"])
