"""What each action earns when nothing else happens."""

import numpy as np

from controllers.planner.common import MAX_ACTIONS, median, subroutine
from controllers.problem import Record

_SAMPLES = 7
COSTS = np.dtype(
    [
        ("usual", np.float64, MAX_ACTIONS),  # the median reward
        ("samples", np.float64, (MAX_ACTIONS, _SAMPLES)),
        ("count", np.int64, MAX_ACTIONS),
        ("asked", np.int64, MAX_ACTIONS),
        ("previous", np.int64),  # the last action plus one
    ]
)
_SMALL = 0.05  # of the reward's scale; a larger reward may have had another cause
_MOST_TRIES = 5


@subroutine
def learn(costs: Record, did: int, reward: float) -> None:
    """Takes a sample. Only a repeated action counts, so that a late cost is not misplaced."""
    if costs.previous == did + 1:
        costs.samples[did, costs.count[did] % _SAMPLES] = reward
        costs.count[did] += 1
        ordered = np.empty(_SAMPLES)
        for n in range(_SAMPLES):
            ordered[n] = costs.samples[did, n]
        costs.usual[did] = median(ordered, min(costs.count[did], _SAMPLES))
    costs.previous = did + 1


@subroutine
def cheapest(costs: Record, actions: int) -> tuple[int, bool]:
    """The action that costs least, and whether any costs more."""
    best, differ = 0, False
    for action in range(actions):
        differ |= costs.usual[action] != costs.usual[0]
        if costs.usual[action] > costs.usual[best]:
            best = action
    return best, differ


@subroutine
def explore(costs: Record, actions: int, otherwise: int) -> int:
    """An action to try because its cost is unknown or in doubt, or else `otherwise`."""
    for action in range(actions):
        needed = 1 if abs(costs.usual[action]) < _SMALL else 3
        if costs.count[action] < needed and costs.asked[action] < _MOST_TRIES:
            costs.asked[action] += 1
            return action
    return otherwise
