"""Follows each countdown to its deadline, even out of sight, and credits it with the reward."""

import math

import numpy as np

from controllers.planner import motion as motions
from controllers.planner import outcomes as payoffs
from controllers.planner.common import EXACT, MAX_INPUTS, subroutine
from controllers.problem import Floats, Record, Status

SLOTS = 8
FREE, PENDING, DECIDED = range(3)
EVENTS = np.dtype(
    [
        ("phase", np.int64, SLOTS),
        ("inputs", np.float64, (SLOTS, MAX_INPUTS)),  # as they would read now, without noise
        ("final", np.float64, (SLOTS, MAX_INPUTS)),  # as they read at the deadline
        ("sightings", np.float64, SLOTS),
        ("paid", np.float64, SLOTS),
        ("shown", np.int64),  # the slot that the last observation showed, or _NOTHING
        ("last", np.float64, MAX_INPUTS),  # that observation
        ("recent", np.int64, motions.LAGS),  # actions, the newest first
        ("default", np.int64),  # the action for when there is nothing to do
        # Running means, each with the weight of what it rests on.
        ("error", np.float64, MAX_INPUTS),  # the variance of a tick's prediction
        ("error_weight", np.float64),
        ("rest", np.float64, MAX_INPUTS),  # the inputs between events
        ("rest_weight", np.float64),
        ("end", np.float64),  # the clock's reading at a deadline
        ("end_weight", np.float64),
        ("delay", np.float64),  # ticks from a deadline to its reward
        ("delay_weight", np.float64),
    ]
)
_NOTHING, _NEW = SLOTS, -1
_MEMORY = 100.0  # the most weight that a running mean gathers
_LONGEST_DELAY = 12.0  # ticks after a deadline in which its reward may still come
_SIGMAS = 4.5  # how far from rest an input must be to stand out of its noise
_GATE_SIGMAS, _GATE_TICKS = 1.3 * _SIGMAS, 0.9  # how far a sighting may be from its prediction


@subroutine
def reset(events: Record, rate: float) -> None:
    """Forgets all. Until one is seen to end, a countdown is taken to run to its input's bound."""
    events.end, events.delay, events.shown = math.copysign(1.0, rate), 0.0, _NOTHING
    events.error_weight = events.rest_weight = events.end_weight = events.delay_weight = 0.0
    for slot in range(SLOTS):
        events.phase[slot] = FREE
    for i in range(MAX_INPUTS):
        events.error[i] = 0.0


@subroutine
def ticks_left(events: Record, countdown: Record, slot: int) -> float:
    """The ticks until an event's deadline; negative once it has passed."""
    return float(
        (events.end - events.inputs[slot, countdown.clock]) / countdown.rate[countdown.clock]
    )


@subroutine
def _corroborated(events: Record, countdown: Record, seen: Floats) -> bool:
    """Whether another input confirms a countdown that is too short to stand out of the noise."""
    clock = countdown.clock
    rate = countdown.rate[clock]
    if (countdown.level[clock] - seen[clock]) * rate <= countdown.noise[clock] * abs(rate) + EXACT:
        return False
    for i in range(len(seen)):
        if abs(seen[i] - events.rest[i]) > _SIGMAS * countdown.noise[i] + EXACT:
            return True
    return False


@subroutine
def _associate(events: Record, countdown: Record, seen: Floats) -> int:
    """The slot of the event that `seen` shows, or _NOTHING, or _NEW."""
    clock = countdown.clock
    noise = countdown.noise[clock]
    match, nearest = _NEW, _GATE_SIGMAS * noise + _GATE_TICKS * abs(countdown.rate[clock])
    for slot in range(SLOTS):
        gap = abs(seen[clock] - events.inputs[slot, clock]) - noise * (slot == events.shown)
        if events.phase[slot] != FREE and gap < nearest:
            match, nearest = slot, gap
    if abs(seen[clock] - countdown.level[clock]) > _SIGMAS * noise + EXACT:
        return match
    if not events.rest_weight:
        return _NOTHING
    if match != events.shown:
        return match if _corroborated(events, countdown, seen) else _NOTHING
    # The clock alone cannot tell, so every input votes, the most predictable loudest.
    vote = 0.0
    for i in range(len(seen)):
        lead = (seen[i] - events.rest[i]) ** 2 - (seen[i] - events.inputs[match, i]) ** 2
        vote += lead / (max(events.error[i], countdown.noise[i] ** 2) + EXACT)
    return match if vote > 0 else _NOTHING


