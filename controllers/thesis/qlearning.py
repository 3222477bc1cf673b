"""Tabular Q-learning, and the thesis's 13 states for it (Pacovský 2005, chapter 3)."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from typing_extensions import override

from controllers import rng
from controllers.base import BatchController
from controllers.jit import kernel
from controllers.parameters import number, whole
from controllers.problem import Floats, Integers, Problem, State, Status
from controllers.state import GENERATOR, Saveable, Stateful

_ZONES, _LOST = 3, 3


class StateSource(Saveable, Protocol):
    """What turns each agent's observations into one of `size` states."""

    size: int
    indices: Integers

    def update(self, observations: Floats, status: Integers) -> None:
        """Works out `indices` for the next tick."""


class DodgeStates(Stateful):
    """State 0 is "no rocket"; the rest pair far, closing, near or lost with hit, left or right."""

    size = 13

    def __init__(
        self,
        problem: Problem,
        seeds: Sequence[int],
        *,
        hit_zone: float = 27.0,
        far: float = 0.8,
        near: float = 0.4,
        lost_ticks: int = 2,
    ) -> None:
        problem.require_dodge_inputs("q-learning without states=")
        super().__init__()
        self._constants = (
            number("hit_zone", hit_zone, 0, 1e6),
            number("far", far, 0, 1e3),
            number("near", near, 0, far),
            whole("lost_ticks", lost_ticks, 0, 1000),
        )
        self.indices = self.keep("indices", np.zeros(len(seeds), np.int64), below=self.size)
        self._remembered = self.keep("remembered", np.zeros(len(seeds), np.int64))

    def update(self, observations: Floats, status: Integers) -> None:
        """Works out `indices` for the next tick."""
        _discretise(observations, status, *self._constants, self._remembered, self.indices)


@kernel
def _discretise(
    observations: Floats,
    status: Integers,
    hit_zone: float,
    far: float,
    near: float,
    lost_ticks: int,
    remembered: Integers,
    indices: Integers,
) -> None:
    for agent in range(len(indices)):
        t, y = observations[agent, 1], observations[agent, 2]
        if observations[agent, 0]:
            zone = 0 if abs(y) < hit_zone else 1 if y < 0 else 2
            phase = 0 if t > far else 1 if t > near else 2
            indices[agent] = 1 + phase * _ZONES + zone
            remembered[agent] = lost_ticks
        elif remembered[agent] > 0 and status[agent] != Status.FIRST.value:
            indices[agent] = 1 + _LOST * _ZONES + (indices[agent] - 1) % _ZONES
            remembered[agent] -= 1
        else:
            indices[agent] = remembered[agent] = 0


class QLearning(BatchController):
    """The learner that keeps a table of each action's value in each state."""

    period = 0.25

    def __init__(
        self,
        problem: Problem,
        seeds: Sequence[int],
        states: StateSource,
        *,
        alpha: float = 0.7,
        gamma: float = 0.3,
        epsilon: float = 0.01,
        initial_value: float = 0.0,
    ) -> None:
        super().__init__(problem, seeds)
        self._states = states
        self.keep_part("states", states)
        self._rates = (
            number("alpha", alpha, 0, 1),
            number("gamma", gamma, 0, 1),
            number("epsilon", epsilon, 0, 1),
        )
        initial = number("initial_value", initial_value, -1e9, 1e9)
        shape = (self.agents, states.size, problem.choices("q-learning"))
        self.values = self.keep("values", np.full(shape, initial))
        self._previous = self.keep("previous", np.zeros(self.agents, np.int64), below=states.size)
        self._streams = self.keep(GENERATOR, rng.streams(seeds, "exploration"))

    @override
    def act(
        self, observations: Floats, rewards: Floats, did: Integers, status: Integers
    ) -> Integers:
        self._states.update(observations, status)
        _step(
            self._states.indices,
            rewards,
            did,
            status,
            *self._rates,
            self.frozen,
            self.values,
            self._previous,
            self._streams,
            self.actions,
        )
        return self.actions

    @override
    def insight(self, agent: int = 0) -> State:
        values = self.values[agent].copy()
        return {"activities": values[self._previous[agent]], "weights": values.T}


@kernel
def _step(
    states: Integers,
    rewards: Floats,
    did: Integers,
    status: Integers,
    alpha: float,
    gamma: float,
    epsilon: float,
    frozen: bool,
    values: Floats,
    previous: Integers,
    streams: rng.Streams,
    actions: Integers,
) -> None:
    for agent in range(len(actions)):
        table, state = values[agent], states[agent]
        if status[agent] != Status.FIRST.value and not frozen:
            future = 0.0 if status[agent] == Status.TERMINATED.value else table[state].max()
            before = table[previous[agent]]
            before[did[agent]] += alpha * (rewards[agent] + gamma * future - before[did[agent]])
        previous[agent] = state
        if rng.uniform(streams, agent) < epsilon:
            actions[agent] = int(rng.uniform(streams, agent) * table.shape[1])
        else:
            actions[agent] = table[state].argmax()
