"""Plays simple plans through the model: hold one action for a while, then the default."""

import math

import numpy as np

from controllers.planner import motion as motions
from controllers.planner.common import subroutine
from controllers.planner.events import PENDING, SLOTS, ticks_left
from controllers.planner.outcomes import upper_bound
from controllers.problem import Floats, Record

_HORIZON = 64  # ticks
_ENOUGH_SAMPLES = 5  # ticks of an action before its effect counts as known


@subroutine
def _rollout(
    agent: Record, inputs: int, optimism: float, horizon: int, action: int, hold: int
) -> float:
    """The sum of the upper bounds on what the pending events pay under one plan."""
    events, countdown, motion, outcomes = (
        agent.events,
        agent.countdown,
        agent.motion,
        agent.outcomes,
    )
    recent = np.empty(motions.LAGS, np.int64)
    for lag in range(motions.LAGS):
        recent[lag] = events.recent[lag]
    moved, change, point, total = np.zeros(inputs), np.empty(inputs), np.empty(inputs), 0.0
    for tick in range(horizon):
        motions.push(recent, action if tick < hold else events.default)
        motions.predict(motion, recent, events.default, change)
        for slot in range(SLOTS):
            if events.phase[slot] == PENDING:
                share = min(ticks_left(events, countdown, slot), horizon) - tick
                if 0 < share <= 1:
                    for i in range(inputs):
                        point[i] = events.inputs[slot, i] + moved[i] + share * change[i]
                    point[countdown.clock] = 0.0
                    total += upper_bound(outcomes, point, optimism)
        for i in range(inputs):
            moved[i] += change[i]
    return total


@subroutine
def plan(agent: Record, inputs: int, optimism: float, q_values: Floats) -> int:
    """Fills in the value of the best plan that starts with each action, and returns the best."""
    events, countdown, motion, costs = agent.events, agent.countdown, agent.motion, agent.costs
    default, pending, horizon = events.default, 0, 0
    for slot in range(SLOTS):
        left = ticks_left(events, countdown, slot)
        if countdown.found and events.phase[slot] == PENDING and left > 0:
            pending, horizon = pending + 1, max(horizon, math.ceil(min(left, _HORIZON)))
    for action in range(len(q_values)):
        q_values[action] = costs.usual[action] - costs.usual[default]
    if not pending:
        return int(default)

    choice, ceiling = default, pending * agent.outcomes.best
    q_values[default] = _rollout(agent, inputs, optimism, horizon, default, horizon)
    for action in range(len(q_values)):
        if action == default:
            continue
        cost, best, hold = q_values[action], -math.inf, 1
        if optimism and motion.samples[action] < _ENOUGH_SAMPLES:  # it may be just what is needed
            best = ceiling + cost * (_ENOUGH_SAMPLES - motion.samples[action])
        # Once the cost alone outweighs all that could be gained, holding longer is pointless.
        while hold <= horizon and ceiling + hold * cost > best:
            best = max(best, hold * cost + _rollout(agent, inputs, optimism, horizon, action, hold))
            hold += 1 + hold // 4
        q_values[action] = best
        if best > q_values[choice]:
            choice = action
    return int(choice)