@subroutine
def _calibrate(events: Record, countdown: Record, seen: Floats, shown: int, ended: bool) -> None:
    """Learns what rest looks like, how well events are predicted, and where they end."""
    before, clock = events.shown, countdown.clock
    if shown == _NOTHING:
        events.rest_weight = min(_MEMORY, events.rest_weight + 1)
        for i in range(len(seen)):
            events.rest[i] += (seen[i] - events.rest[i]) / events.rest_weight
    elif shown == before:
        events.error_weight = min(_MEMORY, events.error_weight + 1)
        for i in range(len(seen)):
            error = (seen[i] - events.inputs[shown, i]) ** 2
            events.error[i] += (error - events.error[i]) / events.error_weight
    if before != _NOTHING and (shown == _NOTHING or ended):
        end = events.inputs[before, clock] - countdown.rate[clock] / 2  # some time in this tick
        events.end_weight = min(_MEMORY, events.end_weight + 1)
        events.end += (end - events.end) / events.end_weight


@subroutine
def _correct(events: Record, countdown: Record, slot: int, seen: Floats) -> None:
    """A Kalman filter for each input: the noisier it is, the more its sightings are averaged."""
    events.sightings[slot] += 1
    for i in range(len(seen)):
        gain = 1 - countdown.noise[i] ** 2 / (events.error[i] + EXACT**2)
        gain = max(gain, 1 / events.sightings[slot])
        events.inputs[slot, i] += gain * (seen[i] - events.inputs[slot, i])


@subroutine
def _credit(events: Record, countdown: Record, surprise: float, learning: bool) -> None:
    """Gives an unusual reward to the event whose reward is most nearly due."""
    owner, nearest = _NOTHING, _LONGEST_DELAY
    for slot in range(SLOTS):
        early = ticks_left(events, countdown, slot) + events.delay
        gap = max(2 * early, -early)
        if events.phase[slot] != FREE and gap < nearest:
            owner, nearest = slot, gap
    if owner == _NOTHING:
        return
    events.paid[owner] += surprise
    weight = min(1.0, surprise**2)
    if learning and weight:
        events.delay_weight = min(_MEMORY, events.delay_weight + weight)
        late = -ticks_left(events, countdown, owner)
        events.delay += (late - events.delay) * weight / events.delay_weight


@subroutine
def _decide(events: Record, countdown: Record, change: Floats, ended: bool) -> None:
    """Notes the inputs of the events whose deadline fell in this tick."""
    for slot in range(SLOTS):
        left = ticks_left(events, countdown, slot)
        if events.phase[slot] == PENDING and (left <= 0 or (ended and slot == events.shown)):
            events.phase[slot], back = DECIDED, max(-1.0, min(0.0, left))
            for i in range(len(change)):
                events.final[slot, i] = events.inputs[slot, i] + back * change[i]
            events.final[slot, countdown.clock] = 0.0


@subroutine
def _vacancy(events: Record, countdown: Record) -> int:
    """A free slot, or else that of the oldest event."""
    oldest = 0
    for slot in range(SLOTS):
        if events.phase[slot] == FREE:
            return slot
        if ticks_left(events, countdown, slot) < ticks_left(events, countdown, oldest):
            oldest = slot
    return oldest


@subroutine
def track(
    agent: Record,
    seen: Floats,
    surprise: float,
    did: int,
    status: int,
    actions: int,
    learning: bool,
) -> None:
    """Takes in a tick. `surprise` is the reward less what is usual for the action."""
    events, countdown, motion = agent.events, agent.countdown, agent.motion
    inputs, ended = len(seen), status == Status.TERMINATED.value
    motions.push(events.recent, did)
    if status == Status.FIRST.value:  # what became of the events in hand is unknown
        events.shown = _NOTHING
        for slot in range(SLOTS):
            events.phase[slot] = FREE
        for lag in range(motions.LAGS):
            events.recent[lag] = events.default

    change, errors = np.empty(inputs), np.empty(inputs)
    motions.predict(motion, events.recent, events.default, change)
    for i in range(inputs):
        errors[i], events.last[i] = seen[i] - events.last[i] - change[i], seen[i]
    change[countdown.clock] = countdown.rate[countdown.clock]
    for slot in range(SLOTS):
        if events.phase[slot] != FREE:
            for i in range(inputs):
                events.inputs[slot, i] += change[i]

    shown = _associate(events, countdown, seen)
    if learning:
        _calibrate(events, countdown, seen, shown, ended)
        if shown == events.shown != _NOTHING:
            motions.learn(motion, events.recent, events.default, errors, actions)
    if _NEW < shown < _NOTHING:
        _correct(events, countdown, shown, seen)
    _credit(events, countdown, surprise, learning)
    _decide(events, countdown, change, ended)

    vacancy = _vacancy(events, countdown) if shown == _NEW else _NOTHING
    for slot in range(SLOTS):
        overdue = ticks_left(events, countdown, slot) < -_LONGEST_DELAY
        if overdue or slot == vacancy or status >= Status.TERMINATED.value:
            if learning and events.phase[slot] == DECIDED:
                payoffs.learn(agent.outcomes, events.final[slot], events.paid[slot], inputs)
            events.phase[slot] = FREE
    if shown == _NEW:
        shown = vacancy
        events.phase[shown], events.sightings[shown], events.paid[shown] = PENDING, 1.0, 0.0
        for i in range(inputs):
            events.inputs[shown, i] = seen[i]
    events.shown = shown
