"""How the latest actions move the inputs during an event, by recursive least squares."""

import numpy as np

from controllers.planner.common import MAX_ACTIONS, MAX_INPUTS, subroutine
from controllers.problem import Floats, Integers, Record

LAGS = 4
# The features: a constant; then for each action, whether it was done so many ticks ago, and
# whether it was also done the tick before that, since a body gathers speed.
_PER_ACTION = 2 * LAGS - 1
_FEATURES = 1 + MAX_ACTIONS * _PER_ACTION
MOTION = np.dtype(
    [
        ("weights", np.float32, (_FEATURES, MAX_INPUTS)),
        ("covariance", np.float32, (_FEATURES, _FEATURES)),
        ("samples", np.float64, MAX_ACTIONS),  # ticks for which each action has been watched
    ]
)
_FORGETTING = 1e-4  # towards the prior, so that changed physics can be learned


@subroutine
def _prior(feature: int) -> float:
    """A weight's variance before any data, in units of the noise's. Old actions matter less."""
    if feature == 0:
        return 100.0
    slot = (feature - 1) % _PER_ACTION
    return (1.25 if slot % 2 else 5.0) / (1 << slot // 2)


@subroutine
def reset(motion: Record) -> None:
    """Returns the model to its prior."""
    for row in range(_FEATURES):
        for i in range(MAX_INPUTS):
            motion.weights[row, i] = 0.0
        for column in range(_FEATURES):
            motion.covariance[row, column] = _prior(row) if row == column else 0.0
    for action in range(MAX_ACTIONS):
        motion.samples[action] = 0.0


@subroutine
def _feature(recent: Integers, slot: int, default: int) -> int:
    """The feature that is on in this slot, or 0. `recent` holds actions, the newest first."""
    action = recent[slot // 2]
    if action == default or (slot % 2 and action != recent[slot // 2 + 1]):
        return 0
    return int(1 + action * _PER_ACTION + slot)


@subroutine
def predict(motion: Record, recent: Integers, default: int, change: Floats) -> None:
    """Fills in the change of each input over the tick in which `recent[0]` is done."""
    for i in range(len(change)):
        change[i] = motion.weights[0, i]
    for slot in range(_PER_ACTION):
        feature = _feature(recent, slot, default)
        if feature:
            for i in range(len(change)):
                change[i] += motion.weights[feature, i]


@subroutine
def learn(motion: Record, recent: Integers, default: int, errors: Floats, actions: int) -> None:
    """One step of recursive least squares. `errors` is the real change less the predicted."""
    size, covariance = 1 + actions * _PER_ACTION, motion.covariance
    gain = np.empty(size)
    for row in range(size):
        gain[row] = covariance[0, row]
    for slot in range(_PER_ACTION):
        feature = _feature(recent, slot, default)
        if feature:
            for row in range(size):
                gain[row] += covariance[feature, row]
    variance = 1.0 + gain[0]
    for slot in range(_PER_ACTION):
        feature = _feature(recent, slot, default)
        if feature:
            variance += gain[feature]
    for row in range(size):
        for i in range(len(errors)):
            motion.weights[row, i] += gain[row] / variance * errors[i]
        for column in range(size):
            kept = covariance[row, column] - gain[row] * gain[column] / variance
            covariance[row, column] = kept * (1 - _FORGETTING)
        covariance[row, row] += _FORGETTING * _prior(row)
    motion.samples[recent[0]] += 1


@subroutine
def push(recent: Integers, action: int) -> None:
    """Makes `action` the newest of the recent actions."""
    for lag in range(LAGS - 1, 0, -1):
        recent[lag] = recent[lag - 1]
    recent[0] = action


def steady_effects(motion: Record) -> Floats:
    """For each action, how far holding it moves each input in a tick."""
    effects: Floats = motion["weights"][1:].reshape(MAX_ACTIONS, _PER_ACTION, -1).sum(1, float)
    return effects
