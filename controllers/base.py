"""The classes that plug-ins and built-ins derive from."""

from collections.abc import Sequence
from typing import Any, SupportsIndex

from numpy.typing import ArrayLike

from controllers.problem import Actions, Floats, Integers, Problem, State
from controllers.state import Stateful


class PlugIn:
    """A user's class that serves one agent. Override `state` and `restore` to have it saved."""

    version = 1
    """Raise it when the same seed and ticks give other actions, so that `replay` can say so."""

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
    did: Any = 0
    """The action really performed in the step just ended."""
    frozen = False
    """Whether the user asked for play without learning."""

    def act(self, observation: Floats, reward: float) -> SupportsIndex | ArrayLike:
        """Returns an action's index, or a list of its parts where it has several.

        `reward` is for the step just ended, and 0 if there was none.
        """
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
    """Chooses the actions of many agents at once, one for each seed.

    An agent's behaviour must depend on its own seed and row alone, unless `shared` is declared.
    """

    period = 0.1
    """The time between ticks to ask the engine for, in seconds."""
    frozen = False
    """Whether the user asked for play without learning."""
    version = 1
    """Raise it when the same seed and ticks give other actions, so that `replay` can say so."""

    def __init__(self, problem: Problem, seeds: Sequence[int]) -> None:
        super().__init__()
        self.problem = problem
        self.agents = len(seeds)
        self.actions: Actions = problem.idle_actions(self.agents)

    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        """Takes a row for each agent and returns each one's action.

        `did` holds the actions really performed, and `status` values of `Status`. A plug-in's
        arguments are its own to keep; a built-in's, and its result, last until the next tick.
        """
        raise NotImplementedError(f"{type(self).__name__} must define act()")

    def insight(self, agent: int = 0) -> State:
        """What there is to watch: `activities` (one an action), `weights` (a row an action)."""
        return {}
