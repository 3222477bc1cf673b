"""A random generator (SplitMix64) whose whole state is one integer for each agent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from controllers.jit import kernel
from controllers.problem import Floats
from controllers.seeds import derive

Streams = NDArray[np.uint64]


def streams(seeds: Sequence[int], purpose: str) -> Streams:
    """A generator for each seed. Those of different purposes are unrelated."""
    return np.array([derive(seed, purpose) for seed in seeds], np.uint64)


@kernel
def uniform(streams: Streams, agent: int) -> float:
    """The agent's next number in [0, 1)."""
    streams[agent] += np.uint64(0x9E3779B97F4A7C15)
    z = streams[agent]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@kernel
def fill_uniform(streams: Streams, rows: Floats) -> None:
    """Fills each agent's row with its next numbers."""
    for agent in range(rows.shape[0]):
        for column in range(rows.shape[1]):
            rows[agent, column] = uniform(streams, agent)
