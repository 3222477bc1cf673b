"""All that one agent knows, as one record, and the names that files give its fields."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from controllers.planner import arbiter, costs, countdown, events, fallback, motion, outcomes
from controllers.planner.common import MAX_ACTIONS, MAX_INPUTS
from controllers.problem import Records, State

_PARTS = {
    "history": countdown.HISTORY,
    "countdown": countdown.COUNTDOWN,
    "costs": costs.COSTS,
    "events": events.EVENTS,
    "motion": motion.MOTION,
    "outcomes": outcomes.OUTCOMES,
    "fallback": fallback.FALLBACK,
    "arbiter": arbiter.ARBITER,
}
_AGENT = np.dtype(list(_PARTS.items()))
_COUNTER = 2**62

# Stored names are part of the file format, so they do not follow the code's.
_STORED_PARTS = {"countdown": "survey", "fallback": "values", "arbiter": "referee"}
_STORED_FIELDS = {
    "countdown.median": "middle",
    "countdown.controllable": "defiance",
    "motion.samples": "practice",
    "outcomes.total": "seen",
    "outcomes.since_change": "calm",
    "outcomes.scale": "stakes",
    "outcomes.regret": "shortfall",
    "outcomes.log_relevance": "zoom",
    "outcomes.inverse_length": "sharpness",
    "outcomes.decay": "freshness",
    "fallback.exploratory": "whim",
    "fallback.hold": "whim_left",
    "fallback.steps": "turns",
    "arbiter.suspended": "benched",
    "arbiter.surprises": "upsets",
    "arbiter.other_mean": "rival",
}


def new_agents(count: int) -> Records:
    """The records of agents that know nothing yet."""
    agents = np.zeros(count, _AGENT)
    agents["countdown"]["level"] = countdown.NO_REST
    agents["arbiter"]["passive"] = 1.0
    return agents


def stored_arrays(
    agents: Records, inputs: int, actions: int
) -> Iterator[tuple[str, NDArray[Any], int | None]]:
    """Each field's stored name, a view of it, and for integers the bound that they lie below."""
    modelled = min(actions, MAX_ACTIONS)
    bounds = {
        "history.did": modelled,
        "countdown.found": 2,
        "countdown.clock": min(inputs, MAX_INPUTS),
        "events.shown": events.SLOTS + 1,
        "events.recent": modelled,
        "events.default": modelled,
        "outcomes.count": outcomes.CAPACITY + 1,
        "fallback.exploratory": actions,
        "fallback.did": actions,
        "fallback.tiles": fallback.TABLE,
        "arbiter.suspended": 2,
    }
    for part, layout in _PARTS.items():
        for field in layout.names or ():
            name, array = f"{part}.{field}", agents[part][field]
            stored = f"{_STORED_PARTS.get(part, part)}.{_STORED_FIELDS.get(name, field)}"
            yield stored, array, bounds.get(name, _COUNTER) if array.dtype.kind in "iu" else None


def upgraded(state: State) -> State:
    """`state` with the arrays that version 1 lacked: planning has only just been of use."""
    if "referee.passive" in state or not {"referee.ticks", "outcomes.seen"} <= state.keys():
        return state
    ticks = state["referee.ticks"]
    return state | {
        "values.mean_reward": np.zeros_like(ticks),
        "referee.gains": np.zeros_like(ticks),
        "referee.passive": np.zeros_like(ticks),
        "referee.useful_tick": ticks,
        "referee.useful_event": state["outcomes.seen"].astype(float),
    }
