"""What an event pays, given the inputs at its deadline: a Gaussian process over past events."""

import math

import numpy as np

from controllers.planner.common import MAX_INPUTS, inlined, subroutine
from controllers.problem import Floats, Record

CAPACITY = 48
OUTCOMES = np.dtype(
    [
        ("count", np.int64),
        ("total", np.int64),  # events ever learned from
        ("points", np.float64, (CAPACITY, MAX_INPUTS)),
        ("paid", np.float64, CAPACITY),
        ("age", np.float64, CAPACITY),  # two events correlate by exp(-the difference)
        ("since_change", np.float64),  # events since the world last changed
        ("scale", np.float64),  # the size of the largest outcome
        ("best", np.float64),  # the most that an event can pay: nothing, until one has helped
        ("regret", np.float64),  # how far outcomes have lately been below that, over `scale`
        ("log_relevance", np.float64, MAX_INPUTS),  # of _LENGTH over an input's length scale
        # Derived from the above by `_fit`.
        ("inverse_length", np.float64, MAX_INPUTS),
        ("decay", np.float64, CAPACITY),
        ("factor", np.float32, (CAPACITY, CAPACITY)),  # Cholesky's
        ("whitened", np.float64, CAPACITY),
    ]
)
_LENGTH = 0.5  # the prior's length scale
_COMMON_SD, _INPUT_SD = 1.0, 0.7  # of `log_relevance`: its mean's prior, and each about the mean
_COMMON_STEP, _INPUT_STEP = 0.35, 0.7  # by which the same are tuned
_TUNING_BUDGET = 1000  # covariance entries an event, for tuning single inputs
_NOISE = 0.02  # a variance; here and below, the unit is `scale`
_PRIOR_HARM = 0.15  # the harm expected of the unknown, where nothing has ever helped
_NEGLIGIBLE = 0.03  # an outcome below this is neither help nor harm
_MOST_GROWTH = 2.0  # the most that one event can multiply `scale` by
_LIFETIME, _LONGEST_LIFETIME = 45.0, 1000.0  # events, in which a point's weight falls by 1/e
_SETTLING = 50.0  # events without a change, after which the lifetime has doubled
_REGRET_SPAN = 20  # events


@subroutine
def reset(outcomes: Record) -> None:
    """Forgets every event."""
    outcomes.count, outcomes.scale = 0, 1e-6
    outcomes.best = outcomes.since_change = outcomes.regret = 0.0
    for i in range(MAX_INPUTS):
        outcomes.log_relevance[i] = 0.0


@subroutine
def _matern(outcomes: Record, row: int, point: Floats, inputs: int) -> float:
    """Matérn's 5/2 covariance of a stored point and another."""
    squares = 0.0
    for i in range(inputs):
        squares += ((outcomes.points[row, i] - point[i]) * outcomes.inverse_length[i]) ** 2
    distance = math.sqrt(5 * squares)
    return (1 + distance + distance**2 / 3) * math.exp(-distance)


@subroutine
def _fit(outcomes: Record, inputs: int) -> float:
    """Factorises the covariance. Returns the log posterior of the length scales."""
    factor, whitened, mean = outcomes.factor, outcomes.whitened, 0.0
    for i in range(inputs):
        outcomes.inverse_length[i] = math.exp(outcomes.log_relevance[i]) / _LENGTH
        mean += outcomes.log_relevance[i] / inputs
    score = -((mean / _COMMON_SD) ** 2) / 2
    for i in range(inputs):
        score -= ((outcomes.log_relevance[i] - mean) / _INPUT_SD) ** 2 / 2
    for row in range(outcomes.count):
        outcomes.decay[row] = math.exp(-outcomes.age[row])
        variance, point = 1 + _NOISE, outcomes.points[row]
        residual = outcomes.paid[row] / outcomes.scale + (0.0 if outcomes.best else _PRIOR_HARM)
        for column in range(row):
            entry = _matern(outcomes, column, point, inputs)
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


