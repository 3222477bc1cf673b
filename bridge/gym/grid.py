"""Floor plans as slippery grid worlds."""

import os
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces

from bridge.gym.base import Array, Batch, Single, Spaces, Steps
from bridge.quagent.grid import Grid
from controllers.mdp import SimulatedWorld
from controllers.parameters import flag, whole
from controllers.problem import Integers


class GridBatch(Batch):
    """An observation is a state of `grid`, and a step's reward is that of the state it enters."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        world: str | os.PathLike[str] = "4x3",
        random_starts: bool = False,
        max_episode_steps: int = 2**62,
    ) -> None:
        super().__init__(num_envs)
        grid = self.grid = Grid.load(world)
        starts = grid.restarts if flag("random_starts", random_starts) else [grid.start]
        self._world = SimulatedWorld(grid.mdp, starts)
        self._limit = whole("max_episode_steps", max_episode_steps, 1, 2**62)
        self._worlds: list[SimulatedWorld] = []
        self._steps = np.zeros(num_envs, np.int64)
        self._ended = self._flags(False)

    def _spaces(self) -> Spaces:
        return spaces.Discrete(self.grid.mdp.states), spaces.Discrete(self.grid.mdp.actions)

    def _start(self, seeds: Sequence[int] | None) -> Array:
        if seeds:
            self._worlds = [self._world.seeded(seed) for seed in seeds]
        self._steps[:] = self._ended[:] = False
        return np.array([world.reset()[0] for world in self._worlds])

    def _advance(self, actions: Integers) -> Steps:
        mdp, fresh = self.grid.mdp, self._ended
        moves = zip(self._worlds, actions.tolist(), fresh.tolist(), strict=True)
        states = np.array(
            [(world.reset() if anew else world.step(action))[0] for world, action, anew in moves]
        )
        rewards, terminated = mdp.rewards[states], mdp.terminal[states]
        self._steps += 1
        rewards[fresh] = self._steps[fresh] = 0
        truncated = self._steps >= self._limit
        self._ended = terminated | truncated
        return states, rewards, terminated, truncated, {}


class GridEnv(Single):
    batch_type = GridBatch
