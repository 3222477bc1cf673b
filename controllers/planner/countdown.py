"""Finds a countdown: an input that runs one way at a steady rate, whatever the agent does."""

import math

import numpy as np

from controllers.jit import kernel
from controllers.planner.common import EXACT, MAX_ACTIONS, MAX_INPUTS, median
from controllers.problem import Floats, Record, Status

WINDOW = 128
HISTORY = np.dtype(
    [
        ("ticks", np.int64),
        ("inputs", np.float32, (WINDOW, MAX_INPUTS)),
        ("reward", np.float32, WINDOW),
        ("did", np.int8, WINDOW),
        ("status", np.int8, WINDOW),
    ]
)
SURVEY = np.dtype(
    [
        ("found", np.int64),
        ("clock", np.int64),  # the input that counts down
        ("noise", np.float64, MAX_INPUTS),  # a standard deviation
        ("middle", np.float64, MAX_INPUTS),  # the median
        ("level", np.float64, MAX_INPUTS),  # where an input rests between countdowns
        ("rate", np.float64, MAX_INPUTS),  # its change in a tick while it runs
        ("evidence", np.float64, MAX_INPUTS),
        ("defiance", np.float64, (MAX_INPUTS, MAX_ACTIONS)),  # 1 if an action stops it
    ]
)
NO_REST = 1e6
"""The level of an input that has not been seen to rest."""

_CONVINCING = 15.0  # twice a log-likelihood ratio
_OUTLIER = 9.0  # the most that one step can weigh, in the same unit
_FEWEST_TICKS = 16
_ROUND = 32  # ticks in which every input is examined once; fewer at first


@kernel
def remember(history: Record, seen: Floats, reward: float, did: int, status: int) -> None:
    row = history.ticks % WINDOW
    history.reward[row], history.did[row], history.status[row] = reward, did, status
    for i in range(len(seen)):
        history.inputs[row, i] = seen[i]
    history.ticks += 1


@kernel
def _noise(series: Floats, unbroken: Floats) -> float:
    """From the median second difference, which runs and jumps hardly move. NaN if too soon."""
    count, bends = 0, np.empty(len(series))
    for n in range(len(series)):
        if unbroken[n] >= 2:
            bends[count] = abs(series[n] - 2 * series[n - 1] + series[n - 2])
            count += 1
    return median(bends, count) / (0.6745 * math.sqrt(6)) if count >= _FEWEST_TICKS else math.nan


@kernel
def _fit(
    changes: Floats, stride: int, noise: float, away: Floats, runs: Floats
) -> tuple[float, float]:
    """How much better a steady run than a standstill explains the changes while `away` is over 1.

    Returns that evidence and the run's change. `runs` gets those changes, and NaN elsewhere.
    """
    count, ordered = 0, np.empty(len(changes))
    for n in range(len(changes)):
        runs[n] = math.nan
        if not math.isnan(changes[n]) and min(away[n], away[n - stride]) > 1:
            ordered[count] = runs[n] = changes[n]
            count += 1
    usual = median(ordered, count)
    variance = 2 * noise**2 + (0.15 * usual) ** 2 + EXACT**2
    evidence, total, steady, stray = 0.0, usual, 1, 0
    for change in runs:
        if not math.isnan(change):
            misfit = min(_OUTLIER, (change - usual) ** 2 / variance)
            evidence += min(_OUTLIER, change**2 / variance) - misfit
            if misfit < _OUTLIER:
                total, steady = total + change, steady + 1
            elif change * usual >= -1.2 * usual**2:  # and so is no rewinding either
                stray += 1
    return evidence if 4 * stray < steady and 2 * steady > count else 0.0, total / steady


@kernel
def _blame(
    defiance: Floats, history: Record, runs: Floats, usual: float, noise: float, actions: int
) -> None:
    """Notes whether each action stalls or reverses the run, where noise leaves no doubt of it."""
    first = history.ticks - len(runs)
    for action in range(actions):
        steps, progress = 0, 0.0  # beyond a third of the usual
        for n in range(len(runs)):
            rewound = not abs(runs[n]) <= 2 * abs(usual) + 4 * noise
            if history.did[(first + n) % WINDOW] == action and not rewound:
                steps += 1
                progress += (runs[n] - usual / 3) * math.copysign(1.0, usual)
        if steps >= 2 and progress**2 > _OUTLIER * 2 * noise**2 * steps:
            defiance[action] = progress < 0


