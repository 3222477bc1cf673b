"""Decides when planning should give way to the values."""

import numpy as np

from controllers.jit import kernel
from controllers.problem import Record

REFEREE = np.dtype(
    [
        ("benched", np.int64),  # whether planning sits this stint out
        ("ticks", np.float64),
        ("upsets", np.float64),  # rewards that were not the action's usual one
        ("start", np.float64),  # of this stint
        ("total", np.float64),  # its reward
        ("rival", np.float64),  # what the other earned a tick, in its last stint
        ("wins", np.float64),  # stints in a row for the one that acts
    ]
)
_MOST_UPSETS, _LONGEST_WAIT = 12, 600  # with no countdown in sight
_FIRST_STINT = 2048  # ticks
_SHORTFALL = 0.2  # of the stakes, on average
_REMATCH = 6  # stints


@kernel
def may_plan(referee: Record, found: int) -> bool:
    """Until a countdown is `found`, to plan is to wait for one at the least cost."""
    hopeful = referee.upsets < _MOST_UPSETS and referee.ticks < _LONGEST_WAIT
    return bool((found or hopeful) and not referee.benched)


@kernel
def review(referee: Record, reward: float, surprise: float, shortfall: float) -> None:
    """Tries the values for a stint if planning keeps falling short; the better earner stays.

    Stints grow with experience, so that ever smaller differences are judged fairly.
    """
    referee.ticks += 1
    referee.upsets += abs(surprise) > 1e-3
    referee.total += reward
    length = referee.ticks - referee.start
    if referee.ticks < _FIRST_STINT or length < referee.ticks / 8:
        return
    earned = referee.total / length
    untried = not referee.start
    referee.start, referee.total = referee.ticks, 0.0
    referee.wins += 1
    if referee.benched:
        swap = earned < referee.rival
    else:
        due = untried or earned < referee.rival or referee.wins >= _REMATCH
        swap = due and shortfall > _SHORTFALL
    if swap:
        referee.benched, referee.rival, referee.wins = 1 - referee.benched, earned, 0.0
