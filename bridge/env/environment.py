"""All that `run`, `train`, `engine`, `play` and the Gymnasium adapters know of a task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from controllers.problem import Actions, Floats, Integers, Problem

Image = NDArray[np.uint8]
"""Height, width, and red, green and blue."""


class Step(NamedTuple):
    """One tick as a controller gets it, with a row for each player of each game in turn.

    The arrays may be overwritten by the next step.
    """

    observations: Floats
    rewards: Floats
    did: Actions
    """The actions really performed."""
    status: Integers
    """Values of `controllers.Status`."""


@dataclass(frozen=True)
class Episode:
    """What one row achieved in an episode that has ended."""

    row: int
    metrics: dict[str, float]
    """Named numbers. One that has no value in this episode is left out."""


class Environment(ABC):
    """Some games of one task. Making one starts nothing; `reset` starts the engine.

    After a row that is `TERMINATED` or `TRUNCATED`, the next step ignores that row's action and
    gives the `FIRST` row of a new episode. A game's players all end their episodes together.
    """

    problem: Problem
    games: int
    players: int = 1
    """The rows of each game."""
    period: float
    """The game seconds in a step."""

    @property
    def rows(self) -> int:
        """The players of all games."""
        return self.games * self.players

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the most that each input can be."""
        return np.array(self.problem.low), np.array(self.problem.high)

    @abstractmethod
    def reset(self, seeds: Sequence[int]) -> Step:
        """Starts all games anew, with a seed for each. The seeds decide all later episodes too."""

    @abstractmethod
    def step(self, actions: Actions) -> Step:
        """Performs an action for each row. They must be valid for `problem`."""

    @abstractmethod
    def end_episodes(self, games: Sequence[int]) -> None:
        """Has the next step start a new episode in these games, as if theirs had ended."""

    @abstractmethod
    def metrics(self) -> list[Episode]:
        """The episodes that the last step has ended."""

    @abstractmethod
    def render(self, game: int = 0) -> Image:
        """A picture of a game as it is now."""

    @abstractmethod
    def close(self) -> None:
        """Stops the engine. Closing again does no harm."""

    def info(self) -> dict[str, NDArray[Any]]:
        """Facts about the last step that no controller is told, with a value for each row."""
        return {}

    def settle_period(self, wanted: float) -> float:
        """The period for a controller that asks for one. Only dodge grants the wish."""
        return self.period

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
