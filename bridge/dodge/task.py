"""Turns ticks into observations, rewards and fitness, for a batch of agents."""

import math
import struct

import numpy as np

from bridge.dodge.score import WINDOW, Score, Tally
from bridge.protocol.daemon_side import HUGE
from bridge.protocol.messages import ACTIONS, Tick
from controllers.jit import kernel
from controllers.parameters import whole
from controllers.problem import DODGE_INPUTS, Floats, Integers, Problem, Records, Status
from controllers.state import Stateful

BASIC_ACTIONS = 3
MOVE_COST = 10.0
"""The reward lost for each second of any action but idle."""
MAX_GAP = 60.0
"""Ticks that are more game seconds apart than this count as a break."""

TICK = np.dtype(
    [(name, np.int64 if name in ("n", "shots", "did") else np.float64) for name in Tick._fields]
)
_PACKED_TICK = struct.Struct("qdqdqddddddd")

_TIME, _HEALTH, _SHOTS, _AIRBORNE, _ELAPSED = range(5)
# An agent's tallies are the total, then a ring of single seconds, then a ring of windows.
_SECONDS = WINDOW + 2
_FIRST_SECOND, _FIRST_WINDOW = 1, 1 + _SECONDS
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


class DodgeTask(Stateful):
    """Fill `ticks`, call `observe`, and hand the four arrays of `step` to a controller."""

    def __init__(
        self, problem: Problem, agents: int, max_damage: float, *, seconds_kept: float = 3600
    ) -> None:
        super().__init__()
        self.max_damage = float(max_damage)
        self.ticks: Records = np.zeros(agents, TICK)
        self.observations = np.zeros((agents, problem.inputs))
        self.rewards = np.zeros(agents)
        self.did: Integers = np.zeros(agents, np.int64)
        self.status: Integers = np.zeros(agents, np.int64)
        self.step = (self.observations, self.rewards, self.did, self.status)
        self._actions = problem.actions
        self._bytes = self.ticks.view(np.uint8).data
        self._last = self.keep("last", np.zeros((agents, 5)))
        rows = _FIRST_WINDOW + math.ceil(seconds_kept / WINDOW)
        self._tallies = self.keep("tallies", np.zeros((agents, rows, 6)))

    def put(self, tick: Tick) -> None:
        """Fills in the first agent's tick, which must say what it `did`."""
        _PACKED_TICK.pack_into(self._bytes, 0, *tick)

    def observe(self, follows: bool) -> None:
        """`follows` is false for a first tick or a break, across which nothing counts."""
        _observe(
            self.ticks,
            follows,
            self.max_damage,
            self._actions,
            self._last,
            self._tallies,
            *self.step,
        )

    def overall(self, agent: int = 0) -> Tally:
        return Tally(*self._tallies[agent, 0].tolist())

    def score(self, agent: int = 0) -> Score:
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
def _observe(
    ticks: Records,
    follows: bool,
    max_damage: float,
    actions: int,
    lasts: Floats,
    all_tallies: Floats,
    observations: Floats,
    rewards: Floats,
    did: Integers,
    status: Integers,
) -> None:
    for agent in range(len(ticks)):
        tick, last, tallies = ticks[agent], lasts[agent], all_tallies[agent]
        inputs = (tick.p, tick.t, tick.y, tick.z, tick.vz, tick.crouching, tick.jumping)
        for i in range(observations.shape[1]):
            observations[agent, i] = _bounded(inputs[i])
        did[agent] = tick.did if tick.did < actions else 0
        rewards[agent], status[agent] = 0.0, Status.FIRST.value

        seconds, fired = tick.time - last[_TIME], tick.shots - last[_SHOTS]
        if follows and 0 <= seconds <= MAX_GAP and fired >= 0:
            change, moved = _bounded(tick.health - last[_HEALTH]), 1.0 * (tick.did != 0)
            if tick.did < actions:  # an action that the learner lacks is scored, but not learned
                rewards[agent] = change - MOVE_COST * seconds * moved
                status[agent] = Status.STEP.value
            # Only the newest rocket is reported, so all but that one have landed.
            unlanded = last[_AIRBORNE] + fired
            last[_AIRBORNE] = min(unlanded, tick.p)
            landed = unlanded - last[_AIRBORNE]

            before, now = last[_ELAPSED], last[_ELAPSED] + seconds
            second = _row(tallies, _FIRST_SECOND, _SECONDS, 1.0, before, now)
            windows = len(tallies) - _FIRST_WINDOW
            window = _row(tallies, _FIRST_WINDOW, windows, float(WINDOW), before, now)
            amounts = (1.0, moved, -change, landed * max_damage, landed, 1.0 * (change != 0))
            for column in range(len(amounts)):
                tallies[0, column] += amounts[column]
                tallies[second, column] += amounts[column]
                tallies[window, column] += amounts[column]
            last[_ELAPSED] = now
        else:
            last[_AIRBORNE] = tick.p if tick.shots else 0.0
        last[_TIME], last[_HEALTH], last[_SHOTS] = tick.time, tick.health, tick.shots
