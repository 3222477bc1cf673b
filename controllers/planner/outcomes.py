"""What an event pays, given the inputs at its deadline: a Gaussian process over past events."""

import math

import numpy as np

from controllers.jit import kernel
from controllers.planner.common import MAX_INPUTS
from controllers.problem import Floats, Record

CAPACITY = 48
OUTCOMES = np.dtype(
    [
        ("count", np.int64),
        ("seen", np.int64),  # events in all
        ("points", np.float64, (CAPACITY, MAX_INPUTS)),
        ("paid", np.float64, CAPACITY),
        ("age", np.float64, CAPACITY),  # two events correlate by exp(-the difference)
        ("calm", np.float64),  # events since the world last changed
        ("stakes", np.float64),  # the size of the largest outcome
        ("best", np.float64),  # the most that is hoped of an event: nothing, until one has helped
        ("shortfall", np.float64),  # how far outcomes have lately been below that, in stakes
        ("zoom", np.float64, MAX_INPUTS),  # the logarithm of _LENGTH over an input's length scale
        # Derived from the above by `_fit`.
        ("sharpness", np.float64, MAX_INPUTS),
        ("freshness", np.float64, CAPACITY),
        ("factor", np.float32, (CAPACITY, CAPACITY)),  # Cholesky's
        ("whitened", np.float64, CAPACITY),
    ]
)
_LENGTH = 0.5
_ZOOM_TOGETHER, _ZOOM_APART = 1.0, 0.7  # the prior's standard deviations
_NOISE = 0.02  # a variance, in stakes squared
_WARINESS = 0.15  # the harm expected of the unknown, in stakes, where nothing has ever helped
_SLIGHT = 0.03  # an outcome below this share of the stakes is neither help nor harm
_LEAP = 2.0  # the most that one event can multiply the stakes by
_FADING, _SLOWEST_FADING = 45.0, 1000.0  # events
_SETTLING = 50.0  # events without a change, after which lessons fade half as fast


@kernel
def reset(outcomes: Record) -> None:
    outcomes.count, outcomes.stakes = 0, 1e-6
    outcomes.best = outcomes.calm = outcomes.shortfall = 0.0
    for i in range(MAX_INPUTS):
        outcomes.zoom[i] = 0.0


@kernel
def _likeness(outcomes: Record, row: int, point: Floats, inputs: int) -> float:
    """Matérn's 5/2 kernel."""
    squares = 0.0
    for i in range(inputs):
        squares += ((outcomes.points[row, i] - point[i]) * outcomes.sharpness[i]) ** 2
    distance = math.sqrt(5 * squares)
    return (1 + distance + distance**2 / 3) * math.exp(-distance)


@kernel
def _fit(outcomes: Record, inputs: int) -> float:
    """Factorises the covariance. Returns the log posterior of the length scales."""
    factor, whitened, mean = outcomes.factor, outcomes.whitened, 0.0
    for i in range(inputs):
        outcomes.sharpness[i] = math.exp(outcomes.zoom[i]) / _LENGTH
        mean += outcomes.zoom[i] / inputs
    score = -((mean / _ZOOM_TOGETHER) ** 2) / 2
    for i in range(inputs):
        score -= ((outcomes.zoom[i] - mean) / _ZOOM_APART) ** 2 / 2
    for row in range(outcomes.count):
        outcomes.freshness[row] = math.exp(-outcomes.age[row])
        variance, point = 1 + _NOISE, outcomes.points[row]
        residual = outcomes.paid[row] / outcomes.stakes + (0.0 if outcomes.best else _WARINESS)
        for column in range(row):
            entry = _likeness(outcomes, column, point, inputs)
            entry *= math.exp(-abs(outcomes.age[row] - outcomes.age[column]))
            for k in range(column):
                entry -= factor[row, k] * factor[column, k]
            factor[row, column] = entry = entry / factor[column, column]
            variance -= entry**2
            residual -= entry * whitened[column]
        factor[row, row] = math.sqrt(max(variance, _NOISE))
        whitened[row] = residual / factor[row, row]
        score -= whitened[row] ** 2 / 2 + math.log(factor[row, row])
    return score


@kernel
def _tune(outcomes: Record, inputs: int) -> None:
    """Hill climbing on the length scales: all together, then as many singly as time allows."""
    best = _fit(outcomes, inputs)
    for turn in range(1 + min(inputs, 1 + 1000 // outcomes.count**2)):
        one = (outcomes.seen + turn) % inputs
        first, last, step = (one, one + 1, 0.7) if turn else (0, inputs, 0.35)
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
    slight, neutral, opposed = _SLIGHT * outcomes.stakes, 0, 0
    for row in range(outcomes.count):
        neutral += abs(outcomes.paid[row]) <= slight
        opposed += outcomes.paid[row] * math.copysign(1.0, paid) < -slight
    if abs(paid) > slight and neutral and opposed and neutral + opposed == outcomes.count:
        outcomes.calm = 0.0
        for row in range(outcomes.count - 1, -1, -1):
            if abs(outcomes.paid[row]) > slight:
                _drop(outcomes, row)


@kernel
def learn(outcomes: Record, point: Floats, paid: float, inputs: int) -> None:
    # Stakes never fall, so one freak reward must not make all later ones look negligible.
    most = _LEAP * max(1.0, outcomes.stakes)
    paid = min(most, max(-most, paid))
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
    lifetime = min(_SLOWEST_FADING, _FADING * (1 + (outcomes.calm / _SETTLING) ** 2))
    for row in range(outcomes.count):
        outcomes.age[row] += 1 / lifetime
        if outcomes.paid[row] > _SLIGHT * outcomes.stakes:
            outcomes.best = outcomes.stakes
    outcomes.shortfall += ((outcomes.best - paid) / outcomes.stakes - outcomes.shortfall) / 20
    _tune(outcomes, inputs)


@kernel
def hope(outcomes: Record, point: Floats, optimism: float) -> float:
    """The expected outcome plus `optimism` standard deviations, but no more than the best."""
    mean, variance, solved = 0.0 if outcomes.best else -_WARINESS, 1.0, np.empty(CAPACITY)
    for row in range(outcomes.count):
        entry = _likeness(outcomes, row, point, len(point)) * outcomes.freshness[row]
        for k in range(row):
            entry -= outcomes.factor[row, k] * solved[k]
        solved[row] = entry = entry / outcomes.factor[row, row]
        mean += entry * outcomes.whitened[row]
        variance -= entry**2
    bonus = optimism * math.sqrt(max(0.0, variance))
    return float(min(outcomes.best, outcomes.stakes * (mean + bonus)))
