"""Plays simple plans through the model: wait, hold one action, then do nothing."""

import math

import numpy as np

from controllers.jit import kernel
from controllers.planner import motion as motions
from controllers.planner.events import PENDING, SLOTS, ticks_left
from controllers.planner.layout import Record
from controllers.planner.outcomes import CAPACITY, hope
from controllers.problem import Floats

_HORIZON = 64


@kernel
def _cheapest(costs: Record, motion: Record, actions: int) -> int:
    """The action that costs least."""
    best = 0
    for action in range(actions):
        if costs.usual[action] > costs.usual[best]:
            best = action
    return best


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
    wait: int,
    hold: int,
) -> float:
    """What is hoped of all pending events under one plan."""
    recent = np.empty(motions.LAGS, np.int64)
    for lag in range(motions.LAGS):
        recent[lag] = events.recent[lag]
    moved, change, point = np.zeros(inputs), np.empty(inputs), np.empty(inputs)
    scratch, total = np.empty(CAPACITY), 0.0
    for tick in range(horizon):
        motions.push(recent, action if wait <= tick < wait + hold else events.default)
        motions.predict(motion, recent, events.default, change)
        for slot in range(SLOTS):
            if events.phase[slot] == PENDING:
                share = min(ticks_left(events, survey, slot), horizon) - tick
                if 0 < share <= 1:
                    for i in range(inputs):
                        point[i] = events.inputs[slot, i] + moved[i] + share * change[i]
                    point[survey.clock] = 0.0
                    total += hope(outcomes, point, optimism, scratch)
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
    exploring: bool,
    worth: Floats,
) -> int:
    """Fills in the worth of the best plan that starts with each action, and returns the best."""
    default, pending, soonest, latest = events.default, 0, float(_HORIZON), 0.0
    for slot in range(SLOTS):
        if survey.found and events.phase[slot] == PENDING:
            left = max(0.0, min(float(_HORIZON), ticks_left(events, survey, slot)))
            pending, soonest, latest = pending + 1, min(soonest, left), max(latest, left)
    for action in range(len(worth)):
        worth[action] = costs.usual[action] - costs.usual[default]
    if not pending:
        return int(default)

    horizon, optimism = math.ceil(latest), outcomes.K[7] * exploring
    model = (events, survey, motion, outcomes, inputs, optimism, horizon)
    worth[default] = _outcome(*model, default, horizon, horizon)
    choice = default
    for action in range(len(worth)):
        if action == default:
            continue
        cost, worth[action], hold = worth[action], -math.inf, 1
        if exploring and motion.practice[action] < outcomes.K[8]:
            # An action that has hardly been tried may be just what is needed.
            worth[action] = (
                pending * outcomes.best + cost * (outcomes.K[8] - motion.practice[action]) + 1e-5
            )
        while hold <= max(1, horizon):
            worth[action] = max(
                worth[action], hold * cost + _outcome(*model, action, hold * 0, hold)
            )
            wait = math.ceil(soonest) - hold
            if outcomes.K[11] and wait > 0:
                later = (
                    hold * cost
                    + _outcome(*model, action, wait, hold)
                    - outcomes.K[11] * outcomes.stakes
                )
                worth[default] = max(worth[default], later)
            hold += 1 + hold // 4
    for action in range(len(worth)):
        if worth[action] > worth[choice]:
            choice = action
    return int(choice)
