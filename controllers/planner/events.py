"""Follows each countdown to its deadline, even out of sight, and credits it with the reward."""

import math

import numpy as np

from controllers.jit import kernel
from controllers.planner import motion as motions
from controllers.planner import outcomes as payoffs
from controllers.planner.countdown import EXACT
from controllers.planner.layout import MAX_INPUTS, Record
from controllers.problem import Floats, Status

SLOTS = 8
FREE, PENDING, DECIDED = range(3)
EVENTS = np.dtype(
    [
        ("phase", np.int64, SLOTS),
        ("inputs", np.float64, (SLOTS, MAX_INPUTS)),  # as they would read now, without noise
        ("final", np.float64, (SLOTS, MAX_INPUTS)),  # as they read at the deadline
        ("sightings", np.float64, SLOTS),
        ("paid", np.float64, SLOTS),
        ("shown", np.int64),  # the slot that the last observation showed; SLOTS for none
        ("last", np.float64, MAX_INPUTS),  # that observation
        ("recent", np.int64, motions.LAGS),  # actions, the newest first
        ("default", np.int64),  # the action for when there is nothing to do
        ("error", np.float64, MAX_INPUTS),  # the variance of a tick's prediction
        ("rest", np.float64, MAX_INPUTS),  # the inputs between events
        ("end", np.float64),  # the clock's reading at a deadline
        ("delay", np.float64),  # ticks from a deadline to its reward
        # How much each of those four means rests on.
        ("errors", np.float64),
        ("rests", np.float64),
        ("ends", np.float64),
        ("delays", np.float64),
    ]
)
_MEMORY = 100.0  # samples in a running mean
_PATIENCE = 12.0  # ticks after a deadline in which its reward may still come
_SIGMAS = 4.5


@kernel
def reset(events: Record, rate: float) -> None:
    """Until one is seen to end, a countdown is taken to run to the input's bound."""
    events.end, events.delay = math.copysign(1.0, rate), 0.0
    events.errors = events.rests = events.ends = events.delays = 0.0
    events.shown = SLOTS
    for slot in range(SLOTS):
        events.phase[slot] = FREE
    for i in range(MAX_INPUTS):
        events.error[i] = 0.0


@kernel
def ticks_left(events: Record, survey: Record, slot: int) -> float:
    return float((events.end - events.inputs[slot, survey.clock]) / survey.rate[survey.clock])


@kernel
def _identify(events: Record, survey: Record, seen: Floats) -> int:
    """The slot of the event that `seen` shows, SLOTS if it shows none, or -1 for a new one."""
    clock = survey.clock
    noise = survey.noise[clock]
    match, nearest = -1, 1.3 * _SIGMAS * noise + 0.9 * abs(survey.rate[clock])
    for slot in range(SLOTS):
        gap = abs(seen[clock] - events.inputs[slot, clock])
        if events.phase[slot] != FREE and gap < nearest:
            match, nearest = slot, gap
    if (
        events.shown < SLOTS
        and abs(seen[clock] - events.inputs[events.shown, clock]) < nearest + 2 * noise
    ):
        match = events.shown if match >= 0 else match
    if abs(seen[clock] - survey.level[clock]) > _SIGMAS * noise + EXACT:
        return match
    if match != events.shown or not events.rests:
        return SLOTS
    # The clock alone cannot tell, so every input votes, the most predictable loudest.
    vote = 0.0
    for i in range(len(seen)):
        lead = (seen[i] - events.rest[i]) ** 2 - (seen[i] - events.inputs[match, i]) ** 2
        vote += lead / (max(events.error[i], survey.noise[i] ** 2) + EXACT)
    return match if vote > 0 else SLOTS


@kernel
def _correct(events: Record, survey: Record, slot: int, seen: Floats) -> None:
    """A Kalman filter for each input: the noisier it is, the more its sightings are averaged."""
    events.sightings[slot] += 1
    for i in range(len(seen)):
        gain = 1 - survey.noise[i] ** 2 / (events.error[i] + EXACT**2)
        gain = max(gain, 1 / events.sightings[slot])
        events.inputs[slot, i] += gain * (seen[i] - events.inputs[slot, i])


