"""Puts the parts together, and decides which of them acts."""

from collections.abc import Sequence

import numpy as np

from controllers import rng
from controllers.base import BatchController
from controllers.jit import kernel
from controllers.parameters import number
from controllers.planner import costs as pricing
from controllers.planner import countdown, search
from controllers.planner import events as tracking
from controllers.planner import motion as motions
from controllers.planner import outcomes as payoffs
from controllers.planner import values as valuing
from controllers.planner.layout import MAX_ACTIONS, MAX_INPUTS, Record
from controllers.problem import Floats, Integers, Problem, Records, State, Status

_COUNTER = 2**62
_LIMIT = 1e4  # on scaled inputs and rewards
_PATIENCE = 200


class Planner(BatchController):
    def __init__(self, problem: Problem, seeds: Sequence[int], *, discount: float = 0.95) -> None:
        super().__init__(problem, seeds)
        self._discount = number("discount", discount, 0, 0.999)
        low, high = np.array(problem.low, float), np.array(problem.high, float)
        half = high / 2 - low / 2
        self._scaling = np.stack([low + half, np.where(half > 0, half, 1.0)])
        self._grids = valuing.tilings(problem.inputs)
        self._streams = self.keep("random", rng.streams(seeds, "planner"))
        self._worth = self.keep("worth", np.zeros((self.agents, problem.actions)))

        actions, statuses, slots = problem.actions, len(Status), tracking.SLOTS
        part = self._part
        self._history = part("history", countdown.HISTORY, did=actions, status=statuses)
        self._survey = part("survey", countdown.SURVEY, clock=max(1, problem.inputs), found=2)
        self._costs = part("costs", pricing.COSTS)
        self._events = part(
            "events", tracking.EVENTS, shown=slots + 1, recent=actions, default=actions
        )
        self._motion = part("motion", motions.MOTION)
        self._outcomes = part("outcomes", payoffs.OUTCOMES, count=payoffs.CAPACITY + 1)
        self._values = part(
            "values", valuing.VALUES, whim=actions, did=actions, tiles=valuing.TABLE
        )
        self._survey["level"] = countdown.NO_REST
        self._motion["K"][:, :3] = 10, 0.5, 0.5
        self._outcomes["K"][:, :12] = 0.4, 1.0, 0.7, 0.01, 0.02, 100, 50, 0.5, 2, 0, 0, 0
        self._values["K"][:, :7] = 0.3, 0.03, 8, 50, 0.005, 0, 500

    def _part(self, name: str, layout: np.dtype[np.void], **bounds: int) -> Records:
        """A record for each agent, with every field kept. Integers are at least not negative."""
        records = np.zeros(self.agents, layout)
        for field in layout.names or ():
            below = bounds.get(field, _COUNTER) if records[field].dtype.kind in "iu" else None
            self.keep(f"{name}.{field}", records[field], below=below)
        return records

    def act(
        self, observations: Floats, rewards: Floats, did: Integers, status: Integers
    ) -> Integers:
        _step(
            observations,
            rewards,
            did,
            status,
            self._scaling,
            float(self.problem.reward_scale),
            self._discount,
            not self.frozen,
            self._grids,
            self._streams,
            self._history,
            self._survey,
            self._costs,
            self._events,
            self._motion,
            self._outcomes,
            self._values,
            self._worth,
            self.actions,
        )
        return self.actions

    def insight(self, agent: int = 0) -> State:
        return {"activities": self._worth[agent].copy()}


@kernel
def _limited(value: float) -> float:
    return max(-_LIMIT, min(_LIMIT, value)) if value == value else 0.0


@kernel
def _step(
    observations: Floats,
    rewards: Floats,
    all_did: Integers,
    statuses: Integers,
    scaling: Floats,
    reward_scale: float,
    discount: float,
    learning: bool,
    grids: Floats,
    streams: rng.Streams,
    histories: Records,
    surveys: Records,
    all_costs: Records,
    all_events: Records,
    all_motion: Records,
    all_outcomes: Records,
    all_values: Records,
    worths: Floats,
    chosen: Integers,
) -> None:
    inputs, actions = observations.shape[1], worths.shape[1]
    seen = np.empty(inputs)
    for agent in range(len(chosen)):
        history, survey, costs = histories[agent], surveys[agent], all_costs[agent]
        events, motion, outcomes = all_events[agent], all_motion[agent], all_outcomes[agent]
        values, worth, status = all_values[agent], worths[agent], statuses[agent]
        first = status == Status.FIRST.value
        did = 0 if first else all_did[agent]
        reward = 0.0 if first else _limited(rewards[agent] / reward_scale)
        for i in range(inputs):
            seen[i] = _limited((observations[agent, i] - scaling[0, i]) / scaling[1, i])

        valuing.observe(values, grids, seen, reward, did, status)
        if learning:
            valuing.learn(values, discount, rng.uniform(streams, agent), worth)

        action = -1
        if 0 < inputs <= MAX_INPUTS and actions <= MAX_ACTIONS:
            row = history.ticks % countdown.WINDOW
            history.reward[row], history.did[row], history.status[row] = reward, did, status
            for i in range(inputs):
                history.inputs[row, i] = seen[i]
            history.ticks += 1
            unread = 1
            if learning:
                if not first:
                    pricing.note(costs, did, reward)
                events.default = search._cheapest(costs, motion, actions)
                turn = history.ticks % max(inputs, 8)
                if turn < inputs:
                    countdown.examine(survey, history, turn, actions)
                if turn == inputs - 1 and countdown.elect(survey, inputs, actions):
                    tracking.reset(events, survey.rate[survey.clock])
                    motions.reset(motion)
                    payoffs.reset(outcomes)
                    unread = min(history.ticks, countdown.WINDOW)
            for tick in range(history.ticks - unread * survey.found, history.ticks):
                row = tick % countdown.WINDOW
                for i in range(inputs):
                    seen[i] = history.inputs[row, i]
                done = np.int64(history.did[row])
                surprise = history.reward[row] - np.float32(costs.usual[done])
                tracking.follow(
                    events,
                    survey,
                    motion,
                    outcomes,
                    seen,
                    float(surprise),
                    done,
                    np.int64(history.status[row]),
                    actions,
                    learning,
                )
            if learning:
                action = pricing.unpriced(costs, actions)
            if action < 0 and (survey.found or history.ticks < _PATIENCE):
                action = search.plan(
                    events, survey, motion, outcomes, costs, inputs, learning, worth
                )
        if action < 0:
            action = valuing.choose(values, streams, agent, learning, worth)
        chosen[agent] = action
