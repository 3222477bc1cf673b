import asyncio
import json
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import tickbridge as api
from bridge.errors import BridgeError
from bridge.lab.training import self_play, trainer
from controllers import ControllerError
from controllers.ppo import DIAGNOSTICS
from tests.bridge.daemon.support import Peer
from tests.quake2_quagent.support import require_quake2
from tests.support import eventually, listening, running, tickbridge
from tickbridge import train

POLE = "gym:CartPole-v1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


class Counter(api.BatchController):
    """Counts its ticks, and answers 0. What it has seen is left in `first_inputs`."""

    shared = True
    first_inputs = []  # noqa: RUF012

    def __init__(self, problem, seeds):
        super().__init__(problem, seeds)
        self.ticks = self.keep("ticks", np.zeros(()))

    def act(self, observations, rewards, did, status):
        self.ticks += not self.frozen
        self.first_inputs.extend(map(tuple, observations[status == api.Status.FIRST]))
        return self.actions

    def insight(self, agent=0):
        return {"=ticks": self.ticks, "steps": self.ticks}


def steps_in(path):
    return api.Brain.read(path).header.ticks if path.exists() else 0


def test_the_command_learns_and_keeps_its_curve(folder):
    options = "train", "--task", POLE, "--brain", "p.brain", "--out", "out", "--games", 16
    first = tickbridge(*options, "--steps", 8000)
    assert first.stderr.count(" steps ") == 10
    assert first.stdout.count("*") == 60
    second = json.loads(tickbridge(*options, "--steps", 16_000, "--json").stdout)
    assert (second["task"], second["controller"]) == (POLE, "ppo")
    assert (second["steps"], second["total_steps"]) == (16_000, 24_000)
    assert second["metrics"]["return"] > 100  # 22 by chance
    curve = pd.read_csv("out/curve.csv")
    assert len(curve) == 200
    assert curve.steps.is_monotonic_increasing
    assert curve.elapsed.is_monotonic_increasing
    assert {"return", "reward", *DIAGNOSTICS} < set(curve)
    assert Image.open("out/curve.png").width > 1000
    assert (folder / "p.brain").stat().st_size < 500_000


def test_a_seed_decides_the_brain_with_or_without_a_second_thread(folder, monkeypatch):
    for name, seed, threaded_rows in ("a", 1, 1), ("b", 1, 1000), ("c", 2, 1):
        monkeypatch.setattr(trainer, "THREADED_ROWS", threaded_rows)
        train(POLE, f"{name}.brain", steps=2000, seed=seed)
    a, b, c = ((folder / f"{name}.brain").read_bytes() for name in "abc")
    assert a == b != c


def test_going_on_plays_other_episodes_with_any_number_of_games(folder):
    Counter.first_inputs.clear()
    for games in 4, 4, 2:
        training = train(POLE, "c.brain", controller=Counter, steps=200, games=games)
    assert training.brain.state["ticks"] == 51 + 51 + 101
    assert len(set(Counter.first_inputs)) == len(Counter.first_inputs) > 30


def test_it_takes_a_class_inside_a_running_loop_and_gives_tables():
    async def cell():
        return train(POLE, controller=Counter, steps=np.int64(400), games=2, out="out")

    training = asyncio.run(cell())
    assert pd.DataFrame(training.curve).steps.iloc[-1] == 400
    assert pd.json_normalize(training.as_json())["metrics.return"].item() > 5
    assert {"'=ticks", "learner_steps"} < set(pd.read_csv("out/curve.csv"))


@pytest.mark.parametrize(
    ("controller", "name", "games"),
    [(None, "planner", 1), ("q-learning", "q-learning", 1), ("ppo", "ppo", 64)],
)
def test_a_short_training_on_dodge_still_has_a_score(controller, name, games):
    training = train("dodge", "d.brain", controller=controller, steps=64)
    assert (training.controller, training.games, training.total_steps) == (name, games, 64)
    assert 0 < training.metrics["overall"] <= 1
    assert train("dodge", "d.brain", steps=64).controller == name


