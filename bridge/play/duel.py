"""One session on the mock, in real time, with a human at the launcher."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bridge.arena.experiment import Experiment
from bridge.arena.mock import MockPhysics, Point, constants_for
from bridge.arena.rules import Arena
from bridge.client.drivers import RealTime
from bridge.client.link import Link
from bridge.play.shots import Outcome, Shot, Shots
from bridge.protocol.messages import ACTIONS

RELOAD = 0.3
"""Game seconds between a human's shots."""
MAX_DRIFT = 0.25
"""The share of the range by which the learner may stray before it is put back."""
_NEVER = 1_000_000


@dataclass(frozen=True)
class Bot:
    x: float
    y: float
    feet: float
    crouching: bool
    action: str


@dataclass(frozen=True)
class Scene:
    """A moment of a duel. The attacker stands at the origin."""

    session: str
    time: float
    bot: Bot
    shots: tuple[Shot, ...]
    totals: dict[Outcome, int]
    return_fire: list[tuple[float, ...]]
    """Position and velocity of each of the learner's own rockets."""
    healing: bool
    automatic: bool


class Duel:
    def __init__(self, experiment: Experiment, link: Link) -> None:
        self._physics = MockPhysics(1, constants_for(experiment))
        # Resets by the clock would snatch the learner from under a rocket; see `_recall`.
        self._arena = Arena(self._physics, replace(experiment, burst=_NEVER), [link.welcome.seed])
        self._shots = Shots(self._physics)
        self._driver = RealTime(self._arena, link)
        self._loaded_at = 0.0
        self._target: Point | None = None

    @property
    def time(self) -> float:
        return self._arena.time

    @property
    def healing(self) -> bool:
        return self.time > self._arena.heal_after

    @healing.setter
    def healing(self, on: bool) -> None:
        self._arena.heal_after = -math.inf if on else math.inf

    @property
    def automatic(self) -> bool:
        return self._arena.automatic

    @automatic.setter
    def automatic(self, on: bool) -> None:
        self._arena.automatic = on

    def fire(self, target: Point) -> None:
        """Shoots as soon as the launcher is loaded, unless the target lies within the attacker."""
        if math.hypot(*target[:2]) > self._physics.constants.radius:
            self._target = target

    def step(self) -> None:
        """Plays one frame, which takes as long on the wall clock."""
        if self._target and self.time >= self._loaded_at:
            self._physics.fire(np.zeros(1, np.int64), np.array([self._target], float))
            self._target, self._loaded_at = None, self.time + RELOAD
        self._driver.step()
        self._shots.follow(self.time, self.healing)
        self._recall()

    def finish(self) -> None:
        self._driver.finish()

    def scene(self) -> Scene:
        physics, rockets = self._physics, self._physics.rockets[0]
        x, y, crouching = physics.scenes[0][["x", "y", "crouching"]].item()
        action = ACTIONS[self._driver.action.item()]
        own = rockets[(rockets["shot"] == 0) & (rockets["flying"] == 1)]
        return Scene(
            self._driver.link.welcome.session,
            self.time,
            Bot(x, y, float(physics.pawns[0]["feet"]), bool(crouching), action),
            self._shots.recent,
            self._shots.totals,
            own[["x", "y", "z", "vx", "vy", "vz"]].tolist(),
            self.healing,
            self.automatic,
        )

    def _recall(self) -> None:
        scene, distance = self._physics.scenes[0], self._arena.experiment.range
        strayed = abs(math.hypot(scene["x"], scene["y"]) / distance - 1)
        if strayed > MAX_DRIFT * (3 if self._shots.in_flight else 1):
            self._physics.reset(distance)
