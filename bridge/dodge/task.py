"""Turns ticks into observations, rewards and fitness, for a batch of agents."""

import math
import struct
from dataclasses import fields

import numpy as np
from typing_extensions import override

from bridge.dodge.score import WINDOW, Score, Tally
from bridge.dodge.wire import ACTIONS, Tick
from bridge.env import Step
from bridge.protocol.messages import HUGE
from controllers.jit import kernel
from controllers.parameters import whole
from controllers.problem import (
    DODGE_INPUTS,
    Floats,
    Integers,
    Problem,
    Record,
    Records,
    State,
    Status,
)
from controllers.state import Stateful

BASIC_ACTIONS = 3
MOVE_COST = 10.0
"""The reward lost for each second of any action but idle."""
MAX_GAP = 60.0
"""Ticks that are more game seconds apart than this count as a break."""

TICK = np.dtype(
    [(name, np.int64 if name in ("n", "shots", "did") else np.float64) for name in Tick._fields]
)
_PACKED_TICK = struct.Struct("qdqdqdddddddd")

_IDLE = ACTIONS.index("idle")
# The columns of what is kept of an agent's last tick.
_LAST = _TIME, _HEALTH, _SHOTS, _AIRBORNE, _ELAPSED = range(5)
# An agent's tallies are the total, then a ring of single seconds, then a ring of windows.
_SECONDS = WINDOW + 2
_TOTAL, _FIRST_SECOND, _FIRST_WINDOW = 0, 1, 1 + _SECONDS
_SLACK = 1e-6  # a step that ends on a boundary belongs before it, whatever the rounding


def dodge_problem(actions: int = BASIC_ACTIONS) -> Problem:
    """The same on every engine, so that what is learned on one can be tried on another."""
    inputs = 4 if whole("--actions", actions, BASIC_ACTIONS, len(ACTIONS)) == BASIC_ACTIONS else 7
    return Problem(
        low=(0.0, 0.0, -100.0, -100.0, -340.0, 0.0, 0.0)[:inputs],
        high=(1.0, 1.0, 100.0, 100.0, 340.0, 1.0, 1.0)[:inputs],
        actions=actions,
        reward_scale=100.0,
        reward_neutral=-0.5,
        names=(*DODGE_INPUTS, "vz", "crouching", "jumping")[:inputs],
    )


def dodge_bounds(problem: Problem) -> tuple[Floats, Floats]:
    """The range beyond which an input tells nothing more: such a rocket cannot do harm."""
    low = np.array([0.0, 0.0, -1000.0, -1000.0, -1000.0, 0.0, 0.0])
    high = np.array([1.0, 5.0, 1000.0, 1000.0, 1000.0, 1.0, 1.0])
    return low[: problem.inputs], high[: problem.inputs]


