"""The firing schedule, aim, collision plane, resets and healing, for any physics."""

import math
from collections.abc import Sequence

import numpy as np

from bridge.arena.experiment import Experiment
from bridge.arena.physics import Physics
from controllers import rng
from controllers.jit import kernel
from controllers.problem import Floats, Integers, Record, Records

HEALTH = 100_000.0


class Arena:
    """One experiment for each seed. The seed alone decides the timing and aim of the shots."""

    def __init__(self, physics: Physics, experiment: Experiment, seeds: Sequence[int]) -> None:
        self.physics = physics
        self.experiment = experiment
        self.frame = 0
        self.automatic = True
        """False while a human does the shooting; positions are still reset."""
        self.heal_after = math.inf if experiment.heal_after is None else experiment.heal_after
        self._streams = rng.streams(seeds, "attacker")
        self._intervals = 0
        self._next_interval = 0
        self._volleys: list[tuple[int, Integers]] = []  # frame and arenas, the soonest last
        self._draws = np.empty((len(seeds), 3))
        # The health of each learner now, then as it was one tick ago, and so on.
        self._health = np.full((len(seeds), 1 + experiment.late_penalty), HEALTH)
        self._due = 0
        self._act()

    @property
    def time(self) -> float:
        """Game seconds since the start."""
        return round(self.frame * self.physics.units.frame, 6)

    def frames_per_tick(self, period: float) -> int:
        """The nearest period that the game can take; the shorter, in a tie."""
        return max(1, math.ceil(period / self.physics.units.frame - 0.5 - 1e-9))

    def ticks(self, period: float) -> int:
        """The number of ticks in the whole experiment."""
        return math.ceil(self._frames(self.experiment.duration) / self.frames_per_tick(period))

    def advance(self, actions: Integers, frames: int) -> None:
        """Runs some frames, with each learner holding an action."""
        end = self.frame + frames
        while self.frame < end:
            if self.frame >= self._due:
                self._act()
            stop = min(end, self._due)
            self.physics.advance(actions, stop - self.frame)
            self.frame = stop

    def sense(self, ticks: Records, did: Integers) -> None:
        """Fills in each learner's tick, but for its number. Call it once a tick."""
        time = self.time
        sign = 1.0 if time > self.heal_after else -1.0
        _sense(self.physics.scenes, self.physics.rockets, time, sign, did, self._health, ticks)

    def incoming(self, arena: int) -> int:
        """How many of the attacker's rockets have neither burst nor passed the learner."""
        scene, rockets = self.physics.scenes[arena], self.physics.rockets[arena]
        ahead_x, ahead_y = scene["muzzle_x"] - scene["x"], scene["muzzle_y"] - scene["y"]
        in_front = (rockets["x"] - scene["x"]) * ahead_x + (rockets["y"] - scene["y"]) * ahead_y > 0
        closing = rockets["vx"] * ahead_x + rockets["vy"] * ahead_y < 0
        return int(np.sum((rockets["flying"] > 0) & (rockets["shot"] > 0) & in_front & closing))

    def shoot(self, arenas: Integers, y: Floats, z: Floats, short: float | None = None) -> None:
        """Fires at points of the collision plane, or at the floor `short` of it. In game units."""
        targets = np.empty((len(arenas), 3))
        _aim(self.physics.scenes, arenas, y, z, -1.0 if short is None else short, targets)
        self.physics.fire(arenas, targets)

    def _frames(self, seconds: float) -> int:
        return round(seconds / self.physics.units.frame)

    def _act(self) -> None:
        """Does all that is due before the present frame runs."""
        experiment, units = self.experiment, self.physics.units
        if self.frame >= self._next_interval:
            self._start_interval()
            if not self.frame:  # the first tick comes before the first shot
                return
        while self._volleys and self._volleys[-1][0] <= self.frame:
            _, arenas = self._volleys.pop()
            if self.automatic:
                offsets = (2 * self._draws[arenas] - 1) * units.spread_scale
                y, z = offsets[:, 1] * experiment.spread, offsets[:, 2] * experiment.spread_z
                short = None if experiment.short is None else experiment.short * units.short_scale
                self.shoot(arenas, y, z, short)
        self._due = self._volleys[-1][0] if self._volleys else self._next_interval

    def _start_interval(self) -> None:
        experiment, units = self.experiment, self.physics.units
        if self._intervals % experiment.burst == 0:
            self.physics.reset(experiment.range * units.range_scale)
        self._intervals += 1
        self._next_interval = self._frames(self._intervals * experiment.interval)
        rng.fill_uniform(self._streams, self._draws)
        delays = (self._draws[:, 0] * experiment.jitter / units.frame).astype(np.int64)
        frames = np.minimum(self.frame + delays, self._next_interval - 1)
        self._volleys = [
            (frame, np.flatnonzero(frames == frame))
            for frame in sorted(set(frames.tolist()), reverse=True)
        ]


@kernel
def facing(scene: Record) -> tuple[float, float]:
    """The level unit vector from the learner to the attacker. To its right is (y, -x)."""
    x, y = scene.muzzle_x - scene.x, scene.muzzle_y - scene.y
    length = math.sqrt(x * x + y * y)
    return (x / length, y / length) if length else (-1.0, 0.0)


@kernel
def _aim(
    scenes: Records, arenas: Integers, y: Floats, z: Floats, short: float, targets: Floats
) -> None:
    for i in range(len(arenas)):
        scene = scenes[arenas[i]]
        ahead_x, ahead_y = facing(scene)
        targets[i, 0] = scene.x + ahead_y * y[i] + ahead_x * max(0.0, short)
        targets[i, 1] = scene.y - ahead_x * y[i] + ahead_y * max(0.0, short)
        targets[i, 2] = z[i] + (scene.z if short < 0 else 0.0)


@kernel
def _sense(
    scenes: Records,
    rockets: Records,
    time: float,
    sign: float,
    did: Integers,
    health: Floats,
    ticks: Records,
) -> None:
    for arena in range(len(scenes)):
        scene, tick = scenes[arena], ticks[arena]
        for age in range(health.shape[1] - 1, 0, -1):
            health[arena, age] = health[arena, age - 1]
        health[arena, 0] += sign * scene.damage
        scene.damage = 0.0
        tick.time, tick.shots, tick.did = time, scene.shots, did[arena]
        tick.health = health[arena, -1]
        tick.vz, tick.crouching, tick.jumping = scene.vz, scene.crouching, scene.jumping
        tick.p = tick.t = tick.y = tick.z = 0.0

        ahead_x, ahead_y = facing(scene)
        newest = 0
        for slot in range(rockets.shape[1]):
            rocket = rockets[arena, slot]
            if not rocket.flying or rocket.shot <= newest:
                continue
            x, y = rocket.x - scene.x, rocket.y - scene.y
            distance = x * ahead_x + y * ahead_y
            closing = -(rocket.vx * ahead_x + rocket.vy * ahead_y)
            if distance > 0 and closing > 0:
                newest, t = rocket.shot, distance / closing
                tick.p, tick.t = 1.0, t
                tick.y = (x + rocket.vx * t) * ahead_y - (y + rocket.vy * t) * ahead_x
                tick.z = rocket.z + rocket.vz * t - scene.z