def test_a_brain_can_start_another_and_have_parameters_changed(folder):
    train(POLE, "a.brain", controller="ppo,hidden=8", steps=640)
    before = (folder / "a.brain").read_bytes()
    for _ in range(2):
        copy = train(POLE, "b.brain", controller="a.brain,learning_rate=0", steps=640)
    assert (copy.controller, copy.total_steps) == ("ppo,hidden=8,learning_rate=0", 1280)
    assert (folder / "a.brain").read_bytes() == before
    original = api.Brain.read(folder / "a.brain")
    np.testing.assert_equal(copy.brain.state["weights"], original.state["weights"])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_kill_leaves_the_last_save_and_ctrl_c_saves_the_last_step(folder):
    command = "train", "--task", POLE, "--brain", "p.brain", "--steps", 10**9, "--out", "out"
    with running(*command) as process:
        eventually(lambda: steps_in(folder / "p.brain"))
        process.kill()
    killed = steps_in(folder / "p.brain")
    with running(*command, stderr=subprocess.PIPE) as process:
        saved = eventually(lambda: (now := steps_in(folder / "p.brain")) > killed and now)
        process.send_signal(signal.SIGINT)
        assert "the same command goes on from p.brain" in process.stderr.read()
        assert process.wait() == 130
    assert pd.read_csv("out/curve.csv").steps.iloc[-1] == steps_in(folder / "p.brain") >= saved
    assert (folder / "out" / "curve.png").exists()


def test_an_interrupt_waits_for_the_learners_step_to_end(folder):
    class Interrupted(Counter):
        def act(self, *step):
            if self.ticks == 20:
                signal.raise_signal(signal.SIGINT)
            return super().act(*step)

    with pytest.raises(KeyboardInterrupt):
        train(POLE, "c.brain", controller=Interrupted, games=1)
    assert api.Brain.read(folder / "c.brain").state["ticks"] == 21


def test_a_brain_that_a_daemon_or_a_training_has_is_refused():
    def second_training(_point=None):
        with pytest.raises(BridgeError, match="is being trained"):
            train("dodge", "d.brain", steps=1)

    train("dodge", "d.brain", controller="q-learning", steps=1, progress=second_training)
    with listening("serve", "--brain", "d.brain") as (_, port), Peer(port) as peer:
        assert peer.hello()["tag"] == "welcome"
        second_training()


def test_a_file_that_is_replaced_meanwhile_is_kept_and_so_is_the_training(folder):
    def replace_it(_point):
        (folder / "p.brain").write_text("someone's")

    with pytest.raises(BridgeError, match="was replaced"):
        train(POLE, "p.brain", steps=640, progress=replace_it)
    assert (folder / "p.brain").read_text() == "someone's"
    (beside,) = folder.glob("p.*.brain")
    assert steps_in(beside)


class Forgetful(api.Controller):
    def act(self, observation, reward):
        return 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"task": "gym:Acrobot-v1"}, "another problem"),
        ({"controller": "ppo"}, "made with the controller 'sarn-5'"),
        ({"games": 3}, "1 independent agent"),
        ({"steps": 0}, "steps must be"),
        ({"brain": "out/curve.csv"}, "not a tickbridge brain"),
        ({"brain": "pole"}, "end the brain's name in .brain"),
        ({"brain": "pole.onnx"}, "end the brain's name in .brain"),
        ({"brain": "new.brain"}, "curve of another brain"),
        ({"brain": "new.brain", "controller": Forgetful}, "keeps nothing"),
    ],
)
def test_what_would_spoil_a_brain_or_its_curve_is_refused(folder, changes, cause, monkeypatch):
    def contents():
        files = (file for file in folder.rglob("*.*") if not file.name.startswith("."))
        return {file: file.read_bytes() for file in files}

    monkeypatch.setattr(trainer.CurveFolder, "draw", lambda *_: None)
    settings = {"task": POLE, "brain": "s.brain", "controller": "sarn-5", "steps": 5, "out": "out"}
    train(**settings)
    before = contents()
    with pytest.raises((BridgeError, ControllerError), match=cause):
        train(**settings | changes)
    assert contents() == before


def test_self_is_one_of_the_learners_earlier_copies(monkeypatch):
    require_quake2()
    for name, value in {"COPY_STEPS": 20, "SWAP_STEPS": 4, "COPIES": 3}.items():
        monkeypatch.setattr(self_play, name, value)
    ages = {False: [], True: []}

    class Aging(Counter):
        def act(self, *step):
            ages[self.frozen].append(self.ticks.item())
            return super().act(*step)

    training = train("duel,opponent=self,seconds=2", controller=Aging, steps=200, games=2)
    assert training.task == "duel,opponent=self,seconds=2"
    assert {"frags", "deaths"} < training.metrics.keys()
    lags = np.array(ages[False][1:101]) - ages[True][:100]
    assert 0 <= lags.min() < 5 < 10 < lags.max() < 35
    assert len(set(ages[True])) > 8
