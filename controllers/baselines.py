"""Controllers that learn nothing, to compare learners with."""

from collections.abc import Sequence

import numpy as np

from controllers import rng
from controllers.base import BatchController
from controllers.problem import Floats, Integers, Problem


class Idle(BatchController):
    def act(
        self, observations: Floats, rewards: Floats, did: Integers, status: Integers
    ) -> Integers:
        return self.actions


class Random(BatchController):
    def __init__(self, problem: Problem, seeds: Sequence[int]) -> None:
        super().__init__(problem, seeds)
        self._streams = self.keep("random", rng.streams(seeds, "random"))
        self._draws = np.empty((self.agents, 1))

    def act(
        self, observations: Floats, rewards: Floats, did: Integers, status: Integers
    ) -> Integers:
        rng.fill_uniform(self._streams, self._draws)
        return (self._draws[:, 0] * self.problem.actions).astype(np.int64)


class Strafe(BatchController):
    def __init__(self, problem: Problem, seeds: Sequence[int]) -> None:
        problem.require_dodge_inputs("strafe")
        super().__init__(problem, seeds)

    def act(
        self, observations: Floats, rewards: Floats, did: Integers, status: Integers
    ) -> Integers:
        return (observations[:, 0] > 0).astype(np.int64)
