"""Stores one of each kind of file, as a new release's archive: python -m tests.formats.make"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

import tickbridge as package
from tests.bridge.daemon.support import session
from tests.bridge.vector_engine import VectorEngine
from tests.support import tickbridge

VECTORS = {
    "parts": ("sarn-5", {"agents": 2, "actions": [3, 2]}),
    "mixed": ("random", {"agents": 2, "actions": [3, 2], "continuous": 1}),
    "shared": ("ppo,hidden=8", {"agents": 2, "actions": [3, 2], "continuous": 1}),
    "large": ("planner", {"agents": 25}),
}
RUN = "run", "--task", "dodge", "--task", "gym:CartPole-v1", "--runs", 2, "--out", "results"
TRAIN = "train", "--task", "gym:CartPole-v1", "--brain", "trained.brain", "--out", "curve"


def play_vector(port, name, ticks):
    """The text of each reply."""
    hello, replies = VECTORS[name][1], []
    with VectorEngine(port, session=name, lockstep=1, **hello) as engine:
        assert engine.read().tag == "welcome"
        for n in ticks:
            rows = np.arange(n, n + 3 * hello["agents"]) % 7 / 4 - 0.75
            engine.send_tick(n, rows, terminated=[int(n % 9 == 8)] * hello["agents"])
            replies.append(engine.read().text)
    return replies


def play_on(state):
    """What each session answers next."""
    with package.serve(port=0, state=state) as daemon:
        port = daemon.address.port
        answers = {name: play_vector(port, name, range(20, 30)) for name in VECTORS}
        return answers | {"dodge": session(port, 60, 100, session="dodge")}


def make():
    for name, (controller, _) in VECTORS.items():
        record = None if name == "large" else "."
        with package.serve(controller, port=0, seed=1, state="state", record=record) as daemon:
            play_vector(daemon.address.port, name, range(20))
    with package.serve(port=0, seed=1, state="state", record=".", brain="dodge.brain") as daemon:
        session(daemon.address.port, 0, 60, bye=False, session="dodge")
    tickbridge("sessions", "export", "parts", "parts.brain", "--state", "state")
    tickbridge(*TRAIN, "--controller", "ppo,hidden=8", "--games", 2, "--steps", 600)
    fight = "--task", "duel,seconds=10", "--controller", "fighter", "--steps", 100
    tickbridge("train", *fight, "--brain", "fighter.brain")
    printed = tickbridge(*RUN, "--controller", "sarn-5", "--steps", 100, "--json").stdout
    Path("printed.json").write_text(printed)
    with tempfile.TemporaryDirectory() as scratch:
        answers = play_on(shutil.copytree("state", Path(scratch, "state")))
    Path("next-actions.json").write_text(json.dumps(answers))
    for spare in [*Path().rglob("*.png"), *Path().rglob("*.lock")]:
        spare.unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        make()
        shutil.make_archive(str(Path(__file__).with_name(package.__version__)), "zip")
