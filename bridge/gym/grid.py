"""Floor plans as slippery grid worlds."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from typing_extensions import override

from bridge.env import Environment, Episode, Image, Step, drawing
from bridge.env.metrics import Returns
from bridge.gym.adapters import Adapter, SingleAdapter, VectorAdapter
from bridge.gym.stepper import Stepper, Transition
from bridge.quagent.grid import Grid
from controllers import Problem, Status
from controllers.mdp import SimulatedWorld
from controllers.parameters import flag
from controllers.problem import Actions


class GridEnvironment(Environment):
    """The one input is a state of `grid`, and a step's reward is that of the state it enters."""

    period = 0.25

    def __init__(
        self, games: int, *, world: str | os.PathLike[str] = "4x3", random_starts: bool = False
    ) -> None:
        grid = self.grid = Grid.load(world)
        self.games, self.problem = games, Problem((0,), (grid.mdp.states,), grid.mdp.actions)
        starts = grid.restarts if flag("random_starts", random_starts) else [grid.start]
        self._world = SimulatedWorld(grid.mdp, starts)
        self._worlds: list[SimulatedWorld] = []
        self._fresh = np.ones(games, bool)
        self._returns = Returns(games)
        self._ended: list[Episode] = []

    @override
    def reset(self, seeds: Sequence[int]) -> Step:
        self._worlds = [self._world.seeded(seed) for seed in seeds]
        self._fresh[:] = True
        return self.step(self.problem.idle_actions(self.games))

    @override
    def step(self, actions: Actions) -> Step:
        mdp, fresh = self.grid.mdp, self._fresh
        moves = zip(self._worlds, actions.tolist(), fresh.tolist(), strict=True)
        states = np.array(
            [(world.reset() if anew else world.step(action))[0] for world, action, anew in moves]
        )
        rewards, self._fresh = mdp.rewards[states], mdp.terminal[states]
        status = self._fresh * Status.TERMINATED.value
        rewards[fresh], status[fresh] = 0.0, Status.FIRST.value
        step = Step(states[:, None].astype(float), rewards, actions, status)
        self._ended = self._returns.add(step)
        return step

    @override
    def end_episodes(self, games: Sequence[int]) -> None:
        self._fresh[list(games)] = True

    @override
    def metrics(self) -> list[Episode]:
        return self._ended

    @override
    def render(self, game: int = 0) -> Image:
        grid, state = self.grid, self._worlds[game].state
        corners = (-0.6, 0.4 - grid.plan.height), (grid.plan.width - 0.4, 0.6)
        view = drawing.TopDown(*corners)
        view.box(*corners, drawing.WALL)
        for (row, column), reward, end in zip(
            grid.cells, grid.mdp.rewards, grid.mdp.terminal, strict=True
        ):
            colour = (drawing.GOOD if reward > 0 else drawing.OPPONENT) if end else drawing.FLOOR
            view.box((column - 0.48, -row - 0.48), (column + 0.48, 0.48 - row), colour)
        row, column = grid.cells[state]
        view.disc((column, -row), 0.25, drawing.LEARNER)
        return view.finish(f"state {state}   return {self._returns.totals[game, 0]:.2f}")

    @override
    def close(self) -> None:
        """There is no engine to stop."""


class _StateStepper(Stepper):
    """Gives the state as a whole number, as tabular learners expect."""

    @cached_property
    @override
    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(int(self.environment.problem.high[0]))

    @override
    def transition(self, step: Step) -> Transition:
        return step.observations[:, 0].astype(np.int64), *super().transition(step)[1:]


class _AnyGrid(Adapter):
    @override
    def open(self, rows: int, render_mode: str | None, **settings: Any) -> Stepper:
        environment = GridEnvironment(rows, **settings)
        self.grid = environment.grid
        return _StateStepper(environment, render_mode)


class GridEnv(_AnyGrid, SingleAdapter):
    """One agent in a grid world."""


class GridVectorEnv(_AnyGrid, VectorAdapter):
    """Many agents in one grid world, each on its own."""
