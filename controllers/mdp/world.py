"""Where a learner acts."""

import copy
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from typing_extensions import override

from controllers.mdp.model import MDP

Percept = tuple[int, float, bool]
"""A state, its reward, and whether it is terminal."""


class World(ABC):
    """What a learner acts in: it starts trials, and takes their steps."""

    finished = False
    """Set by a world that has nothing more to offer. It ends the run."""

    @abstractmethod
    def model(self) -> MDP:
        """The MDP as far as it is known. A new object whenever it has changed."""

    @abstractmethod
    def reset(self) -> Percept:
        """Starts a trial."""

    @abstractmethod
    def step(self, action: int) -> Percept:
        """Takes an action in the present state."""


class SimulatedWorld(World):
    """Draws each trial's start from `starts`, and each step's outcome from the model."""

    def __init__(self, mdp: MDP, starts: Sequence[int], seed: int = 0) -> None:
        self.state = starts[0]
        self._mdp = mdp
        self._starts = starts
        self._random = _draws(seed)
        # Lists, which Python reads several times faster than arrays.
        self._percepts: list[Percept] = list(
            zip(range(mdp.states), mdp.rewards.tolist(), mdp.terminal.tolist(), strict=True)
        )
        self._offsets: list[int] = mdp.offsets.tolist()
        self._successors: list[int] = mdp.successors.tolist()
        self._probabilities: list[float] = mdp.probabilities.tolist()

    def seeded(self, seed: int) -> Self:
        """A copy with draws of its own. It shares the tables, which are large for a large model."""
        twin = copy.copy(self)
        twin._random = _draws(seed)
        return twin

    @override
    def model(self) -> MDP:
        return self._mdp

    @override
    def reset(self) -> Percept:
        return self.enter(self._random.choice(self._starts))

    @override
    def step(self, action: int) -> Percept:
        row = self.state * self._mdp.actions + action
        draw = self._random.random()
        outcome = self.state  # where an action that cannot be taken leaves the agent
        for edge in range(self._offsets[row], self._offsets[row + 1]):
            outcome = self._successors[edge]
            if (draw := draw - self._probabilities[edge]) < 0:
                break
        return self.enter(outcome)

    def enter(self, state: int) -> Percept:
        """Moves to the state that was drawn. A world with a body takes it there too."""
        self.state = state
        return self._percepts[state]


def _draws(seed: int) -> random.Random:
    return random.Random(f"world {seed}")