@kernel
def _credit(events: Record, survey: Record, surprise: float, learning: bool) -> None:
    """Gives an unusual reward to the event whose reward is most nearly due."""
    owner, nearest = -1, _PATIENCE
    for slot in range(SLOTS):
        early = ticks_left(events, survey, slot) + events.delay
        gap = max(2 * early, -early)
        if events.phase[slot] != FREE and gap < nearest:
            owner, nearest = slot, gap
    if owner >= 0:
        events.paid[owner] += surprise
        if learning and surprise**2:
            events.delays = min(_MEMORY, events.delays + surprise**2)
            late = -ticks_left(events, survey, owner)
            events.delay += (late - events.delay) * min(1.0, surprise**2 / events.delays)


@kernel
def _vacancy(events: Record, survey: Record) -> int:
    """A free slot, or else that of the oldest event."""
    oldest = 0
    for slot in range(SLOTS):
        if events.phase[slot] == FREE:
            return slot
        if ticks_left(events, survey, slot) < ticks_left(events, survey, oldest):
            oldest = slot
    return oldest


@kernel
def follow(
    events: Record,
    survey: Record,
    motion: Record,
    outcomes: Record,
    seen: Floats,
    surprise: float,
    did: int,
    status: int,
    actions: int,
    learning: bool,
) -> None:
    """Takes in a tick. `surprise` is the reward less what is usual for the action."""
    inputs, clock, rate = len(seen), survey.clock, survey.rate[survey.clock]
    first, last = status == Status.FIRST.value, status == Status.TERMINATED.value
    for _ in range(motions.LAGS if first else 1):
        motions.push(events.recent, events.default if first else did)
    change, errors = np.empty(inputs), np.empty(inputs)
    motions.predict(motion, events.recent, events.default, change)
    for i in range(inputs):
        errors[i] = seen[i] - events.last[i] - change[i]
        events.last[i] = seen[i]
    change[clock] = rate
    for slot in range(SLOTS):
        if events.phase[slot] != FREE:
            for i in range(inputs):
                events.inputs[slot, i] += change[i]

    before = SLOTS if first else events.shown
    shown = _identify(events, survey, seen)
    if first and shown < SLOTS:
        shown = -1
    if learning and shown == SLOTS:
        events.rests = min(_MEMORY, events.rests + 1)
        for i in range(inputs):
            events.rest[i] += (seen[i] - events.rest[i]) / events.rests
    elif learning and shown == before:
        motions.learn(motion, events.recent, events.default, errors, actions)
        events.errors = min(_MEMORY, events.errors + 1)
        for i in range(inputs):
            error = (seen[i] - events.inputs[shown, i]) ** 2
            events.error[i] += (error - events.error[i]) / events.errors
    if 0 <= shown < SLOTS:
        _correct(events, survey, shown, seen)
    if learning and before < SLOTS and (shown == SLOTS or last):
        events.ends = min(_MEMORY, events.ends + 1)
        end = events.inputs[before, clock] - (0.0 if last else rate / 2)
        events.end += (end - events.end) / events.ends
    if not first:
        _credit(events, survey, surprise, learning)

    vacancy = _vacancy(events, survey) if shown < 0 else SLOTS
    for slot in range(SLOTS):
        left = ticks_left(events, survey, slot)
        due = left <= 0 or (last and slot == before)
        if events.phase[slot] == PENDING and due and not first:
            events.phase[slot] = DECIDED
            for i in range(inputs):
                events.final[slot, i] = (
                    events.inputs[slot, i] + max(-1.0, min(0.0, left)) * change[i]
                )
            events.final[slot, clock] = 0.0
        if status != Status.STEP.value or left < -_PATIENCE or slot == vacancy:
            if learning and events.phase[slot] == DECIDED:
                payoffs.learn(outcomes, events.final[slot], events.paid[slot], inputs)
            events.phase[slot] = FREE
    if shown < 0:
        shown = vacancy
        events.phase[shown], events.sightings[shown], events.paid[shown] = PENDING, 1.0, 0.0
        for i in range(inputs):
            events.inputs[shown, i] = seen[i]
    events.shown = shown