@inlined
def _tune(outcomes: Record, inputs: int) -> None:
    """Hill climbing on the length scales: all together, then as many singly as time allows."""
    best = _fit(outcomes, inputs)
    for turn in range(1 + min(inputs, 1 + _TUNING_BUDGET // outcomes.count**2)):
        one = (outcomes.total + turn) % inputs
        first, last, step = (one, one + 1, _INPUT_STEP) if turn else (0, inputs, _COMMON_STEP)
        for change in (step, -step):
            for i in range(first, last):
                outcomes.log_relevance[i] += change
            score = _fit(outcomes, inputs)
            if score > best:
                best = score
                break
            for i in range(first, last):
                outcomes.log_relevance[i] -= change
    _fit(outcomes, inputs)


@subroutine
def _drop(outcomes: Record, row: int) -> None:
    last = outcomes.count = outcomes.count - 1
    outcomes.paid[row], outcomes.age[row] = outcomes.paid[last], outcomes.age[last]
    for i in range(MAX_INPUTS):
        outcomes.points[row, i] = outcomes.points[last, i]


@subroutine
def _most_redundant(outcomes: Record, inputs: int) -> int:
    """The event that is most faded, or best replaced by a later one."""
    choice, least = 0, math.inf
    for row in range(outcomes.count):
        similarity = 0.0
        for other in range(outcomes.count):
            if outcomes.age[other] < outcomes.age[row]:
                similarity = max(similarity, _matern(outcomes, other, outcomes.points[row], inputs))
        novelty = (1.01 - similarity) * outcomes.decay[row]
        if novelty < least:
            choice, least = row, novelty
    return choice


@subroutine
def _detect_change(outcomes: Record, paid: float) -> None:
    """Where events only ever hurt or did nothing, one that helps makes the harm out of date.

    Likewise the other way round. Events that did nothing are still believed.
    """
    negligible, neutral, opposed = _NEGLIGIBLE * outcomes.scale, 0, 0
    for row in range(outcomes.count):
        neutral += abs(outcomes.paid[row]) <= negligible
        opposed += outcomes.paid[row] * math.copysign(1.0, paid) < -negligible
    if abs(paid) > negligible and neutral and opposed and neutral + opposed == outcomes.count:
        outcomes.since_change = 0.0
        for row in range(outcomes.count - 1, -1, -1):
            if abs(outcomes.paid[row]) > negligible:
                _drop(outcomes, row)


@subroutine
def learn(outcomes: Record, point: Floats, paid: float, inputs: int) -> None:
    """Adds an event that had the inputs `point` at its deadline, and refits."""
    # The scale never falls, so one freak reward must not make all later ones look negligible.
    most = _MOST_GROWTH * max(1.0, outcomes.scale)
    paid = min(most, max(-most, paid))
    outcomes.scale = max(outcomes.scale, abs(paid))
    _detect_change(outcomes, paid)
    if outcomes.count == CAPACITY:
        _drop(outcomes, _most_redundant(outcomes, inputs))
    new = outcomes.count
    outcomes.paid[new], outcomes.age[new] = paid, 0.0
    for i in range(inputs):
        outcomes.points[new, i] = point[i]
    outcomes.count += 1
    outcomes.total += 1
    outcomes.since_change += 1
    outcomes.best = 0.0
    lifetime = min(_LONGEST_LIFETIME, _LIFETIME * (1 + (outcomes.since_change / _SETTLING) ** 2))
    for row in range(outcomes.count):
        outcomes.age[row] += 1 / lifetime
        if outcomes.paid[row] > _NEGLIGIBLE * outcomes.scale:
            outcomes.best = outcomes.scale
    outcomes.regret += ((outcomes.best - paid) / outcomes.scale - outcomes.regret) / _REGRET_SPAN
    _tune(outcomes, inputs)


@subroutine
def upper_bound(outcomes: Record, point: Floats, optimism: float) -> float:
    """The upper confidence bound: the mean plus `optimism` deviations, but at most the best."""
    mean, variance, solved = 0.0 if outcomes.best else -_PRIOR_HARM, 1.0, np.empty(CAPACITY)
    for row in range(outcomes.count):
        entry = _matern(outcomes, row, point, len(point)) * outcomes.decay[row]
        for k in range(row):
            entry -= outcomes.factor[row, k] * solved[k]
        solved[row] = entry = entry / outcomes.factor[row, row]
        mean += entry * outcomes.whitened[row]
        variance -= entry**2
    bonus = optimism * math.sqrt(max(0.0, variance))
    return float(min(outcomes.best, outcomes.scale * (mean + bonus)))