@kernel
def _unrest(survey: Record, seen: Floats, inputs: int) -> float:
    """Over 1 if any input is clearly away from its median."""
    most = 0.0
    for i in range(inputs):
        most = max(most, abs(seen[i] - survey.middle[i]) / (5 * survey.noise[i] + EXACT))
    return most


@kernel
def _examine(
    survey: Record, history: Record, i: int, inputs: int, actions: int, default: int
) -> None:
    """Measures the noise of input `i`, and how much it has lately behaved like a countdown."""
    size = min(history.ticks, WINDOW)
    first = history.ticks - size
    series, unbroken = np.empty(size), np.empty(size)
    changes, scratch = np.empty(size), np.empty(size)
    lowest, highest = math.inf, -math.inf
    for n in range(size):
        series[n] = history.inputs[(first + n) % WINDOW, i]
        lowest, highest = min(lowest, series[n]), max(highest, series[n])
        starts = n == 0 or history.status[(first + n) % WINDOW] == Status.FIRST.value
        unbroken[n] = 0 if starts else unbroken[n - 1] + 1
    survey.evidence[i], noise = 0.0, _noise(series, unbroken)
    if math.isnan(noise):
        return
    survey.noise[i] = noise

    # Noise hides a run from one tick to the next, but not over several.
    stride = 1 + (noise > 0.06) + (noise > 0.12) + (noise > 0.18)
    # A plan may itself move an input steadily, so a rival must run while the agent does nothing.
    rival, idle = survey.found and i != survey.clock, 0
    for n in range(size):
        idle = idle + 1 if history.did[(first + n) % WINDOW] == default else 0
        counts = unbroken[n] >= stride and (idle > stride or not rival)
        changes[n] = series[n] - series[n - stride] if counts else math.nan
        scratch[n] = series[n]
    middle = survey.middle[i] = median(scratch, size)
    # It may rest where it was thought to, at either extreme or at its median. At the last, the
    # other inputs may show better than itself when it is running.
    guesses = (survey.level[i], lowest + 2 * noise, highest - 2 * noise, middle, middle)
    best, level, change, away, runs = _CONVINCING, 0.0, 0.0, np.empty(size), np.empty(size)
    for guess in range(len(guesses)):
        for n in range(size):
            away[n] = abs(series[n] - guesses[guess]) / (3 * noise + EXACT)
            if guess == len(guesses) - 1:
                away[n] = _unrest(survey, history.inputs[(first + n) % WINDOW], inputs)
        evidence, usual = _fit(changes, stride, noise, away, scratch)
        if evidence > best:
            best, level, change, runs, scratch = evidence, guesses[guess], usual, scratch, runs
    agrees = change * survey.rate[i] > 0
    if not change or (survey.found and i == survey.clock and not agrees):
        return

    survey.evidence[i] = best
    survey.rate[i] += (change / stride - survey.rate[i]) * (0.2 if agrees else 1.0)
    total, near = level, 1
    for value in series:
        if abs(value - level) < 2 * noise:
            total, near = total + value, near + 1
    survey.level[i] = total / near
    _blame(survey.defiance[i], history, runs, change, noise, actions)


@kernel
def look(
    survey: Record, history: Record, inputs: int, actions: int, default: int, loyalty: float
) -> bool:
    """Examines an input. After the last, elects the clock, and returns whether it is a new one.

    The evidence for the present clock counts `loyalty` times.
    """
    turn = history.ticks % (max(inputs, 8) if history.ticks < 2 * WINDOW else _ROUND)
    if turn < inputs:
        _examine(survey, history, turn, inputs, actions, default)
    if turn != inputs - 1:
        return False
    winner, best = -1, 0.0
    for i in range(inputs):
        defiance, evidence = 0.0, survey.evidence[i]
        for action in range(actions):
            defiance += survey.defiance[i, action] / actions
        if survey.found and i == survey.clock:
            evidence = loyalty * (evidence + _CONVINCING)
        if defiance < 0.4 and evidence > best:
            winner, best = i, evidence
    new = winner >= 0 and not (survey.found and winner == survey.clock)
    survey.found, survey.clock = winner >= 0, max(0, winner)
    return bool(new)
