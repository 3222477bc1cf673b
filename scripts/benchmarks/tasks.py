"""Steps a second of tasks through Gymnasium, beside ViZDoom's health_gathering, on one core.

Both engines work in processes of their own. Rates are by the wall clock; with --cpu they are by the
processor time of all those processes, which other work on the machine disturbs less.
"""

import contextlib
import functools
import os
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import vizdoom

from bridge.tasks.gather import Gather
from scripts.benchmarks.harness import CORES, compare
from tickbridge import Task, controls, senses

TASK = "bridge.gym:tickbridge/Task-v0"
DOOM_TICS = 4
"""0.114 s of game time, to our 0.1."""


class GatherByCamera(Gather):
    senses = senses.Body(), senses.Rays(32, 24)


class Height(senses.Sense):
    inputs = {"height": (0, 1)}  # noqa: RUF012
    sighted = ()

    def read(self, games):
        return games.players["z"] / 1000


class Hill(Task):
    """As a user would write it: a hook at each step, and a sense in numpy."""

    level = "........\n" * 8
    senses = senses.Body(), senses.Goal(), senses.Rays(8), Height()
    controls = controls.Walk(), controls.Turn(), controls.Jump()

    def reset(self, game, rng):
        game.goal = game.random_point()

    def step(self, game):
        if game.frames % 50 == 49:
            game.goal = game.random_point()

    def reward(self, game):
        return 0.1 * (game.player.distance_to(game.goal) < 80)


def now():
    if "--cpu" not in sys.argv:
        return time.perf_counter()
    children = psutil.Process().children(recursive=True)
    threads = (path for child in children for path in Path(f"/proc/{child.pid}/task").iterdir())
    nanoseconds = sum(int((path / "schedstat").read_text().split()[0]) for path in threads)
    return time.process_time() + nanoseconds / 1e9


def timed(step, actions):
    """Calls a second, once the first few have loaded the kernels. Episodes' ends count."""
    for action in actions[:20]:
        step(action)
    start = now()
    for action in actions:
        step(action)
    return len(actions) / (now() - start)


def doom():
    """At its cheapest with a picture: grey, 160 × 120, no window, and its own API."""
    game = vizdoom.DoomGame()
    game.load_config(str(Path(vizdoom.scenarios_path, "health_gathering.cfg")))
    game.set_window_visible(False)
    game.set_screen_resolution(vizdoom.ScreenResolution.RES_160X120)
    game.set_screen_format(vizdoom.ScreenFormat.GRAY8)
    game.set_objects_info_enabled(True)
    game.set_seed(0)

    def step(action):
        game.make_action(action, DOOM_TICS)
        if game.is_episode_finished():
            game.new_episode()
        game.get_state()

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        game.init()
        with contextlib.closing(game):
            return timed(step, np.random.default_rng(0).integers(2, size=(2500, 3)).tolist())


def single(task, steps):
    def step(action):
        *_, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()

    with gymnasium.make(TASK, task=task) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        return timed(step, [env.action_space.sample() for _ in range(steps)])


def vector(task, steps, games=64):
    with contextlib.closing(gymnasium.make_vec(TASK, games, task=task)) as envs:
        envs.reset(seed=0)
        sizes = envs.single_action_space.nvec
        actions = np.random.default_rng(0).integers(sizes, size=(steps, games, len(sizes)))
        return games * timed(envs.step, actions)


def main():
    os.sched_setaffinity(0, [CORES[0]])
    ours = {}
    for name, task, steps in (
        ("gather", "gather", 5000),
        ("gather by a 32 × 24 camera", GatherByCamera, 500),
        ("a user's task", Hill, 5000),
        ("duel against random", "duel,opponent=random", 3000),
    ):
        ours[f"{name}, 1 game"] = functools.partial(single, task, steps)
        ours[f"{name}, 64 games"] = functools.partial(vector, task, steps // 10)
    peer = "ViZDoom's health_gathering, which draws a picture", doom
    compare("Tasks through Gymnasium", "steps/s", peer, **ours)


if __name__ == "__main__":
    main()
