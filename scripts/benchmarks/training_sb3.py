"""What `ppo` and Stable-Baselines3's PPO spend, on one core, to beat `veteran`. Linux only.

Both train until a round of episodes, one in each game, gives them 70% of the kills. Their networks,
games and settings are the same. It needs: pip install stable-baselines3
"""

import contextlib
import math
import os
import time
from unittest.mock import patch

import tickbridge
from bridge.env.metrics import means
from bridge.lab.training.trainer import GAMES
from bridge.tasks.catalogue import TaskSpec
from controllers.loading.catalogue import keywords
from controllers.ppo import Ppo
from examples.sb3 import train as example
from scripts.benchmarks import harness
from scripts.benchmarks.training import SEEDS, report, share

TASK, TARGET, MOST_STEPS = "duel,opponent=veteran", 70, 1_500_000


class Finished(Exception):
    """The target, or the most steps, have been reached."""


def ours(seed):
    """Trains `ppo`."""
    tickbridge.train(TASK, steps=2 * MOST_STEPS, seed=seed)


def theirs(seed):
    """Trains Stable-Baselines3's PPO with `ppo`'s defaults."""
    given = keywords(Ppo)
    settings = {name: given[name] for name in ("gamma", "gae_lambda", "ent_coef", "n_epochs")} | {
        "clip_range": given["clip_coef"],
        "n_steps": given["batch_size"] // GAMES,
        "batch_size": given["minibatch_size"],
        "learning_rate": lambda left: (
            given["learning_rate"]
            / math.sqrt(1 + (1 - left) * 2 * MOST_STEPS / given["anneal_steps"])
        ),
    }
    with contextlib.closing(example.Games(TASK, GAMES)) as games:
        example.new_model(games, seed, **settings).learn(2 * MOST_STEPS)


def measure(train, seed):
    """Steps, the last share, and CPU time: outside the environment, and with it and its engines."""
    kind, figures = type(TaskSpec.of(TASK).open()), {"steps": 0, "share": 0}
    inside = 0.0

    def timed(method):
        def call(environment, argument):
            nonlocal inside
            start = time.thread_time()
            result = method(environment, argument)
            inside += time.thread_time() - start
            figures["steps"] += environment.rows
            if episodes := environment.metrics():
                figures["share"] = share(means(episodes))
                if figures["share"] >= TARGET or figures["steps"] >= MOST_STEPS:
                    raise Finished
            return result

        return call

    before = os.times()
    with (
        patch.multiple(kind, step=timed(kind.step), reset=timed(kind.reset)),
        contextlib.suppress(Finished),
    ):
        train(seed)
    user, system, *engines, _ = (now - then for now, then in zip(os.times(), before, strict=True))
    outside = user + system - inside
    return figures | {
        "s outside the environment": outside,
        "s in all": user + system + sum(engines),
        "µs a step outside": outside / figures["steps"] * 1e6,
    }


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
