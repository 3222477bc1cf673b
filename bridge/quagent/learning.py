"""One learner in one world, trial after trial."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np

from bridge.errors import BridgeError
from bridge.quagent.chart import MOVES, PolicyChart
from bridge.quagent.grid import FORMAT, Grid, GridWorld, OnProgress
from bridge.quagent.pilot import Pilot
from bridge.quagent.sensed import GAMMA, SPACING, SensedWorld
from bridge.quagent.walked import WalkedWorld
from controllers.mdp import MDPTask, build_learner, evaluate, rms_error, run_trial
from controllers.parameters import plain
from quake2_quagent.plan import Plan

T = TypeVar("T")

SENSE = "sense"
SIMULATED_TRIALS = 2000
WALKED_TRIALS = 100

_WHOLE = (int, np.integer)
_NUMBERS = (float, np.floating, *_WHOLE)


@dataclass(frozen=True)
class Settings:
    """How a `Run` learns. None stands for the default, which depends on the world."""

    learner: str | None = None
    """As on the command line: `td`, `td,rate=1/n` or `file.py:Class`."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    passive: bool = False
    trials: int | None = None
    seed: int = 0
    gamma: float | None = None
    random_restarts: bool = True
    spacing: float = SPACING
    curve: bool = False
    """Whether to fill `Run.errors`."""

    def __post_init__(self) -> None:
        for name in "trials", "seed", "gamma", "spacing":  # numpy's numbers are no JSON
            object.__setattr__(self, name, plain(getattr(self, name)))


Observer = Callable[["Run"], None]
"""Called after every step and trial, on the thread that learns. It should return quickly."""


