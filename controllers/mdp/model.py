"""A Markov decision problem, stored in proportion to its transitions."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from controllers.errors import ControllerError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


class NoFiniteAnswer(ControllerError):
    """At gamma 1, the rewards of `states` add up without end."""

    def __init__(self, message: str, states: ArrayLike = ()) -> None:
        super().__init__(message)
        self.states: Ints = np.asarray(states, np.int64)


def check_gamma(gamma: float) -> float:
    """A valid discount factor, or an error."""
    if not 0 < gamma <= 1:
        raise ControllerError(f"Gamma is {gamma}; give a discount factor above 0 and at most 1.")
    return float(gamma)


class MDP(NamedTuple):
    """States and actions count from 0. A state's reward is received in it.

    Action `a` in state `s` is row `s * actions + a`, whose outcomes lie in `successors` and
    `probabilities` from `offsets[row]` up to `offsets[row + 1]`. An empty row is an action that
    cannot be taken. Build one with `from_transitions`, which checks what the solvers rely on.
    """

    rewards: Floats
    terminal: Flags
    actions: int
    offsets: Ints
    successors: Ints
    probabilities: Floats
    gamma: float

    @classmethod
    def from_transitions(
        cls,
        rewards: ArrayLike,
        terminal: ArrayLike,
        transitions: ArrayLike,
        *,
        actions: int,
        gamma: float = 1.0,
    ) -> Self:
        """Takes rows of (state, action, successor, weight), in any order.

        Weights are probabilities or counts. A state without any action is terminal.
        """
        rewards = np.array(rewards, np.float64)
        terminal = np.array(terminal, np.bool_)
        table = np.asarray(transitions, np.float64).reshape(-1, 4)
        size = rewards.size
        if not (size and rewards.shape == terminal.shape == (size,) and np.isfinite(rewards).all()):
            raise ControllerError("Give one finite reward and one terminal flag for each state.")
        if not ((table >= 0) & (table < (size, actions, size, np.inf))).all():
            raise ControllerError(
                f"A transition is out of range; give states below {size}, actions below "
                f"{actions} and finite weights, none of them negative."
            )
        table = table[table[:, 3] > 0]
        rows = (table[:, 0] * actions + table[:, 1]).astype(np.int64)
        order = rows.argsort(kind="stable")
        weights = table[:, 3] / np.bincount(rows, table[:, 3])[rows]
        offsets = rows[order].searchsorted(np.arange(size * actions + 1)).astype(np.int64)
        terminal |= offsets[actions::actions] == offsets[:-1:actions]
        successors = table[order, 2].astype(np.int64)
        return cls(
            rewards, terminal, actions, offsets, successors, weights[order], check_gamma(gamma)
        )

    @property
    def states(self) -> int:
        """The number of states."""
        return len(self.rewards)

    def outcomes(self, state: int, action: int) -> list[tuple[int, float]]:
        """The (successor, probability) pairs of an action. A successor may come up twice."""
        row = state * self.actions + action
        span = slice(self.offsets[row], self.offsets[row + 1])
        return list(
            zip(self.successors[span].tolist(), self.probabilities[span].tolist(), strict=True)
        )
