"""For problems that do not suit planning: Q-learning on hashed tiles, with replay."""

import math

import numpy as np

from controllers import rng
from controllers.jit import kernel
from controllers.problem import Floats, Record, Status

TABLE = 8192
_TILINGS = 24
_REPLAY = 256
VALUES = np.dtype(
    [
        ("ticks", np.int64),
        ("whim", np.int64),  # the action being explored
        ("whim_left", np.float64),  # for how many more ticks
        ("turns", np.float64),  # actions chosen here since rewards first differed
        ("table", np.float32, TABLE),
        ("tiles", np.uint16, (_REPLAY, _TILINGS)),
        ("reward", np.float32, _REPLAY),
        ("did", np.int32, _REPLAY),
        ("status", np.int8, _REPLAY),
    ]
)
_PROMISE = 0.3  # the value of the unknown
_FIRST_RATE, _LAST_RATE, _RATE_TURNS = 0.7, 0.03, 500
_LAST_CHANCE, _CHANCE_TURNS = 0.005, 30  # of a whim
_REHEARSED = 8  # steps a tick
_GAP = 0.4  # advantage learning: a worse action's value is pushed down by this share of its lag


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


@kernel
def _appraise(values: Record, row: int, worth: Floats) -> int:
    """Fills in each action's value and returns the best. A tile has a weight common to all."""
    best = 0
    for action in range(len(worth)):
        total = _PROMISE
        for tiling in range(_TILINGS):
            tile = values.tiles[row, tiling]
            total += values.table[tile] + values.table[(tile + 1 + action) % TABLE]
        worth[action] = total
        if total > worth[best]:
            best = action
    return best


@kernel
def _update(values: Record, tick: int, discount: float, worth: Floats) -> None:
    """Learns from the step that ended at `tick`."""
    row, before = tick % _REPLAY, (tick - 1) % _REPLAY
    if values.status[row] == Status.FIRST.value:
        return
    target, did = float(values.reward[row]), values.did[row]
    if values.status[row] != Status.TERMINATED.value:
        target += discount * worth[_appraise(values, row, worth)]
    best = _appraise(values, before, worth)
    target -= _GAP * (worth[best] - worth[did])
    rate = max(_LAST_RATE, _FIRST_RATE / math.sqrt(1 + values.turns / _RATE_TURNS))
    step = rate / (2 * _TILINGS) * (max(-1e6, min(1e6, target)) - worth[did])
    for tiling in range(_TILINGS):
        tile = values.tiles[before, tiling]
        values.table[tile] += step
        values.table[(tile + 1 + did) % TABLE] += step


@kernel
def remember(
    values: Record, grids: Floats, seen: Floats, reward: float, did: int, status: int
) -> None:
    row = values.ticks % _REPLAY
    values.reward[row], values.did[row], values.status[row] = reward, did, status
    values.ticks += 1
    for tiling in range(_TILINGS):
        code = tiling + 1
        for i in range(len(seen)):
            cell = math.floor(seen[i] * grids[tiling, i, 0] + grids[tiling, i, 1])
            code = ((code + cell) * 1540483477 + 12345) & 0x7FFFFFFF
            code ^= code >> 15
        values.tiles[row, tiling] = code % TABLE


@kernel
def learn(values: Record, discount: float, draw: float, worth: Floats) -> None:
    """Learns from the newest step, then from a stretch of older ones, backwards."""
    newest, oldest = values.ticks - 1, max(1, values.ticks - _REPLAY + 1)
    start = oldest + int(draw * (newest - oldest + _REHEARSED))
    if newest >= oldest:
        _update(values, newest, discount, worth)
    for tick in range(min(start, newest), max(oldest - 1, start - _REHEARSED), -1):
        _update(values, tick, discount, worth)


@kernel
def choose(values: Record, streams: rng.Streams, agent: int, exploring: bool, worth: Floats) -> int:
    """The best action, or now and then a random one, held for a heavy-tailed time."""
    newest = (values.ticks - 1) % _REPLAY
    best = _appraise(values, newest, worth)
    if not exploring:
        return best
    # Exploration only wanes once rewards have been seen to differ.
    differs = values.reward[newest] != values.reward[(newest - 1) % _REPLAY]
    values.turns += values.turns > 0 or differs
    if values.status[newest] != Status.STEP.value:
        values.whim_left = 0.0
    chance = max(_LAST_CHANCE, 1 / (1 + values.turns / _CHANCE_TURNS))
    if values.whim_left < 1 and rng.uniform(streams, agent) < chance:
        values.whim = int(rng.uniform(streams, agent) * len(worth))
        values.whim_left = min(64.0, 1 / (1 - rng.uniform(streams, agent)))
    if values.whim_left < 1:
        return best
    values.whim_left -= 1
    return int(values.whim)
