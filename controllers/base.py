"""The classes that plug-ins and built-ins derive from."""

from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from controllers.problem import Floats, Integers, Problem, State
from controllers.state import Stateful


class PlugIn:
    """Serves one agent. Override `state` and `restore` to outlive the daemon."""

    def __init__(self, problem: Problem, seed: int, **parameters: Any) -> None:
        self.problem = problem
        self.seed = seed

    def state(self) -> State:
        """Arrays of numbers that hold everything the future depends on."""
        return {}

    def restore(self, state: State) -> None:
        """Takes back what `state` gave."""


class Controller(PlugIn):
    """Chooses the actions of one agent. Only `act` is required."""

    period = 0.1
    """The time between ticks to ask the engine for, in seconds."""
    did = 0
    """The action really performed in the step just ended."""
    frozen = False
    """Whether the user asked for play without learning."""

    def act(self, observation: Floats, reward: float) -> SupportsIndex:
        """Returns an action's index. `reward` is for the step just ended, 0 if there was none."""
        raise NotImplementedError(f"{type(self).__name__} must define act()")

    def end_episode(self, observation: Floats, reward: float, truncated: bool) -> None:
        """Called in place of `act` with an episode's last observation and reward."""


class Stimulant(PlugIn):
    """Turns observations into SARN's stimuli."""

    size: int
    """The number of stimuli."""

    def stimuli(self, observation: Floats) -> ArrayLike:
        """Returns `size` numbers from -1 to 1."""
        raise NotImplementedError(f"{type(self).__name__} must define stimuli()")

    def reset(self) -> None:
        """Called before an episode's first observation."""


class Discretiser(PlugIn):
    """Turns observations into Q-learning's states."""

    size: int
    """The number of states."""

    def index(self, observation: Floats) -> SupportsIndex:
        """Returns a whole number from 0 to `size` - 1."""
        raise NotImplementedError(f"{type(self).__name__} must define index()")

    def reset(self) -> None:
        """Called before an episode's first observation."""


class BatchController(Stateful):
    """Chooses the actions of independent agents, one for each seed.

    An agent's behaviour must depend on its own seed and row alone.
    """

    period = 0.1
    frozen = False

    def __init__(self, problem: Problem, seeds: Sequence[int]) -> None:
        super().__init__()
        self.problem = problem
        self.agents = len(seeds)
        self.actions: Integers = np.zeros(self.agents, np.int64)

    def act(
        self, observations: Floats, rewards: Floats, did: Integers, status: Integers
    ) -> Integers:
        """Takes a row for each agent and returns each one's action.

        `status` holds values of `Status`. Both the arguments and the result may be overwritten by
        the next tick.
        """
        raise NotImplementedError(f"{type(self).__name__} must define act()")

    def insight(self, agent: int = 0) -> State:
        """What there is to watch: `activities` (one an action), `weights` (a row an action)."""
        return {}
