"""Finds a countdown: an input that runs one way at a steady rate, whatever the agent does."""

import math

import numpy as np

from controllers.jit import kernel
from controllers.planner.layout import MAX_ACTIONS, MAX_INPUTS, Record
from controllers.problem import Floats, Status

WINDOW = 128
HISTORY = np.dtype(
    [
        ("ticks", np.int64),
        ("inputs", np.float32, (WINDOW, MAX_INPUTS)),
        ("reward", np.float32, WINDOW),
        ("did", np.int8, WINDOW),
        ("status", np.int8, WINDOW),
    ],
    align=True,
)
SURVEY = np.dtype(
    [
        ("found", np.int64),
        ("clock", np.int64),  # the input that counts down
        ("noise", np.float64, MAX_INPUTS),  # a standard deviation
        ("level", np.float64, MAX_INPUTS),  # where an input rests between countdowns
        ("rate", np.float64, MAX_INPUTS),  # its change in a tick while it runs
        ("evidence", np.float64, MAX_INPUTS),
        ("defiance", np.float64, (MAX_INPUTS, MAX_ACTIONS)),  # how often an action stops it
    ]
)
NO_REST = 1e6
"""The level of an input that has not been seen to rest."""
EXACT = 1e-5
"""Inputs closer than this are equal."""

_CONVINCING = 15.0  # twice a log-likelihood ratio
_OUTLIER = 9.0  # the most that one step can weigh, in the same unit
_FEWEST_TICKS = 16


@kernel
def median(values: Floats, count: int) -> float:
    """The upper median of the first `count` values, which it reorders (Hoare's selection)."""
    low, high, middle = 0, count - 1, count // 2
    while low < high:
        pivot, i, j = values[middle], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while pivot < values[j]:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        if j < middle:
            low = i
        if middle < i:
            high = j
    return float(values[middle]) if count else 0.0


@kernel
def _fit(
    series: Floats, changes: Floats, stride: int, noise: float, level: float, gains: Floats
) -> tuple[float, float]:
    """How much better a steady run explains the changes away from `level` than a standstill.

    Returns that evidence and the run's change. `gains` gets each step's share, or NaN.
    """
    count, band = 0, 3 * noise + EXACT
    running = np.empty(len(series))
    for n in range(len(series)):
        gains[n] = math.nan
        if changes[n] == changes[n] and (
            min(abs(series[n] - level), abs(series[n - stride] - level)) > band
        ):
            running[count] = gains[n] = changes[n]
            count += 1
    usual = median(running, count)
    variance = 2 * noise**2 + (0.15 * usual) ** 2 + EXACT**2
    evidence, total, steady = 0.0, usual, 1
    for n in range(len(series)):
        if gains[n] == gains[n]:
            misfit = min(_OUTLIER, (changes[n] - usual) ** 2 / variance)
            gains[n] = min(_OUTLIER, changes[n] ** 2 / variance) - misfit
            evidence += gains[n]
            if misfit < _OUTLIER:
                total, steady = total + changes[n], steady + 1
    return evidence if 3 * steady > count else 0.0, total / steady


@kernel
def examine(survey: Record, history: Record, i: int, actions: int) -> None:
    """Measures the noise of input `i`, and how much it has lately behaved like a countdown."""
    size = min(history.ticks, WINDOW)
    first = history.ticks - size
    series, unbroken, changes, scratch = (
        np.empty(size),
        np.empty(size),
        np.empty(size),
        np.empty(size),
    )
    bends, lowest, highest = 0, math.inf, -math.inf
    for n in range(size):
        series[n] = history.inputs[(first + n) % WINDOW, i]
        lowest, highest = min(lowest, series[n]), max(highest, series[n])
        starts = n == 0 or history.status[(first + n) % WINDOW] == Status.FIRST.value
        unbroken[n] = 0 if starts else unbroken[n - 1] + 1
        if unbroken[n] >= 2:
            scratch[bends] = abs(series[n] - 2 * series[n - 1] + series[n - 2])
            bends += 1
    survey.evidence[i] = 0.0
    if bends < _FEWEST_TICKS:
        return
    noise = survey.noise[i] = median(scratch, bends) / (0.6745 * math.sqrt(6))

    stride = 1 + int(min(3.0, noise / 0.06))  # noise hides a run from one tick to the next
    for n in range(size):
        changes[n] = series[n] - series[n - stride] if unbroken[n] >= stride else math.nan
        scratch[n] = series[n]
    best, level = _CONVINCING, math.nan
    for guess in (survey.level[i], lowest + 2 * noise, median(scratch, size), highest - 2 * noise):
        evidence, _ = _fit(series, changes, stride, noise, guess, scratch)
        if evidence > best:
            best, level = evidence, guess
    if level != level:
        return

    total, near = level, 1
    for n in range(size):
        if abs(series[n] - level) < 2 * noise:
            total, near = total + series[n], near + 1
    survey.level[i] = total / near
    _, change = _fit(series, changes, stride, noise, level, scratch)
    agrees = change * survey.rate[i] > 0
    survey.rate[i] += (change / stride - survey.rate[i]) * (0.1 if agrees else 1.0)
    survey.evidence[i] = best
    for action in range(actions):
        steps = against = 0
        for n in range(size):
            if scratch[n] == scratch[n] and history.did[(first + n) % WINDOW] == action:
                rewound = abs(changes[n]) > 2 * abs(change)
                steps += not rewound
                against += not rewound and changes[n] / change < 0.3
        if steps >= 2:
            survey.defiance[i, action] = against / steps


@kernel
def elect(survey: Record, inputs: int, actions: int) -> bool:
    """Makes the most convincing input the clock. Returns whether that is a new one."""
    winner, best = -1, 0.0
    for i in range(inputs):
        defiance, evidence = 0.0, survey.evidence[i]
        for action in range(actions):
            defiance += survey.defiance[i, action] / actions
        if survey.found and i == survey.clock:
            evidence = 2 * (evidence + _CONVINCING)
        if defiance < 0.4 and evidence > best:
            winner, best = i, evidence
    new = winner >= 0 and not (survey.found and winner == survey.clock)
    survey.found, survey.clock = winner >= 0, max(0, winner)
    return bool(new)
