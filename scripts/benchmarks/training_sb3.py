"""What `ppo` and Stable-Baselines3's PPO spend, on one core, to beat `veteran`. Linux only.

Both train in rounds, until a frozen test after one gives them 70% of the kills. Their networks,
games and settings are the same. It needs: pip install stable-baselines3
"""

import contextlib
import math
import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

import tickbridge
from bridge.lab.training.trainer import GAMES
from bridge.tasks.catalogue import TaskSpec
from controllers.loading.catalogue import keywords
from controllers.ppo import Ppo
from examples.sb3 import train as example
from scripts.benchmarks import harness
from scripts.benchmarks.training import SEEDS, report, score, share

TASK, TARGET = "duel,opponent=veteran", 70
ROUND, ROUNDS = 40 * 4096, 6


def ours(seed, folder):
    """Trains `ppo`, and after each round gives what makes its file."""
    while True:
        tickbridge.train(TASK, folder / "ppo.brain", steps=ROUND, seed=seed)
        yield lambda: folder / "ppo.brain"


def theirs(seed, folder):
    """Likewise for Stable-Baselines3's PPO, with `ppo`'s defaults."""
    given, model = keywords(Ppo), None

    def rate(_progress):
        return given["learning_rate"] / math.sqrt(1 + model.num_timesteps / given["anneal_steps"])

    def exported():
        example.export(model, folder / "sb3.onnx")
        return folder / "sb3.onnx"

    settings = {name: given[name] for name in ("gamma", "gae_lambda", "ent_coef", "n_epochs")} | {
        "policy_kwargs": {"net_arch": [given["hidden"]] * 2},
        "clip_range": given["clip_coef"],
        "n_steps": given["batch_size"] // GAMES,
        "batch_size": given["minibatch_size"],
        "learning_rate": given["learning_rate"],
    }
    with contextlib.closing(example.Games(TASK, GAMES)) as games:
        model = example.new_model(games, seed, **settings)
        model.lr_schedule = rate
        while True:
            model.learn(ROUND, reset_num_timesteps=False)
            yield exported


def cpu_seconds():
    """Those of this process, and those of the engines that have ended."""
    user, system, *engines, _ = os.times()
    return np.array([user + system, sum(engines)])


def measure(train, seed):
    """Steps, the last share, and CPU time: outside the environment, and with it and its engines."""
    kind, inside, testing, shares = type(TaskSpec.of(TASK).open()), 0.0, 0.0, [0]

    def timed(method):
        def call(environment, argument):
            nonlocal inside
            start = time.thread_time()
            result = method(environment, argument)
            inside += time.thread_time() - start
            return result

        return call

    start = cpu_seconds()
    with (
        tempfile.TemporaryDirectory() as path,
        contextlib.closing(train(seed, Path(path))) as rounds,
    ):
        while shares[-1] < TARGET and len(shares) <= ROUNDS:
            with patch.multiple(kind, step=timed(kind.step), reset=timed(kind.reset)):
                make_file = next(rounds)
            before = cpu_seconds()
            shares.append(share(score(TASK, make_file(), seed)))
            testing += cpu_seconds() - before
    own, engines = cpu_seconds() - start - testing
    steps = ROUND * (len(shares) - 1)
    figures = {
        "steps": steps,
        "% of the kills": shares[-1],
        "s outside the environment": own - inside,
        "s in all": own + engines,
        "µs a step outside": (own - inside) / steps * 1e6,
    }
    print(train.__name__, seed, np.round(shares[1:]), np.round([*figures.values()], 1), flush=True)
    return figures


def main():
    """Takes turns, and prints each one's figures and the ratios of their means."""
    os.sched_setaffinity(0, harness.CORES[-1:])
    tickbridge.train(TASK, steps=1, games=1)  # so that loading the kernels is not counted
    rounds = [(measure(ours, seed), measure(theirs, seed)) for seed in SEEDS]
    for name in rounds[0][0]:
        own, other = ([figures[name] for figures in side] for side in zip(*rounds, strict=True))
        report(f"ppo, {name}", own)
        report(f"Stable-Baselines3, {name}", other)
        print(f"  theirs / ours: {sum(other) / sum(own):.2f}")


if __name__ == "__main__":
    main()
