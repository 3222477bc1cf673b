"""Finds a countdown: an input that runs one way at a steady rate, whatever the agent does."""

import math

import numpy as np

from controllers.planner.common import EXACT, MAX_ACTIONS, MAX_INPUTS, inlined, median, subroutine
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
COUNTDOWN = np.dtype(
    [
        ("found", np.int64),
        ("clock", np.int64),  # the input that counts down
        ("noise", np.float64, MAX_INPUTS),  # a standard deviation
        ("median", np.float64, MAX_INPUTS),
        ("level", np.float64, MAX_INPUTS),  # where an input rests between countdowns
        ("rate", np.float64, MAX_INPUTS),  # its change in a tick while it runs
        ("evidence", np.float64, MAX_INPUTS),  # twice a log-likelihood ratio
        ("controllable", np.float64, (MAX_INPUTS, MAX_ACTIONS)),  # 1 if an action stops it
    ]
)
NO_REST = 1e6
"""The level of an input that has not been seen to rest."""

_LEAST_EVIDENCE = 15.0
_OUTLIER = 9.0  # the most evidence that one step can give
_FEWEST_TICKS = 16
_FIRST_ROUND, _ROUND = 8, 32  # ticks in which every input is examined once
_MEDIAN_BEND = 0.6745 * math.sqrt(6)  # the median absolute second difference of unit noise
_STRIDE_NOISES = (0.06, 0.12, 0.18)  # above each, changes are measured over one more tick
_RATE_SPREAD = 0.15  # the standard deviation of a steady run's changes, as a share of them
_RATE_SMOOTHING = 0.2
_REWIND = 1.2  # a step back of this many usual ones starts a new run
_STEADY_PER_STRAY = 4  # a run has more steady steps than this for each that is not
_REST_SIGMAS, _RUN_SIGMAS, _OTHERS_SIGMAS = 2, 3, 5  # at rest; running; another input is active
_MOST_CONTROLLABLE = 0.4  # the share of actions that may stop a countdown


@subroutine
def remember(history: Record, seen: Floats, reward: float, did: int, status: int) -> None:
    """Adds a tick to the history, in place of the oldest."""
    row = history.ticks % WINDOW
    history.reward[row], history.did[row], history.status[row] = reward, did, status
    for i in range(len(seen)):
        history.inputs[row, i] = seen[i]
    history.ticks += 1


@subroutine
def _row(history: Record, n: int) -> int:
    """Where the nth oldest tick of the history is."""
    return int((max(0, history.ticks - WINDOW) + n) % WINDOW)


@subroutine
def _read(history: Record, i: int) -> tuple[Floats, Floats]:
    """Input `i`, the oldest first; and for each tick, how many lie before it with no break."""
    size = min(history.ticks, WINDOW)
    series, unbroken = np.empty(size), np.empty(size)
    for n in range(size):
        series[n] = history.inputs[_row(history, n), i]
        starts = n == 0 or history.status[_row(history, n)] == Status.FIRST.value
        unbroken[n] = 0 if starts else unbroken[n - 1] + 1
    return series, unbroken


@subroutine
def _noise(series: Floats, unbroken: Floats) -> float:
    """From the median second difference, which runs and jumps hardly move. NaN if too soon."""
    count, bends = 0, np.empty(len(series))
    for n in range(len(series)):
        if unbroken[n] >= 2:
            bends[count] = abs(series[n] - 2 * series[n - 1] + series[n - 2])
            count += 1
    return median(bends, count) / _MEDIAN_BEND if count >= _FEWEST_TICKS else math.nan


@subroutine
def _stride(noise: float) -> int:
    """The ticks to measure a change over. Noise hides a run in one tick, but not in several."""
    stride = 1
    for threshold in _STRIDE_NOISES:
        stride += noise > threshold
    return stride


@subroutine
def _changes(history: Record, series: Floats, unbroken: Floats, stride: int, during: int) -> Floats:
    """The change over each stride. NaN at a break, or outside action `during` if that is one."""
    changes, held = np.empty(len(series)), 0
    for n in range(len(series)):
        held = held + 1 if history.did[_row(history, n)] == during else 0
        counts = unbroken[n] >= stride and (held > stride or during < 0)
        changes[n] = series[n] - series[n - stride] if counts else math.nan
    return changes


@subroutine
def _spread(series: Floats) -> tuple[float, float, float]:
    """The least value, the median and the greatest."""
    lowest, highest, ordered = math.inf, -math.inf, np.empty(len(series))
    for n in range(len(series)):
        ordered[n] = series[n]
        lowest, highest = min(lowest, series[n]), max(highest, series[n])
    return lowest, median(ordered, len(series)), highest


@subroutine
def _deviation(countdown: Record, history: Record, n: int, inputs: int) -> float:
    """Over 1 if any input is clearly away from its median in the nth oldest tick."""
    most, row = 0.0, _row(history, n)
    for i in range(inputs):
        gap = abs(history.inputs[row, i] - countdown.median[i])
        most = max(most, gap / (_OTHERS_SIGMAS * countdown.noise[i] + EXACT))
    return most


@subroutine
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
    variance = 2 * noise**2 + (_RATE_SPREAD * usual) ** 2 + EXACT**2
    evidence, total, steady, stray = 0.0, usual, 1, 0
    for change in runs:
        if not math.isnan(change):
            misfit = min(_OUTLIER, (change - usual) ** 2 / variance)
            evidence += min(_OUTLIER, change**2 / variance) - misfit
            if misfit < _OUTLIER:
                total, steady = total + change, steady + 1
            elif change * usual >= -_REWIND * usual**2:
                stray += 1
    is_run = _STEADY_PER_STRAY * stray < steady and 2 * steady > count
    return evidence if is_run else 0.0, total / steady


