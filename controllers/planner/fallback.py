"""For problems that do not suit planning: Q-learning on hashed tiles, with replay."""

import math

import numpy as np

from controllers import rng
from controllers.planner.common import subroutine
from controllers.problem import Floats, Record, Status

TABLE = 8192
_TILINGS = 24
_REPLAY = 256
FALLBACK = np.dtype(
    [
        ("ticks", np.int64),
        ("exploratory", np.int64),  # the action being explored
        ("hold", np.float64),  # for how many more ticks
        ("steps", np.float64),  # actions chosen here since rewards first differed
        ("mean_reward", np.float64),  # over the last _MEAN_SPAN ticks or so
        ("table", np.float32, TABLE),
        ("tiles", np.uint16, (_REPLAY, _TILINGS)),
        ("reward", np.float32, _REPLAY),
        ("did", np.int32, _REPLAY),
        ("status", np.int8, _REPLAY),
    ]
)
_INITIAL_VALUE = 0.3  # optimistic, so that what is unknown gets tried
_FIRST_RATE, _LAST_RATE, _RATE_STEPS = 0.7, 0.03, 500
_LAST_EPSILON, _EPSILON_STEPS = 0.005, 30  # of starting to explore
_LONGEST_HOLD = 64.0  # ticks of one exploratory action
_MEAN_SPAN = 2000  # ticks
_CYCLE_TICKS = 16  # in one state, or to and fro between two, after which the agent is stuck
_MOST_VALUE = 1e6
_REPLAYED = 8  # steps a tick
_ACTION_GAP = (
    0.4  # advantage learning: a worse action's value is pushed down by this share of its lag
)


def tilings(inputs: int) -> Floats:
    """For each tiling and input, the tiles to a unit (0 if it is ignored) and their offset.

    Coarse tilings of a few inputs generalise, and fine ones of them all tell states apart.
    """
    draws = np.empty((_TILINGS, 2 * inputs))
    rng.fill_uniform(rng.streams(range(_TILINGS), "tilings"), draws)
    grids = np.zeros((_TILINGS, inputs, 2))
    grids[:, :, 1] = draws[:, :inputs]
    for tiling, density in enumerate(np.geomspace(0.5, 6, _TILINGS)):
        width = (1, 2, 3, inputs)[tiling % 4]
        used = [tiling // 4 % inputs] if width == 1 else np.argsort(draws[tiling, inputs:])[:width]
        grids[tiling, used, 0] = density
    return grids


@subroutine
def _evaluate(fallback: Record, row: int, q_values: Floats) -> int:
    """Fills in each action's value and returns the best. A tile has a weight common to all."""
    best = 0
    for action in range(len(q_values)):
        total = _INITIAL_VALUE
        for tiling in range(_TILINGS):
            tile = fallback.tiles[row, tiling]
            total += fallback.table[tile] + fallback.table[(tile + 1 + action) % TABLE]
        q_values[action] = total
        if total > q_values[best]:
            best = action
    return best


@subroutine
def _update(fallback: Record, tick: int, discount: float, q_values: Floats) -> None:
    """Learns from the step that ended at `tick`."""
    row, before = tick % _REPLAY, (tick - 1) % _REPLAY
    if fallback.status[row] == Status.FIRST.value:
        return
    target, did = float(fallback.reward[row]), fallback.did[row]
    if fallback.status[row] != Status.TERMINATED.value:
        target += discount * q_values[_evaluate(fallback, row, q_values)]
    best = _evaluate(fallback, before, q_values)
    target -= _ACTION_GAP * (q_values[best] - q_values[did])
    rate = max(_LAST_RATE, _FIRST_RATE / math.sqrt(1 + fallback.steps / _RATE_STEPS))
    step = rate / (2 * _TILINGS) * (max(-_MOST_VALUE, min(_MOST_VALUE, target)) - q_values[did])
    for tiling in range(_TILINGS):
        tile = fallback.tiles[before, tiling]
        fallback.table[tile] += step
        fallback.table[(tile + 1 + did) % TABLE] += step


@subroutine
def remember(
    fallback: Record, grids: Floats, seen: Floats, reward: float, did: int, status: int
) -> None:
    """Adds a tick to the replay buffer, as the tile that it falls on in each tiling."""
    row = fallback.ticks % _REPLAY
    fallback.reward[row], fallback.did[row], fallback.status[row] = reward, did, status
    fallback.ticks += 1
    for tiling in range(_TILINGS):
        code = tiling + 1
        for i in range(len(seen)):
            cell = math.floor(seen[i] * grids[tiling, i, 0] + grids[tiling, i, 1])
            code = ((code + cell) * 1540483477 + 12345) & 0x7FFFFFFF
            code ^= code >> 15
        fallback.tiles[row, tiling] = code % TABLE


@subroutine
def learn(fallback: Record, discount: float, draw: float, q_values: Floats) -> None:
    """Learns from the newest step, then from a stretch of older ones, backwards."""
    newest, oldest = fallback.ticks - 1, max(1, fallback.ticks - _REPLAY + 1)
    start = oldest + int(draw * (newest - oldest + _REPLAYED))
    if newest >= oldest:
        _update(fallback, newest, discount, q_values)
    for tick in range(min(start, newest), max(oldest - 1, start - _REPLAYED), -1):
        _update(fallback, tick, discount, q_values)


@subroutine
def _stuck(fallback: Record) -> bool:
    """Whether it has been getting nowhere, and earning nothing where it used to earn."""
    total = 0.0
    for tick in range(fallback.ticks - _CYCLE_TICKS, fallback.ticks):
        row, earlier = tick % _REPLAY, (tick - 2) % _REPLAY
        moved = fallback.tiles[row, _TILINGS - 1] != fallback.tiles[earlier, _TILINGS - 1]
        if moved or fallback.did[row] != fallback.did[earlier] or fallback.status[row]:
            return False
        total += fallback.reward[row]
    return bool(total <= 0 < fallback.mean_reward)


@subroutine
def choose(
    fallback: Record, streams: rng.Streams, agent: int, exploring: bool, q_values: Floats
) -> int:
    """εz-greedy: the best action, or at times a random one, held for a heavy-tailed time."""
    newest = (fallback.ticks - 1) % _REPLAY
    best = _evaluate(fallback, newest, q_values)
    if not exploring:
        return best
    # Exploration only wanes once rewards have been seen to differ.
    differs = fallback.reward[newest] != fallback.reward[(newest - 1) % _REPLAY]
    fallback.steps += fallback.steps > 0 or differs
    if fallback.status[newest] != Status.STEP.value:
        fallback.hold = 0.0
    epsilon = max(_LAST_EPSILON, 1 / (1 + fallback.steps / _EPSILON_STEPS))
    fallback.mean_reward += (fallback.reward[newest] - fallback.mean_reward) / _MEAN_SPAN
    if _stuck(fallback):
        epsilon = 1.0
    if fallback.hold < 1 and rng.uniform(streams, agent) < epsilon:
        fallback.exploratory = int(rng.uniform(streams, agent) * len(q_values))
        fallback.hold = min(_LONGEST_HOLD, 1 / (1 - rng.uniform(streams, agent)))
    if fallback.hold < 1:
        return best
    fallback.hold -= 1
    return int(fallback.exploratory)
