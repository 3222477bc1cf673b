"""Steps a second of our Gymnasium environments, beside CartPole. One core, interleaved rounds."""

import contextlib
import statistics
import time
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv

from bridge.cli.output import print_table

ROUNDS = 5
STEPS = 2500
"""Over two episodes of the dodge task, so that scoring and resetting are counted."""
PEER = "CartPole, SyncVectorEnv"
DODGE, GRID = "bridge.gym:tickbridge/Dodge-v0", "bridge.gym:tickbridge/Grid-v0"
CASES: dict[str, tuple[str, int, dict[str, Any]]] = {
    PEER: ("CartPole-v1", 64, {"vectorization_mode": "sync"}),
    "CartPole, batched in numpy": ("CartPole-v1", 64, {}),
    "dodge, mock": (DODGE, 64, {}),
    "dodge, mock, one": (DODGE, 1, {}),
    "dodge, mock, many": (DODGE, 1024, {}),
    "dodge, Quake II": (DODGE, 1, {"engine": "quake2"}),
    "grid, 4x3": (GRID, 64, {}),
}


def rate(envs: VectorEnv[Any, Any, Any], seed: int) -> float:
    """With random actions. By the wall clock, because Quake II works in a process of its own."""
    choices = envs.single_action_space
    assert isinstance(choices, gymnasium.spaces.Discrete)
    actions = np.random.default_rng(seed).integers(choices.n, size=(STEPS, envs.num_envs))
    start = time.perf_counter()
    envs.reset(seed=seed)
    for row in actions:
        envs.step(row)
    return actions.size / (time.perf_counter() - start)


def main() -> None:
    with contextlib.ExitStack() as stack:
        batches = {
            name: stack.enter_context(contextlib.closing(gymnasium.make_vec(id, count, **settings)))
            for name, (id, count, settings) in CASES.items()
        }
        _warm_up, *rounds = (
            {name: rate(envs, seed) for name, envs in batches.items()} for seed in range(1 + ROUNDS)
        )
    rows = []
    for name, envs in batches.items():
        ratios = [rates[name] / rates[PEER] for rates in rounds]
        rows.append(
            [
                name,
                str(envs.num_envs),
                f"{statistics.median(rates[name] for rates in rounds):,.0f}",
                f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
            ]
        )
    print_table(["environment", "num_envs", "steps/s", "times the first"], rows)


if __name__ == "__main__":
    main()
