"""What an event pays, given the inputs at its deadline: a Gaussian process over past events."""

import math

import numpy as np

from controllers.jit import kernel
from controllers.planner.layout import MAX_INPUTS, Record
from controllers.problem import Floats

CAPACITY = 48
OUTCOMES = np.dtype(
    [
        ("count", np.int64),
        ("seen", np.int64),  # events in all
        ("points", np.float64, (CAPACITY, MAX_INPUTS)),
        ("paid", np.float64, CAPACITY),
        ("age", np.float64, CAPACITY),  # two events correlate by exp(-the difference)
        ("stakes", np.float64),  # the size of the largest outcome
        ("best", np.float64),  # the most that is hoped of an event
        ("calm", np.float64),  # events since the world last changed
        ("zoom", np.float64, MAX_INPUTS),  # each input's inverse length scale, as a logarithm
        # Derived from the above by `_fit`.
        ("sharpness", np.float64, MAX_INPUTS),
        ("freshness", np.float64, CAPACITY),
        ("factor", np.float32, (CAPACITY, CAPACITY)),  # Cholesky's
        ("whitened", np.float64, CAPACITY),
        ("K", np.float64, 16),
    ],
    align=True,
)


@kernel
def _likeness(outcomes: Record, row: int, point: Floats, inputs: int) -> float:
    """Matérn's 5/2 kernel."""
    squares = 0.0
    for i in range(inputs):
        squares += ((outcomes.points[row, i] - point[i]) * outcomes.sharpness[i]) ** 2
    if outcomes.K[9] == 1:
        return math.exp(-squares / 2)
    if outcomes.K[9] == 2:
        distance = math.sqrt(3 * squares)
        return (1 + distance) * math.exp(-distance)
    distance = math.sqrt(5 * squares)
    return (1 + distance + distance**2 / 3) * math.exp(-distance)


@kernel
def _fit(outcomes: Record, inputs: int) -> float:
    """Factorises the covariance. Returns the log posterior of the length scales."""
    factor, whitened, score, mean = outcomes.factor, outcomes.whitened, 0.0, 0.0
    for i in range(inputs):
        outcomes.sharpness[i] = math.exp(outcomes.zoom[i]) / outcomes.K[0]
        mean += outcomes.zoom[i] / inputs
    score -= (mean / outcomes.K[1]) ** 2 / 2
    for i in range(inputs):
        score -= ((outcomes.zoom[i] - mean) / outcomes.K[2]) ** 2 / 2
    for row in range(outcomes.count):
        outcomes.freshness[row] = math.exp(-outcomes.age[row])
        variance, residual = 1 + outcomes.K[3], outcomes.paid[row] / outcomes.stakes
        for column in range(row):
            entry = _likeness(outcomes, column, outcomes.points[row], inputs)
            entry *= math.exp(-abs(outcomes.age[row] - outcomes.age[column]))
            for k in range(column):
                entry -= factor[row, k] * factor[column, k]
            entry /= factor[column, column]
            factor[row, column] = entry
            variance -= entry**2
            residual -= entry * whitened[column]
        factor[row, row] = math.sqrt(max(variance, outcomes.K[3]))
        whitened[row] = residual / factor[row, row]
        score -= whitened[row] ** 2 / 2 + math.log(factor[row, row])
    return score


@kernel
def _tune(outcomes: Record, inputs: int) -> None:
    """A step of hill climbing on all the length scales together, then on one of them."""
    best = _fit(outcomes, inputs)
    one = outcomes.seen % inputs
    for first, last, step in ((0, inputs, 0.35), (one, one + 1, 0.7)):
        for change in (step, -step):
            for i in range(first, last):
                outcomes.zoom[i] += change
            score = _fit(outcomes, inputs)
            if score > best:
                best = score
                break
            for i in range(first, last):
                outcomes.zoom[i] -= change
    _fit(outcomes, inputs)


@kernel
def _drop(outcomes: Record, row: int) -> None:
    last = outcomes.count = outcomes.count - 1
    outcomes.paid[row], outcomes.age[row] = outcomes.paid[last], outcomes.age[last]
    for i in range(MAX_INPUTS):
        outcomes.points[row, i] = outcomes.points[last, i]


@kernel
def _most_redundant(outcomes: Record, inputs: int) -> int:
    """The event that is most faded, or best replaced by a later one."""
    choice, least = 0, math.inf
    for row in range(outcomes.count):
        likeness = 0.0
        for other in range(outcomes.count):
            if outcomes.age[other] < outcomes.age[row]:
                likeness = max(likeness, _likeness(outcomes, other, outcomes.points[row], inputs))
        worth = (1.01 - likeness) * outcomes.freshness[row]
        if worth < least:
            choice, least = row, worth
    return choice


@kernel
def _notice_reversal(outcomes: Record, paid: float) -> None:
    """Where events only ever hurt or did nothing, one that helps makes the harm out of date.

    Likewise the other way round. Events that did nothing are still believed.
    """
    slight = outcomes.K[4] * outcomes.stakes
    if abs(paid) <= slight:
        return
    neutral = opposed = 0
    for row in range(outcomes.count):
        neutral += abs(outcomes.paid[row]) <= slight
        opposed += outcomes.paid[row] * math.copysign(1.0, paid) < -slight
    if neutral and opposed and neutral + opposed == outcomes.count:
        outcomes.calm = 0.0
        for row in range(outcomes.count - 1, -1, -1):
            if abs(outcomes.paid[row]) > slight:
                if outcomes.K[10]:
                    outcomes.paid[row] *= -1
                else:
                    _drop(outcomes, row)


@kernel
def reset(outcomes: Record) -> None:
    outcomes.count, outcomes.stakes, outcomes.best, outcomes.calm = 0, 1e-6, 0.0, 0.0
    for i in range(MAX_INPUTS):
        outcomes.zoom[i] = 0.0


@kernel
def learn(outcomes: Record, point: Floats, paid: float, inputs: int) -> None:
    outcomes.stakes = max(outcomes.stakes, abs(paid))
    _notice_reversal(outcomes, paid)
    if outcomes.count == CAPACITY:
        _drop(outcomes, _most_redundant(outcomes, inputs))
    new = outcomes.count
    outcomes.paid[new], outcomes.age[new] = paid, 0.0
    for i in range(inputs):
        outcomes.points[new, i] = point[i]
    outcomes.count += 1
    outcomes.seen += 1
    outcomes.calm += 1
    outcomes.best = 0.0
    for row in range(outcomes.count):
        # The longer the world has stayed the same, the more slowly its lessons fade.
        outcomes.age[row] += 1 / (outcomes.K[5] * (1 + (outcomes.calm / outcomes.K[6]) ** 2))
        if outcomes.paid[row] > outcomes.K[4] * outcomes.stakes:
            outcomes.best = outcomes.stakes
    _tune(outcomes, inputs)


@kernel
def hope(outcomes: Record, point: Floats, optimism: float, scratch: Floats) -> float:
    """The expected outcome plus `optimism` standard deviations, but no more than the best."""
    mean, variance = 0.0, 1.0
    for row in range(outcomes.count):
        entry = _likeness(outcomes, row, point, len(point)) * outcomes.freshness[row]
        for k in range(row):
            entry -= outcomes.factor[row, k] * scratch[k]
        scratch[row] = entry = entry / outcomes.factor[row, row]
        mean += entry * outcomes.whitened[row]
        variance -= entry**2
    bonus = optimism * math.sqrt(max(0.0, variance))
    # Among equals, the least known is the most worth trying.
    return float(min(outcomes.best, outcomes.stakes * (mean + bonus)) + 1e-6 * bonus)
