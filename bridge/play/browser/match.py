"""One session on the mock, in real time, with a human at the launcher."""

import math
from dataclasses import dataclass, replace

from bridge.arena.experiment import Experiment
from bridge.arena.mock import UNITS, MockPhysics, constants_for
from bridge.arena.physics import IDLE
from bridge.arena.rules import Arena
from bridge.client.drivers import RealTime
from bridge.client.link import Link
from bridge.dodge.score import Tally
from bridge.play.browser.commands import Stance, Trigger
from bridge.play.browser.shots import Shot, Shots, Verdict

RELOAD = 0.3
"""Game seconds between a human's shots."""
MAX_DRIFT = 0.25
"""The share of the range by which the learner may stray before it is put back."""
_NEVER = 1_000_000


@dataclass(frozen=True)
class Scene:
    """A moment of a match. The attacker stands at the origin."""

    session: str
    time: float
    bot: Stance
    shots: tuple[Shot, ...]
    totals: dict[Verdict, int]
    fitness: float | None
    return_fire: list[tuple[float, ...]]
    """Position and velocity of each of the learner's own rockets."""
    healing: bool
    automatic: bool


class DodgeMatch:
    """A human against one learner. It stands still between calls of `step`, for however long."""

    def __init__(self, experiment: Experiment, link: Link) -> None:
        self.welcome = link.welcome
        self._physics = MockPhysics(1, constants_for(experiment))
        # Resets by the clock would snatch the learner from under a rocket; see `_recall`.
        self._arena = Arena(self._physics, replace(experiment, burst=_NEVER), [link.welcome.seed])
        self._shots = Shots(self._physics)
        self._driver = RealTime(self._arena, link)
        self._loaded_at = 0.0
        self._trigger: Trigger | None = None
        self._moves = 0

    @property
    def time(self) -> float:
        """The game seconds played."""
        return self._arena.time

    @property
    def healing(self) -> bool:
        """Whether rockets heal the learner."""
        return self.time > self._arena.heal_after

    @healing.setter
    def healing(self, on: bool) -> None:
        self._arena.heal_after = -math.inf if on else math.inf

    @property
    def automatic(self) -> bool:
        """Whether the experiment's attacker shoots too."""
        return self._arena.automatic

    @automatic.setter
    def automatic(self, on: bool) -> None:
        self._arena.automatic = on

    def fire(self, shot: Trigger) -> None:
        """Shoots as soon as the launcher is loaded, unless the target lies within the attacker."""
        if math.hypot(*shot.target[:2]) > self._physics.constants.radius:
            self._trigger = shot

    def step(self) -> None:
        """Plays one frame, which takes as long on the wall clock."""
        if self._trigger and self.time >= self._loaded_at:
            self._shots.fire(self._trigger, self.time)
            self._trigger, self._loaded_at = None, self.time + RELOAD
        last_tick = self._driver.n
        self._driver.step()
        if self._driver.n != last_tick:
            self._moves += self._driver.tick.did != IDLE
        self._shots.follow(self.time, self.healing)
        self._recall()

    def finish(self) -> None:
        """Says goodbye to the daemon."""
        self._driver.finish()

    def tally(self) -> Tally:
        """The score of this match alone. A rocket counts once it has its verdict."""
        totals = self._shots.totals
        shots = sum(totals.values())
        return Tally(
            steps=self._driver.n,
            moves=self._moves,
            damage=self._shots.damage,
            max_damage=shots * UNITS.max_damage,
            shots=shots,
            hits=shots - totals[Verdict.DODGE] - totals[Verdict.MISS],
        )

    def scene(self) -> Scene:
        """The present moment, which another thread may hold."""
        rockets = self._physics.rockets[0]
        own = rockets[(rockets["shot"] == 0) & (rockets["flying"] == 1)]
        return Scene(
            self.welcome.session,
            self.time,
            self._shots.stance(),
            self._shots.recent,
            self._shots.totals,
            self.tally().fitness,
            own[["x", "y", "z", "vx", "vy", "vz"]].tolist(),
            self.healing,
            self.automatic,
        )

    def _recall(self) -> None:
        scene, distance = self._physics.scenes[0], self._arena.experiment.range
        strayed = abs(math.hypot(scene["x"], scene["y"]) / distance - 1)
        if strayed > MAX_DRIFT * (3 if self._shots.in_flight else 1):
            self._physics.reset(distance)
