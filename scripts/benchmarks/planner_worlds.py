"""Dodge arenas that differ from the mock's, and a dodger that is given the true physics."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from typing_extensions import override

from bridge.arena import experiment
from bridge.arena.environment import DodgeEnvironment, scores_in
from bridge.arena.mock import UT2004, MockPhysics
from bridge.arena.physics import IDLE, LEFT, RIGHT
from bridge.arena.rules import Arena
from bridge.dodge.score import Score
from bridge.dodge.task import BASIC_ACTIONS, dodge_problem
from controllers import BatchController, Spec
from controllers.problem import Floats, Integers


@dataclass(frozen=True)
class MockVariant:
    """A change to the mock, its rules or what the learner is told."""

    physics: dict[str, float] = field(default_factory=dict)
    """Changes to the mock's constants."""
    rules: dict[str, Any] = field(default_factory=dict)
    """Changes to the experiment."""
    actions: int = BASIC_ACTIONS
    period: float = 0.1
    noise: float = 0.0
    """A standard deviation on every input at every tick, as a share of the input's range."""
    shuffled: bool = False
    """The inputs' order and signs, and the actions' order, are drawn for each run."""
    late_action: bool = False
    """An action takes effect a tick late."""
    told: bool = False
    """Whether `did` then holds the action that took effect, or the one asked for."""

    def run(self, controller: Spec, base: str, seeds: Sequence[int]) -> list[Score]:
        """Each seed's score in the experiment `base`, so changed."""
        physics = MockPhysics(len(seeds), replace(UT2004, **self.physics))
        arena = Arena(physics, replace(experiment.load(base), **self.rules), seeds)
        problem = dodge_problem(self.actions)
        run, rows = (
            DodgeEnvironment.around(arena, problem, self.period),
            np.arange(len(seeds))[:, None],
        )
        low, high = np.array(problem.low), np.array(problem.high)
        random = np.random.default_rng(seeds)
        order, labels = rows * 0 + np.arange(problem.inputs), rows * 0 + np.arange(self.actions)
        signs = np.ones(order.shape)
        if self.shuffled:
            order, labels = random.permuted(order, axis=1), random.permuted(labels, axis=1)
            signs = random.choice([-1.0, 1.0], order.shape)
            unit = (1.0,) * problem.inputs
            problem = replace(problem, low=tuple(-one for one in unit), high=unit, names=())

        learner = controller.build(problem, seeds)
        asked = queued = np.zeros(len(seeds), np.int64)
        while True:
            seen, rewards, did, status = run.observer.step
            if self.noise:
                seen = seen + random.normal(0, self.noise * (high - low), seen.shape)
            if self.shuffled:
                seen = signs * (2 * (seen - low) / (high - low) - 1)[rows, order]
            asked = learner.act(seen, rewards, did if self.told else asked, status).copy()
            if not run.steps_left:
                return [run.observer.score(agent) for agent in range(len(seeds))]
            meant = labels[rows[:, 0], asked]
            run.step(queued if self.late_action else meant)
            queued = meant


CHANGED = {
    "rockets at 900": MockVariant({"rocket_speed": 900}),
    "rockets at 2500": MockVariant({"rocket_speed": 2500}),
    "range 600": MockVariant(rules={"range": 600}),
    "range 3000": MockVariant(rules={"range": 3000}),
    "slow body": MockVariant({"speed": 200, "acceleration": 1000}),
    "fast body": MockVariant({"speed": 800, "acceleration": 6000}),
    "slippery floor": MockVariant({"friction": 2}),
    "radius 12": MockVariant({"radius": 12}),
    "radius 60": MockVariant({"radius": 60}),
    "irregular firing": MockVariant(rules={"interval": 3, "jitter": 3}),
    "some rockets overlap": MockVariant(rules={"interval": 1.5, "jitter": 1.5}),
    "all rockets overlap": MockVariant(rules={"interval": 0.8, "jitter": 0.1}),
    "shuffled and mirrored": MockVariant(shuffled=True),
    "noise 2%": MockVariant(noise=0.02),
    "noise 5%": MockVariant(noise=0.05),
    "noise 10%": MockVariant(noise=0.1),
    "noise 10%, rockets at 2500": MockVariant({"rocket_speed": 2500}, noise=0.1),
    "late penalty": MockVariant(rules={"late_penalty": 1}),
    "late action": MockVariant(late_action=True),
    "late action, reported": MockVariant(late_action=True, told=True),
    "eight actions": MockVariant(actions=8),
    "period 0.05": MockVariant(period=0.05),
    "period 0.25": MockVariant(period=0.25),
    "several at once": MockVariant(
        {"rocket_speed": 1000, "radius": 35},
        {"interval": 3, "jitter": 3, "late_penalty": 1},
        noise=0.03,
        shuffled=True,
        late_action=True,
    ),
}


class Ceiling(BatchController):
    """Tries every sidestep on a copy of the mock once a shot shows, and knows when rockets heal."""

    _FLIGHT = 12  # ticks
    _MOVE = 2.0  # the damage that costs as much fitness as a move, at a shot every 50 ticks

    def __init__(self, arena: Arena, seeds: Sequence[int]) -> None:
        super().__init__(dodge_problem(), seeds)
        self._arena = arena
        self._shots, self._side, self._steps = np.zeros((3, len(seeds)), np.int64)

    @override
    def act(
        self, observations: Floats, rewards: Floats, did: Integers, status: Integers
    ) -> Integers:
        shots = self._arena.physics.scenes["shots"].copy()
        if (fresh := shots > self._shots).any():
            plans = np.array([(side, n) for n in range(self._FLIGHT) for side in (RIGHT, LEFT)])
            best = np.argmin([self._loss(*plan)[fresh] for plan in plans], axis=0)
            self._side[fresh], self._steps[fresh] = plans[best].T
        self._shots = shots
        self._steps -= 1
        return np.where(self._steps >= 0, self._side, IDLE)

    def _loss(self, side: int, steps: int) -> Floats:
        arena = self._arena
        physics, frames = copy.deepcopy(arena.physics), arena.frames_per_tick(self.period)
        physics.advance(np.full(self.agents, side), steps * frames)
        physics.advance(np.full(self.agents, IDLE), (self._FLIGHT - steps) * frames)
        damage: Floats = physics.scenes["damage"]
        return (-damage if arena.time > arena.heal_after else damage) + self._MOVE * steps


def ceiling(name: str, seeds: Sequence[int]) -> list[Score]:
    """The scores of `Ceiling` in a named experiment."""
    arena = Arena(MockPhysics(len(seeds)), experiment.load(name), seeds)
    ceiling = Ceiling(arena, seeds)
    return scores_in(DodgeEnvironment.around(arena, ceiling.problem), ceiling, [])
