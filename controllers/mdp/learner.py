"""What a learner is told, and what it must answer."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from controllers.mdp.model import MDP


@dataclass(frozen=True)
class MDPTask:
    """All that a learner is told of its world before the first trial."""

    actions: int
    gamma: float
    model: Callable[[], MDP]
    """The world's own model, for learners that plan. A new object whenever it has changed."""
    policy: Sequence[int] | None = None
    """For passive learning, the action to take in each state."""


class Learner(ABC):
    """States are numbered from 0, and new ones may appear at any step."""

    def __init__(self, task: MDPTask, seed: int = 0) -> None:
        self.task = task
        self.random = random.Random(f"learner {seed}")

    @abstractmethod
    def act(self, state: int, reward: float) -> int:
        """Chooses the action to take in `state`, where `reward` has just been received."""

    def end_trial(self, state: int, reward: float, terminal: bool) -> None:  # noqa: B027
        """Takes a trial's last state; it is not terminal if the trial was cut short."""

    @abstractmethod
    def utilities(self) -> Mapping[int, float]:
        """The estimate for each state that has one. Asking must not change what is learned."""

    def policy(self) -> Mapping[int, int]:
        """The action thought best in each state that has one, exploration aside."""
        return {}
