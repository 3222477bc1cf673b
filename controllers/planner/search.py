"""Plays simple plans through the model: hold one action for a while, then the default."""

import math

import numpy as np

from controllers.jit import kernel
from controllers.planner import motion as motions
from controllers.planner.events import PENDING, SLOTS, ticks_left
from controllers.planner.outcomes import hope
from controllers.problem import Floats, Record

_HORIZON = 64  # ticks
_PRACTICE = 5  # ticks of an action before its effect counts as known


@kernel
def _outcome(
    events: Record,
    survey: Record,
    motion: Record,
    outcomes: Record,
    inputs: int,
    optimism: float,
    horizon: int,
    action: int,
    hold: int,
) -> float:
    """What is hoped of all pending events under one plan."""
    recent = np.empty(motions.LAGS, np.int64)
    for lag in range(motions.LAGS):
        recent[lag] = events.recent[lag]
    moved, change, point, total = np.zeros(inputs), np.empty(inputs), np.empty(inputs), 0.0
    for tick in range(horizon):
        motions.push(recent, action if tick < hold else events.default)
        motions.predict(motion, recent, events.default, change)
        for slot in range(SLOTS):
            if events.phase[slot] == PENDING:
                share = min(ticks_left(events, survey, slot), horizon) - tick
                if 0 < share <= 1:
                    for i in range(inputs):
                        point[i] = events.inputs[slot, i] + moved[i] + share * change[i]
                    point[survey.clock] = 0.0
                    total += hope(outcomes, point, optimism)
        for i in range(inputs):
            moved[i] += change[i]
    return total


@kernel
def plan(
    events: Record,
    survey: Record,
    motion: Record,
    outcomes: Record,
    costs: Record,
    inputs: int,
    optimism: float,
    worth: Floats,
) -> int:
    """Fills in the worth of the best plan that starts with each action, and returns the best."""
    default, pending, horizon = events.default, 0, 0
    for slot in range(SLOTS):
        left = ticks_left(events, survey, slot)
        if survey.found and events.phase[slot] == PENDING and left > 0:
            pending, horizon = pending + 1, max(horizon, math.ceil(min(left, _HORIZON)))
    for action in range(len(worth)):
        worth[action] = costs.usual[action] - costs.usual[default]
    if not pending:
        return int(default)

    model, choice = (events, survey, motion, outcomes, inputs, optimism, horizon), default
    worth[default] = _outcome(*model, default, horizon)
    for action in range(len(worth)):
        if action == default:
            continue
        cost, best, hold = worth[action], -math.inf, 1
        if optimism and motion.practice[action] < _PRACTICE:  # it may be just what is needed
            best = pending * outcomes.best + cost * (_PRACTICE - motion.practice[action])
        # Once the cost alone outweighs all that could be gained, holding longer is pointless.
        while hold <= horizon and pending * outcomes.best + hold * cost > best:
            best = max(best, hold * cost + _outcome(*model, action, hold))
            hold += 1 + hold // 4
        worth[action] = best
        if best > worth[choice]:
            choice = action
    return int(choice)
