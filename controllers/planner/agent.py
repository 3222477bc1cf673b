"""The controller, and the kernel that takes each agent through a tick."""

import math
from collections.abc import Sequence

import numpy as np
from typing_extensions import override

from controllers import rng
from controllers.base import BatchController
from controllers.jit import kernel
from controllers.parameters import number
from controllers.planner import (
    arbiter,
    costs,
    countdown,
    events,
    fallback,
    layout,
    motion,
    outcomes,
    search,
)
from controllers.planner.common import MAX_ACTIONS, MAX_INPUTS, inlined, subroutine
from controllers.problem import Floats, Integers, Problem, Record, Records, State, Status

_LIMIT = 1e4  # on scaled inputs and rewards
_NO_PLAN = -1


class Planner(BatchController):
    """Plans around the events that a countdown announces, and uses Q-learning where it cannot."""

    version = 2

    def __init__(
        self,
        problem: Problem,
        seeds: Sequence[int],
        *,
        optimism: float = 0.4,
        discount: float = 0.95,
    ) -> None:
        super().__init__(problem, seeds)
        actions = problem.choices("planner")
        self._optimism = number("optimism", optimism, 0, 10)
        self._discount = number("discount", discount, 0, 0.999)
        low, high = np.array(problem.low, float), np.array(problem.high, float)
        half = high / 2 - low / 2
        scaling = np.stack([low + half, np.where(half > 0, half, 1.0)])
        self._encoding = (scaling, float(problem.reward_scale), fallback.tilings(problem.inputs))

        self._streams = self.keep("random", rng.streams(seeds, "planner"))
        self._q_values = self.keep("worth", np.zeros((self.agents, actions)))
        self._records = layout.new_agents(self.agents)
        for name, array, bound in layout.stored_arrays(self._records, problem.inputs, actions):
            self.keep(name, array, below=bound)

    @override
    def act(
        self, observations: Floats, rewards: Floats, did: Integers, status: Integers
    ) -> Integers:
        # Another memory layout would be compiled afresh.
        tick = np.ascontiguousarray(observations), np.ascontiguousarray(rewards), did, status
        settings = self._optimism, self._discount, not self.frozen
        _act(
            self._records,
            self._streams,
            tick,
            self._encoding,
            settings,
            self._q_values,
            self.actions,
        )
        return self.actions

    @override
    def restore(self, state: State) -> None:
        super().restore(layout.upgraded(state))

    def insight(self, agent: int = 0) -> State:
        """`weights` is how fast holding each action moves each input, once events are modelled."""
        record, q_values = self._records[agent], self._q_values[agent]
        insight = {"activities": q_values * self.problem.reward_scale}
        if record["countdown"]["found"]:
            effects = motion.steady_effects(record["motion"])
            insight["weights"] = effects[: len(q_values), : self.problem.inputs]
        return insight


@subroutine
def _limited(value: float) -> float:
    return 0.0 if math.isnan(value) else max(-_LIMIT, min(_LIMIT, value))


@inlined
def _update_model(agent: Record, inputs: int, actions: int, learning: bool) -> None:
    """Takes in the newest tick. When a countdown is found, it goes back over the earlier ones."""
    history, unread, seen = agent.history, 1, np.empty(inputs)
    if learning and countdown.detect(agent, inputs, actions):
        events.reset(agent.events, agent.countdown.rate[agent.countdown.clock])
        motion.reset(agent.motion)
        outcomes.reset(agent.outcomes)
        arbiter.reset(agent)
        unread = min(history.ticks, countdown.WINDOW)
    for tick in range(history.ticks - unread * agent.countdown.found, history.ticks):
        row = tick % countdown.WINDOW
        for i in range(inputs):
            seen[i] = history.inputs[row, i]
        did, status = history.did[row], history.status[row]
        surprise = np.float64(history.reward[row] - np.float32(agent.costs.usual[did]))
        events.track(agent, seen, surprise, did, status, actions, learning)


@inlined
def _plan(agent: Record, inputs: int, optimism: float, learning: bool, q_values: Floats) -> int:
    """The model-based choice for the newest tick of the history, or _NO_PLAN."""
    action, actions = _NO_PLAN, len(q_values)
    old_default = agent.events.default
    agent.events.default, costs_differ = costs.cheapest(agent.costs, actions)
    _update_model(agent, inputs, actions, learning)
    if costs_differ and arbiter.may_plan(agent):
        action = search.plan(agent, inputs, optimism * learning, q_values)
        if learning:
            arbiter.note_planning(agent)
    if learning and agent.events.default != old_default:
        arbiter.reset(agent)
    return costs.explore(agent.costs, actions, action) if learning else action


@kernel
def _act(
    agents: Records,
    streams: rng.Streams,
    tick: tuple[Floats, Floats, Integers, Integers],
    encoding: tuple[Floats, float, Floats],
    settings: tuple[float, float, bool],
    q_values: Floats,
    chosen: Integers,
) -> None:
    observations, rewards, all_did, statuses = tick
    scaling, reward_scale, tilings = encoding
    optimism, discount, learning = settings
    inputs, actions = observations.shape[1], q_values.shape[1]
    seen = np.empty(inputs)
    for row in range(len(agents)):
        agent, status = agents[row], statuses[row]
        follows = status != Status.FIRST.value
        did = all_did[row] if follows else 0
        reward = _limited(rewards[row] / reward_scale) if follows else 0.0
        for i in range(inputs):
            seen[i] = _limited((observations[row, i] - scaling[0, i]) / scaling[1, i])
        fallback.remember(agent.fallback, tilings, seen, reward, did, status)

        action = _NO_PLAN
        if inputs <= MAX_INPUTS and actions <= MAX_ACTIONS:
            countdown.remember(agent.history, seen, reward, did, status)
            if learning and follows:
                costs.learn(agent.costs, did, reward)
                arbiter.review(agent, reward, did)
            action = _plan(agent, inputs, optimism, learning, q_values[row])
        if action == _NO_PLAN:
            if learning:
                fallback.learn(agent.fallback, discount, rng.uniform(streams, row), q_values[row])
            action = fallback.choose(agent.fallback, streams, row, learning, q_values[row])
        chosen[row] = action