@subroutine
def _best_fit(
    agent: Record, i: int, inputs: int, series: Floats, changes: Floats
) -> tuple[float, float, float, Floats]:
    """Fits a run about each level that input `i` may rest at, and keeps the best.

    Returns its evidence, level, change (0 if none convinces) and `runs`, as `_fit` gives them.
    """
    countdown, size = agent.countdown, len(series)
    noise, stride = countdown.noise[i], _stride(countdown.noise[i])
    lowest, middle, highest = _spread(series)
    countdown.median[i], margin = middle, _REST_SIGMAS * noise
    # It may rest where it was thought to, at either extreme or at its median. At the last, the
    # other inputs may show better than itself when it is running.
    levels = (countdown.level[i], lowest + margin, highest - margin, middle, middle)
    best, level, change = _LEAST_EVIDENCE, 0.0, 0.0
    away, runs, scratch = np.empty(size), np.empty(size), np.empty(size)
    for guess in range(len(levels)):
        for n in range(size):
            if guess < len(levels) - 1:
                away[n] = abs(series[n] - levels[guess]) / (_RUN_SIGMAS * noise + EXACT)
            else:
                away[n] = _deviation(countdown, agent.history, n, inputs)
        evidence, usual = _fit(changes, stride, noise, away, scratch)
        if evidence > best:
            best, level, change, runs, scratch = evidence, levels[guess], usual, scratch, runs
    return best, level, change, runs


@subroutine
def _mean_near(series: Floats, level: float, radius: float) -> float:
    total, near = level, 1
    for value in series:
        if abs(value - level) < radius:
            total, near = total + value, near + 1
    return total / near


@subroutine
def _test_control(agent: Record, i: int, runs: Floats, usual: float, actions: int) -> None:
    """Notes whether each action stalls or reverses the run, where noise leaves no doubt of it."""
    history, noise = agent.history, agent.countdown.noise[i]
    for action in range(actions):
        steps, progress = 0, 0.0  # beyond a third of the usual
        for n in range(len(runs)):
            rewound = not abs(runs[n]) <= 2 * abs(usual) + 4 * noise
            if history.did[_row(history, n)] == action and not rewound:
                steps += 1
                progress += (runs[n] - usual / 3) * math.copysign(1.0, usual)
        if steps >= 2 and progress**2 > _OUTLIER * 2 * noise**2 * steps:
            agent.countdown.controllable[i, action] = progress < 0


@subroutine
def _examine(agent: Record, i: int, inputs: int, actions: int) -> None:
    """Measures the noise of input `i`, and how much it has lately behaved like a countdown."""
    countdown = agent.countdown
    series, unbroken = _read(agent.history, i)
    countdown.evidence[i], noise = 0.0, _noise(series, unbroken)
    if math.isnan(noise):
        return
    countdown.noise[i], stride = noise, _stride(noise)

    # A plan may itself move an input steadily, so a rival must run while the agent does nothing.
    during = agent.events.default if countdown.found and i != countdown.clock else -1
    changes = _changes(agent.history, series, unbroken, stride, during)
    evidence, level, change, runs = _best_fit(agent, i, inputs, series, changes)
    agrees = change * countdown.rate[i] > 0
    if not change or (countdown.found and i == countdown.clock and not agrees):
        return

    countdown.evidence[i] = evidence
    smoothing = _RATE_SMOOTHING if agrees else 1.0
    countdown.rate[i] += (change / stride - countdown.rate[i]) * smoothing
    countdown.level[i] = _mean_near(series, level, _REST_SIGMAS * noise)
    _test_control(agent, i, runs, change, actions)


@subroutine
def _select(countdown: Record, inputs: int, actions: int, hysteresis: float) -> bool:
    """Makes the input with the most evidence the clock, and returns whether it is a new one."""
    winner, best = -1, 0.0
    for i in range(inputs):
        controllable, evidence = 0.0, countdown.evidence[i]
        for action in range(actions):
            controllable += countdown.controllable[i, action] / actions
        if countdown.found and i == countdown.clock:
            evidence = hysteresis * (evidence + _LEAST_EVIDENCE)
        if controllable < _MOST_CONTROLLABLE and evidence > best:
            winner, best = i, evidence
    new = winner >= 0 and not (countdown.found and winner == countdown.clock)
    countdown.found, countdown.clock = winner >= 0, max(0, winner)
    return bool(new)


@subroutine
def ran_on(countdown: Record, history: Record) -> bool:
    """Whether the clock kept its rate in the newest tick."""
    clock, newest = countdown.clock, history.ticks - 1
    change = history.inputs[newest % WINDOW, clock] - history.inputs[(newest - 1) % WINDOW, clock]
    slack = _RATE_SPREAD * abs(countdown.rate[clock]) + countdown.noise[clock]
    return bool(abs(change - countdown.rate[clock]) < slack)


@inlined
def detect(agent: Record, inputs: int, actions: int) -> bool:
    """Examines one input a tick, and selects the clock after the last. True if it is a new one."""
    ticks = agent.history.ticks
    turn = ticks % (max(inputs, _FIRST_ROUND) if ticks < 2 * WINDOW else _ROUND)
    if turn < inputs:
        _examine(agent, turn, inputs, actions)
    hysteresis = 1 + agent.outcomes.count / 4  # a new clock would cost all that is learned
    return turn == inputs - 1 and _select(agent.countdown, inputs, actions, hysteresis)
