"""Optimal utilities and policy. Every solver stops on the Bellman residual, so ties never loop."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from controllers.errors import ControllerError
from controllers.mdp import kernels
from controllers.mdp.exact import evaluate
from controllers.mdp.model import MDP, Floats, Ints, NoFiniteAnswer

TOLERANCE = 1e-10
_EVALUATIONS = 4
_MOST_ROUNDS = 4096
_UPDATES_PER_REPORT = 4_000_000

OnRounds = Callable[[int, float], None]
"""Hears how many rounds a solver has made, and the residual that is left."""


@dataclass(frozen=True, eq=False)
class Solution:
    """An MDP's optimal utilities and policy, and the effort that it took to find them."""

    utilities: Floats
    policy: Ints
    """-1 in terminal states. At gamma 1, the best of the policies that end."""
    residual: float
    rounds: int


def policy_iteration(
    mdp: MDP, tolerance: float = TOLERANCE, on_rounds: OnRounds | None = None
) -> Solution:
    """Evaluates each policy exactly, by a sparse linear solve."""
    _, policy, order = _start(mdp)
    rounds = 0
    while True:
        utilities = evaluate(mdp, policy)
        # We began with a policy that ends, so only a gain can have led away from that.
        if len(endless := np.flatnonzero(~np.isfinite(utilities))):
            raise NoFiniteAnswer(
                f"State {endless[0]} can collect reward for ever, or all but never ends, so at "
                "gamma 1 it has no finite utility; use a gamma below 1.",
                endless,
            )
        bound = _attainable(tolerance, utilities)
        residual, _ = kernels.iterate(mdp, order, utilities, policy, 0, 1, bound)
        rounds += 1
        if on_rounds:
            on_rounds(rounds, residual)
        if residual <= bound:
            return Solution(utilities, policy, residual, rounds)


def modified_policy_iteration(
    mdp: MDP, tolerance: float = TOLERANCE, on_rounds: OnRounds | None = None
) -> Solution:
    """Evaluates each policy roughly, by a few sweeps. The fastest of the three."""
    return _sweep(mdp, tolerance, _EVALUATIONS, on_rounds)


def value_iteration(
    mdp: MDP, tolerance: float = TOLERANCE, on_rounds: OnRounds | None = None
) -> Solution:
    """Applies the Bellman update in place, sweep after sweep."""
    return _sweep(mdp, tolerance, 0, on_rounds)


SOLVERS: dict[str, Callable[..., Solution]] = {
    "mpi": modified_policy_iteration,
    "pi": policy_iteration,
    "vi": value_iteration,
}


def solve(mdp: MDP, solver: str = "mpi", on_rounds: OnRounds | None = None) -> Solution:
    """The optimum, by the solver of that name in `SOLVERS`."""
    if solver not in SOLVERS:
        raise ControllerError(f"There is no solver {solver!r}; use one of {', '.join(SOLVERS)}.")
    return SOLVERS[solver](mdp, on_rounds=on_rounds)


def _sweep(mdp: MDP, tolerance: float, evaluations: int, on_rounds: OnRounds | None) -> Solution:
    """Where sweeps cannot settle, or would take an age, exact evaluation takes over."""
    if mdp.gamma == 1 and (mdp.rewards[~mdp.terminal] >= 0).any():
        return policy_iteration(mdp, tolerance, on_rounds)  # a loop might cost nothing
    utilities, policy, order = _start(mdp)
    rounds = 0
    while rounds < _MOST_ROUNDS:
        bound = _attainable(tolerance, utilities)
        sort_at = rounds + max(16, rounds)
        while rounds < sort_at:
            batch = min(sort_at - rounds, 1 + _UPDATES_PER_REPORT // mdp.states)
            residual, done = kernels.iterate(
                mdp, order, utilities, policy, evaluations, batch, bound
            )
            rounds += done
            if on_rounds:
                on_rounds(rounds, residual)
            if residual <= bound:
                return Solution(utilities, policy, residual, rounds)
        # Utility flows from the best states to the worst, so that order carries it furthest.
        order = order[np.argsort(-utilities[order])]
    return policy_iteration(mdp, tolerance, on_rounds)


def _start(mdp: MDP) -> tuple[Floats, Ints, Ints]:
    """First utilities, a first policy, and an order in which to sweep the non-terminal states."""
    utilities, policy, order = kernels.first_guess(mdp)
    closed = ((policy < 0) & ~mdp.terminal).nonzero()[0]
    if not len(closed):
        return utilities, policy, order
    if mdp.gamma == 1:
        raise NoFiniteAnswer(
            f"State {closed[0]} cannot reach a terminal state, so at gamma 1 it has no finite "
            "utility; give it a way there or use a gamma below 1.",
            closed,
        )
    utilities[closed] /= 1 - mdp.gamma
    policy[closed] = np.diff(mdp.offsets).reshape(-1, mdp.actions)[closed].argmax(axis=1)
    return utilities, policy, np.concatenate([order, closed])


def _attainable(tolerance: float, utilities: Floats) -> float:
    """Rounding sets a floor under the residual of large utilities."""
    return max(tolerance, 1e-13 * float(np.abs(utilities).max()))