class Observer(Stateful):
    """What makes steps and scores of ticks. Fill `ticks`, then call `observe`."""

    def __init__(
        self, problem: Problem, agents: int, max_damage: float, seconds_kept: float = 3600
    ) -> None:
        super().__init__()
        self.max_damage = float(max_damage)
        self.ticks: Records = np.zeros(agents, TICK)
        self.observations = np.zeros((agents, problem.inputs))
        self.rewards = np.zeros(agents)
        self.did: Integers = np.zeros(agents, np.int64)
        self.status: Integers = np.zeros(agents, np.int64)
        self.step = Step(self.observations, self.rewards, self.did, self.status)
        self._actions = problem.choices("dodge")
        self._bytes = self.ticks.view(np.uint8).data
        self._last = self.keep("last", np.zeros((agents, len(_LAST))))
        rows = _FIRST_WINDOW + math.ceil(seconds_kept / WINDOW)
        self._tallies = self.keep("tallies", np.zeros((agents, rows, len(fields(Tally)))))

    def put(self, tick: Tick) -> None:
        """Fills in the first agent's tick, which must say what it `did`."""
        _PACKED_TICK.pack_into(self._bytes, 0, *tick)

    def observe(self, follows: bool) -> Step:
        """The step. `follows` is false for a first tick or a break, across which nothing counts."""
        _observe(
            self.ticks,
            follows,
            self.max_damage,
            self._actions,
            self._last,
            self._tallies,
            *self.step,
        )
        return self.step

    @override
    def state(self) -> State:
        """Without the windows still to come, which outweigh a small learner at every save."""
        rows = _FIRST_WINDOW + int(self._last[:, _ELAPSED].max() // WINDOW) + 1
        return {"last": self._last.copy(), "tallies": self._tallies[:, :rows].copy()}

    @override
    def restore(self, state: State) -> None:
        tallies, saved = np.zeros_like(self._tallies), state.get("tallies", np.empty(0))
        if saved.ndim == 3 and (begun := tallies[:, : saved.shape[1]]).shape == saved.shape:
            begun[:] = saved
            state = state | {"tallies": tallies}
        super().restore(state)

    def clear_score(self) -> None:
        """Starts every agent's score anew."""
        self._tallies[:] = self._last[:, _ELAPSED] = 0.0

    def info(self) -> dict[str, Floats]:
        """For each agent, the game's `time`, and the totals since the start."""
        _, moves, damage, _, shots, hits = self._tallies[:, _TOTAL].T.copy()
        return {
            "time": self.ticks["time"].copy(),
            "damage": damage,
            "moves": moves,
            "shots": shots,
            "hits": hits,
        }

    def overall(self, agent: int = 0) -> Tally:
        """All that has happened to an agent."""
        return Tally(*self._tallies[agent, _TOTAL].tolist())

    def score(self, agent: int = 0) -> Score:
        """How an agent has done so far."""
        tallies, seconds = self._tallies[agent], float(self._last[agent, _ELAPSED])
        end = math.ceil(seconds - _SLACK)
        last_seconds = np.arange(max(0, round(seconds) - WINDOW), end) % _SECONDS
        ring = tallies[_FIRST_WINDOW:]
        windows = range(math.ceil(end / WINDOW))[-len(ring) :]
        return Score(
            seconds,
            overall=self.overall(agent),
            final=Tally(*tallies[_FIRST_SECOND + last_seconds].sum(axis=0).tolist()),
            windows=tuple(Tally(*ring[window % len(ring)].tolist()) for window in windows),
            first_window=windows.start,
        )


@kernel
def _bounded(value: float) -> float:
    return min(HUGE, max(-HUGE, value))


@kernel
def _row(tallies: Floats, first: int, size: int, span: float, before: float, now: float) -> int:
    """The row of a ring for the step that ends `now`, after emptying the rows newly entered."""
    newest = math.floor(max(0.0, now - _SLACK) / span)
    entered = newest - math.floor(max(0.0, before - _SLACK) / span)
    for back in range(min(entered, size)):
        for column in range(tallies.shape[1]):
            tallies[first + (newest - back) % size, column] = 0.0
    return first + newest % size


@kernel
def _landed(last: Floats, tick: Record) -> float:
    """The shots that have landed since the last tick: all but those that it reports in flight."""
    unlanded = last[_AIRBORNE] + tick.shots - last[_SHOTS]
    last[_AIRBORNE] = min(unlanded, max(tick.p, tick.flying))
    return float(unlanded - last[_AIRBORNE])


@kernel
def _count(tallies: Floats, before: float, now: float, amounts: tuple[float, ...]) -> None:
    """Adds a step's amounts, in the order of `Tally`, to the total, its second and its window."""
    second = _row(tallies, _FIRST_SECOND, _SECONDS, 1.0, before, now)
    window = _row(tallies, _FIRST_WINDOW, len(tallies) - _FIRST_WINDOW, float(WINDOW), before, now)
    for column in range(len(amounts)):
        tallies[_TOTAL, column] += amounts[column]
        tallies[second, column] += amounts[column]
        tallies[window, column] += amounts[column]


@kernel
def _score_step(tick: Record, last: Floats, tallies: Floats, max_damage: float) -> float:
    """Scores the step that a tick ends, and returns its reward."""
    seconds, moved = tick.time - last[_TIME], 1.0 * (tick.did != _IDLE)
    change, landed = _bounded(tick.health - last[_HEALTH]), _landed(last, tick)
    amounts = (1.0, moved, -change, landed * max_damage, landed, 1.0 * (change != 0))
    _count(tallies, last[_ELAPSED], last[_ELAPSED] + seconds, amounts)
    last[_ELAPSED] += seconds
    return float(change - MOVE_COST * seconds * moved)


@kernel
def _observe(
    ticks: Records,
    follows: bool,
    max_damage: float,
    actions: int,
    lasts: Floats,
    tallies: Floats,
    observations: Floats,
    rewards: Floats,
    did: Integers,
    status: Integers,
) -> None:
    for agent in range(len(ticks)):
        tick, last = ticks[agent], lasts[agent]
        inputs = (tick.p, tick.t, tick.y, tick.z, tick.vz, tick.crouching, tick.jumping)
        for i in range(observations.shape[1]):
            observations[agent, i] = _bounded(inputs[i])
        did[agent] = tick.did if tick.did < actions else _IDLE
        rewards[agent], status[agent] = 0.0, Status.FIRST.value
        if follows and 0 <= tick.time - last[_TIME] <= MAX_GAP and tick.shots >= last[_SHOTS]:
            reward = _score_step(tick, last, tallies[agent], max_damage)
            if tick.did < actions:  # an action that the learner lacks is scored, but not learned
                rewards[agent], status[agent] = reward, Status.STEP.value
        else:
            last[_AIRBORNE] = min(tick.shots, max(tick.p, tick.flying))
        last[_TIME], last[_HEALTH], last[_SHOTS] = tick.time, tick.health, tick.shots
