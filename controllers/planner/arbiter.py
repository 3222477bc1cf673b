"""Arbitrates between planning, which is model-based, and the model-free fallback.

A wrong model can keep itself from being refuted: an agent that spins sees its bearing count down,
and nothing happen at any deadline, so every prediction comes true. Low regret therefore does not
keep planning in charge. It must also be seen to do something.
"""

import numpy as np

from controllers.planner import countdown
from controllers.planner.common import subroutine
from controllers.problem import Record

ARBITER = np.dtype(
    [
        ("suspended", np.int64),  # whether the fallback has this trial
        ("ticks", np.float64),
        ("surprises", np.float64),  # rewards that were not the action's usual one
        ("gains", np.float64),  # those that were better than the default action's, too
        ("start", np.float64),  # of this trial
        ("total", np.float64),  # its reward
        ("other_mean", np.float64),  # what the other earned a tick, in its last trial
        ("wins", np.float64),  # trials in a row for the one that acts
        ("passive", np.float64),  # 1 until a plan pays for an action, and again after a stall
        ("useful_tick", np.float64),  # when planning was last of use
        ("useful_event", np.float64),  # likewise, counted in events
    ]
)
_SURPRISE = 1e-3
_MOST_SURPRISES, _LONGEST_WAIT = 12, 600  # with no countdown in sight
_FIRST_TRIAL, _SHORTEST_TRIAL = 2048, 256  # ticks
_TRIAL_SHARE = 1 / 8  # of all ticks so far, so that ever smaller differences are judged fairly
_MOST_REGRET = 0.2
_FEWEST_EVENTS = 3  # the regret of fewer may be a fluke
_GAINS_PER_EVENT = 2  # the most that events can explain
_REMATCH = 6  # trials
_STALL_EVENTS, _STALL_TICKS = 30, 1500  # so many misses in a row are no luck


@subroutine
def may_plan(agent: Record) -> bool:
    """Whether planning acts. Until a countdown is found, it waits for one at the least cost."""
    arbiter = agent.arbiter
    waiting = arbiter.surprises < _MOST_SURPRISES and arbiter.ticks < _LONGEST_WAIT
    return bool((agent.countdown.found or waiting) and not arbiter.suspended)


@subroutine
def _note_use(agent: Record) -> None:
    arbiter = agent.arbiter
    arbiter.useful_tick, arbiter.useful_event = arbiter.ticks, agent.outcomes.total


@subroutine
def reset(agent: Record) -> None:
    """With a new countdown or default action, planning has yet to show that it is of use."""
    agent.arbiter.passive = 1.0


@subroutine
def note_planning(agent: Record) -> None:
    """Takes in a tick of planning. It was of use if it paid to act, and the countdown ran on."""
    events, usual = agent.events, agent.costs.usual
    paid = usual[events.recent[0]] < usual[events.default]
    if paid and agent.outcomes.count and countdown.ran_on(agent.countdown, agent.history):
        agent.arbiter.passive = 0.0
        _note_use(agent)


@subroutine
def _stalled(agent: Record) -> bool:
    """Whether planning has long been of no use."""
    arbiter = agent.arbiter
    if agent.outcomes.total - arbiter.useful_event >= _STALL_EVENTS:
        return True
    # Where there is harm to avoid and nothing to gain, it is right to sit out a lull.
    may_rest = not arbiter.passive and not arbiter.gains
    return bool(arbiter.ticks - arbiter.useful_tick >= _STALL_TICKS and not may_rest)


@subroutine
def _in_doubt(agent: Record) -> bool:
    """Whether events fall short of the best, or leave gains unexplained."""
    outcomes = agent.outcomes
    unexplained = agent.arbiter.gains - _GAINS_PER_EVENT * outcomes.total
    poor = outcomes.count < _FEWEST_EVENTS or outcomes.regret > _MOST_REGRET
    return bool(poor or unexplained > _MOST_SURPRISES)


@subroutine
def review(agent: Record, reward: float, did: int) -> None:
    """Takes in a reward. Planning that stalls or is in doubt takes turns with the fallback."""
    arbiter, usual = agent.arbiter, agent.costs.usual
    arbiter.ticks += 1
    arbiter.total += reward
    if abs(reward - usual[did]) > _SURPRISE:
        arbiter.surprises += 1
        if reward > usual[agent.events.default] + _SURPRISE:
            arbiter.gains += 1
            if not arbiter.passive:  # it knows how to act, and was right not to
                _note_use(agent)

    length, stalled = arbiter.ticks - arbiter.start, _stalled(agent)
    if length < max(_SHORTEST_TRIAL, arbiter.ticks * _TRIAL_SHARE):
        return
    first = not arbiter.start
    if first and arbiter.ticks < _FIRST_TRIAL and not stalled:
        return
    mean = arbiter.total / length
    arbiter.start, arbiter.total = arbiter.ticks, 0.0
    arbiter.wins += 1
    if arbiter.suspended:
        swap = mean < arbiter.other_mean
    elif stalled:
        swap, arbiter.passive = True, 1.0
    else:
        due = first or mean < arbiter.other_mean or arbiter.wins >= _REMATCH
        swap = due and _in_doubt(agent)
    if swap:
        arbiter.suspended, arbiter.other_mean, arbiter.wins = 1 - arbiter.suspended, mean, 0.0
