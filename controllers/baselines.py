"""Controllers that learn nothing, to compare learners with."""

from collections.abc import Sequence

import numpy as np
from typing_extensions import override

from controllers import rng
from controllers.base import BatchController
from controllers.problem import Actions, Floats, Integers, Problem
from controllers.state import GENERATOR


class Idle(BatchController):
    """The controller that answers 0 in every part, which is to do nothing."""

    @override
    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        return self.actions


class Random(BatchController):
    """The controller that draws every part evenly from its range."""

    def __init__(self, problem: Problem, seeds: Sequence[int]) -> None:
        super().__init__(problem, seeds)
        self._streams = self.keep(GENERATOR, rng.streams(seeds, "random"))
        self._draws: Floats = np.empty((self.agents, problem.parts))
        self._sizes: Integers = np.array(problem.discrete)

    @override
    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        draws, count = self._draws, len(self._sizes)
        rng.fill_uniform(self._streams, draws)
        if self.problem.continuous:
            self.actions[:, :count] = np.floor(draws[:, :count] * self._sizes)
            self.actions[:, count:] = 2 * draws[:, count:] - 1
            return self.actions
        return (draws * self._sizes).astype(np.int64).reshape(self.actions.shape)


class StrafeRight(BatchController):
    """The dodge controller that steps right for as long as a rocket flies."""

    def __init__(self, problem: Problem, seeds: Sequence[int]) -> None:
        problem.require_dodge_inputs("strafe")
        super().__init__(problem, seeds)

    @override
    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        return (observations[:, 0] > 0).astype(np.int64)
