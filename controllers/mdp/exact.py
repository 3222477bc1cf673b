"""What a policy is worth, by linear algebra."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import spsolve

from controllers.mdp.model import MDP, Flags, Floats

_MOST_STEPS = 1e13
"""Towards 1e16 expected steps, rounding decides the solution and even its sign."""


def evaluate(mdp: MDP, policy: ArrayLike) -> Floats:
    """The utility of following `policy`, an action for each state.

    An action of -1 is one drawn at random. At gamma 1 the utility is -inf where the policy may
    never end, or takes more steps than can be counted.
    """
    rows = mdp.states * mdp.actions
    moves = sparse.csr_array((mdp.probabilities, mdp.successors, mdp.offsets), (rows, mdp.states))
    wanted = np.asarray(policy)[:, None]
    taken = (wanted == np.arange(mdp.actions)) | (wanted < 0)
    taken &= (np.diff(mdp.offsets).reshape(taken.shape) > 0) & ~mdp.terminal[:, None]
    states, actions = taken.nonzero()
    shares = mdp.gamma / taken.sum(axis=1)[states]
    choices = sparse.csr_array(
        (shares, (states, states * mdp.actions + actions)), (mdp.states, rows)
    )
    chain = choices @ moves
    finite = np.arange(mdp.states)
    if mdp.gamma == 1:
        finite = finite[~_leading_to(~_leading_to(mdp.terminal, chain), chain)]
    utilities = np.full(mdp.states, -np.inf)
    equations = sparse.eye_array(len(finite), format="csr") - chain[finite][:, finite]
    per_step = np.column_stack([mdp.rewards[finite], np.ones(len(finite))])
    utilities[finite], steps = spsolve(equations.tocsc(), per_step).T
    endless = np.zeros(mdp.states, np.bool_)
    endless[finite] = ~((steps > 0) & (steps < _MOST_STEPS))
    if mdp.gamma == 1 and endless.any():
        utilities[_leading_to(endless, chain)] = -np.inf
    return utilities


def _leading_to(targets: Flags, chain: "sparse.csr_array[np.float64]") -> Flags:
    return np.isfinite(dijkstra(chain.T, indices=np.flatnonzero(targets), min_only=True))
