"""Puts the parts together, and decides which of them acts."""

import math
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
from controllers.planner import referee as refereeing
from controllers.planner import values as valuing
from controllers.planner.common import MAX_ACTIONS, MAX_INPUTS
from controllers.problem import Floats, Integers, Problem, Record, Records, State, Status

_COUNTER = 2**62
_LIMIT = 1e4  # on scaled inputs and rewards
_NO_PLAN = -1


class Planner(BatchController):
    def __init__(
        self,
        problem: Problem,
        seeds: Sequence[int],
        *,
        optimism: float = 0.4,
        discount: float = 0.95,
    ) -> None:
        super().__init__(problem, seeds)
        self._optimism = number("optimism", optimism, 0, 10)
        self._discount = number("discount", discount, 0, 0.999)
        low, high = np.array(problem.low, float), np.array(problem.high, float)
        half = high / 2 - low / 2
        self._scaling = np.stack([low + half, np.where(half > 0, half, 1.0)])
        self._grids = valuing.tilings(problem.inputs)

        part, actions, slots = self._part, problem.actions, tracking.SLOTS
        self._streams = self.keep("random", rng.streams(seeds, "planner"))
        self._worth = self.keep("worth", np.zeros((self.agents, actions)))
        known = min(actions, MAX_ACTIONS)
        self._history = part("history", countdown.HISTORY, did=known)
        self._survey = part(
            "survey", countdown.SURVEY, clock=min(problem.inputs, MAX_INPUTS), found=2
        )
        self._costs = part("costs", pricing.COSTS)
        self._events = part("events", tracking.EVENTS, shown=slots + 1, recent=known, default=known)
        self._motion = part("motion", motions.MOTION)
        self._outcomes = part("outcomes", payoffs.OUTCOMES, count=payoffs.CAPACITY + 1)
        self._values = part(
            "values", valuing.VALUES, whim=actions, did=actions, tiles=valuing.TABLE
        )
        self._referee = part("referee", refereeing.REFEREE, benched=2)
        self._survey["level"] = countdown.NO_REST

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
            np.ascontiguousarray(observations),  # another layout would be compiled afresh
            np.ascontiguousarray(rewards),
            did,
            status,
            self._scaling,
            float(self.problem.reward_scale),
            self._optimism,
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
            self._referee,
            self._worth,
            self.actions,
        )
        return self.actions

    def insight(self, agent: int = 0) -> State:
        """`weights` is how fast holding each action moves each input, once events are modelled."""
        insight = {"activities": self._worth[agent] * self.problem.reward_scale}
        if self._survey["found"][agent]:
            effects = motions.steady_effects(self._motion[agent])
            insight["weights"] = effects[: self.problem.actions, : self.problem.inputs]
        return insight


@kernel
def _limited(value: float) -> float:
    return 0.0 if math.isnan(value) else max(-_LIMIT, min(_LIMIT, value))


@kernel
def _model(
    history: Record,
    survey: Record,
    costs: Record,
    events: Record,
    motion: Record,
    outcomes: Record,
    inputs: int,
    actions: int,
    learning: bool,
) -> None:
    """Takes in the newest tick. When a countdown is found, it goes back over the earlier ones."""
    unread, seen = 1, np.empty(inputs)
    loyalty = 1 + outcomes.count / 4
    if learning and countdown.look(survey, history, inputs, actions, events.default, loyalty):
        tracking.reset(events, survey.rate[survey.clock])
        motions.reset(motion)
        payoffs.reset(outcomes)
        unread = min(history.ticks, countdown.WINDOW)
    for tick in range(history.ticks - unread * survey.found, history.ticks):
        row = tick % countdown.WINDOW
        for i in range(inputs):
            seen[i] = history.inputs[row, i]
        did, status = history.did[row], history.status[row]
        surprise = np.float64(history.reward[row] - np.float32(costs.usual[did]))
        tracking.follow(
            events, survey, motion, outcomes, seen, surprise, did, status, actions, learning
        )


@kernel
def _step(
    observations: Floats,
    rewards: Floats,
    all_did: Integers,
    statuses: Integers,
    scaling: Floats,
    reward_scale: float,
    optimism: float,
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
    referees: Records,
    worths: Floats,
    chosen: Integers,
) -> None:
    inputs, actions = observations.shape[1], worths.shape[1]
    seen = np.empty(inputs)
    for agent in range(len(chosen)):
        history, survey, costs = histories[agent], surveys[agent], all_costs[agent]
        events, motion, outcomes = all_events[agent], all_motion[agent], all_outcomes[agent]
        values, referee = all_values[agent], referees[agent]
        worth, status = worths[agent], statuses[agent]
        follows = status != Status.FIRST.value
        did = all_did[agent] if follows else 0
        reward = _limited(rewards[agent] / reward_scale) if follows else 0.0
        for i in range(inputs):
            seen[i] = _limited((observations[agent, i] - scaling[0, i]) / scaling[1, i])
        valuing.remember(values, grids, seen, reward, did, status)

        action = _NO_PLAN
        if inputs <= MAX_INPUTS and actions <= MAX_ACTIONS:
            countdown.remember(history, seen, reward, did, status)
            if learning and follows:
                pricing.note(costs, did, reward)
                shortfall = outcomes.shortfall if outcomes.count > 2 else 1.0  # it may be a fluke
                refereeing.review(referee, reward, reward - costs.usual[did], shortfall)
            events.default, thrifty = pricing.cheapest(costs, actions)
            _model(history, survey, costs, events, motion, outcomes, inputs, actions, learning)
            if thrifty and refereeing.may_plan(referee, survey.found):
                model = (events, survey, motion, outcomes, costs)
                action = search.plan(*model, inputs, optimism * learning, worth)
            if learning:
                action = pricing.experiment(costs, actions, action)
        if action == _NO_PLAN:
            if learning:
                valuing.learn(values, discount, rng.uniform(streams, agent), worth)
            action = valuing.choose(values, streams, agent, learning, worth)
        chosen[agent] = action
