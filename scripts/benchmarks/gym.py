"""Steps a second of our Gymnasium environments beside CartPole, on one core."""

import contextlib
import functools
import os
import time

import gymnasium
import numpy as np

from scripts.benchmarks.harness import CORES, compare

STEPS = 2500
"""Over two episodes of the dodge task, so that scoring and resetting are counted."""
DODGE, GRID = "bridge.gym:tickbridge/Dodge-v0", "bridge.gym:tickbridge/Grid-v0"


def rate(name, num_envs, **settings):
    """With random actions. By the wall clock, because Quake II works in a process of its own."""
    with contextlib.closing(gymnasium.make_vec(name, num_envs, **settings)) as envs:
        actions = np.random.default_rng(0).integers(
            envs.single_action_space.n, size=(STEPS, num_envs)
        )
        envs.reset(seed=0)
        for row in actions[:10]:  # loads the kernels
            envs.step(row)
        start = time.perf_counter()
        for row in actions:
            envs.step(row)
        return actions.size / (time.perf_counter() - start)


def main():
    os.sched_setaffinity(0, [CORES[0]])
    ours = {
        "64 mock arenas": functools.partial(rate, DODGE, 64),
        "1,024 mock arenas": functools.partial(rate, DODGE, 1024),
        "1 mock arena": functools.partial(rate, DODGE, 1),
        "1 Quake II": functools.partial(rate, DODGE, 1, engine="quake2"),
        "64 grid worlds": functools.partial(rate, GRID, 64),
        "64 of Gymnasium's batched CartPoles": functools.partial(rate, "CartPole-v1", 64),
    }
    peer = functools.partial(rate, "CartPole-v1", 64, vectorization_mode="sync")
    compare("Gymnasium's make_vec", "steps/s", ("64 CartPoles in a SyncVectorEnv", peer), **ours)


if __name__ == "__main__":
    main()