class Run:
    """What has been learned so far. It can be read whether or not `learn` came to its end.

    `world` is a name, a plan's file or a `Plan`. A run that is `walked`, as one in the world
    `sense` always is, needs a bot: see `bridge.quagent.background`. `on_progress`
    hears how the solving of a large plan is going.
    """

    def __init__(
        self,
        world: str | os.PathLike[str] | Plan,
        settings: Settings,
        *,
        walked: bool = False,
        on_progress: OnProgress | None = None,
    ) -> None:
        self.settings = settings
        self.pilot = Pilot()
        self.trials = 0
        self.steps = 0
        self.errors: dict[int, float] = {}
        """The RMS error after so many trials: after each, unless the world is large."""
        self.planned_trials = settings.trials
        """None where the run goes on until the world is finished."""
        self.world: GridWorld | SensedWorld
        self._truth: dict[int, float] = {}
        policy = None
        if world == SENSE:
            if settings.passive or settings.curve:
                raise BridgeError(
                    "A sensed world has no known optimum to follow or to measure against; "
                    "leave out --passive and --curve."
                )
            gamma = GAMMA if settings.gamma is None else settings.gamma
            self.world = SensedWorld(self.pilot, settings.spacing, gamma)
        else:
            plan = world if isinstance(world, Plan) else Plan.load(world)
            grid = Grid(plan, 1.0 if settings.gamma is None else settings.gamma, on_progress)
            draws = settings.seed, settings.random_restarts
            self.world = (
                WalkedWorld(self.pilot, grid, *draws) if walked else GridWorld(grid, *draws)
            )
            if settings.trials is None:
                self.planned_trials = WALKED_TRIALS if walked else SIMULATED_TRIALS
            optimum = grid.solve()
            self._truth = {state: float(optimum.utilities[state]) for state in grid.restarts}
            policy = optimum.policy.tolist() if settings.passive else None
        self.learner_name = settings.learner or ("cpi" if world == SENSE else "adp")
        task = MDPTask(len(MOVES), self.world.model().gamma, self.world.model, policy)
        self.learner = build_learner(self.learner_name, task, settings.seed, **settings.parameters)

    @property
    def finished(self) -> bool:
        """Whether a sensed world is explored, or a known one has had all of its trials."""
        if isinstance(self.world, SensedWorld):
            return self.world.finished
        return self.trials == self.planned_trials

    def learn(self, observer: Observer | None = None) -> Self:
        """Runs the trials that are left, and gives the run itself."""

        def on_step() -> None:
            self.steps += 1
            if observer:
                observer(self)

        # Measuring takes time in proportion to the states.
        measure_every = math.ceil(len(self._truth) / 200) if self.settings.curve else 0
        last = math.inf if self.planned_trials is None else self.planned_trials
        while self.trials < last and not self.world.finished:
            # A policy that goes round in circles must not hold the run up.
            run_trial(self.world, self.learner, 100 + 10 * self.world.model().states, on_step)
            self.trials += 1
            if measure_every and (self.trials % measure_every == 0 or self.trials == last):
                self.errors[self.trials] = self.rms_error()
            if observer:
                observer(self)
        return self

    def rms_error(self) -> float:
        """In a known world, against the optimal utilities of the states where trials can start."""
        return rms_error(self._utilities(), self._truth)

    def policy_value(self) -> float:
        """In a known world, what the policy is worth from the start; -inf if it may never end.

        Where the learner has no action yet, it is taken to act at random.
        """
        assert isinstance(self.world, GridWorld)
        grid, policy = self.world.grid, self._policy()
        actions = [policy.get(state, -1) for state in range(grid.mdp.states)]
        return float(evaluate(grid.mdp, actions)[grid.start])

    def chart(self) -> PolicyChart:
        """Costs time in proportion to the map, so an observer should not ask at every step."""
        utilities, policy = self._utilities(), self._policy()
        return PolicyChart.of(self.world.layout(), utilities, policy)

    def report(self) -> dict[str, Any]:
        """What `quagent learn --json` prints."""
        report = {
            "format": FORMAT,
            "learner": self.learner_name,
            "parameters": {key: str(value) for key, value in self.settings.parameters.items()},
            "passive": self.settings.passive,
            "seed": self.settings.seed,
            "gamma": self.learner.task.gamma,
            "trials": self.trials,
            "steps": self.steps,
        }
        if isinstance(self.world, SensedWorld):
            return {**report, "world": SENSE, **self.world.findings(), **vars(self.chart())}
        grid = self.world.grid
        report |= {
            "world": grid.plan.name,
            "restarts": "random" if self.settings.random_restarts else "fixed",
            "finished": self.finished,
            "rms_error": _finite(self.rms_error()),
            "policy_value": _finite(self.policy_value()) if self._policy() else None,
            "optimal_value": self._truth[grid.start],
        }
        if self.settings.curve:
            report["rms_by_trial"] = [[n, _finite(error)] for n, error in self.errors.items()]
        return report | vars(self.chart())

    def _utilities(self) -> Mapping[int, float]:
        return self._ask(self.learner.utilities, "a number", lambda u: isinstance(u, _NUMBERS))

    def _policy(self) -> Mapping[int, int]:
        last = len(MOVES) - 1
        return self._ask(
            self.learner.policy,
            f"an action from 0 to {last}",
            lambda action: isinstance(action, _WHOLE) and -1 <= action <= last,
        )

    def _ask(
        self, method: Callable[[], Mapping[int, T]], wanted: str, fits: Callable[[T], bool]
    ) -> Mapping[int, T]:
        if not isinstance(answer := method(), Mapping):
            raise BridgeError(
                f"{method.__qualname__} gave a {type(answer).__name__}; "
                "it must give a dict with an entry for each state that it knows."
            )
        states = self.world.model().states
        for state, value in answer.items():
            if not (isinstance(state, _WHOLE) and 0 <= state < states and fits(value)):
                raise BridgeError(
                    f"{method.__qualname__} gave {value!r} for state {state!r}; "
                    f"it must give {wanted}, for states from 0 to {states - 1}."
                )
        return answer


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None
