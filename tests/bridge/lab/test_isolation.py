"""A seed's score is the same alone, in a batch, and with any number of workers."""

import random
import sys

import numpy as np
import pytest

import tickbridge
from bridge.lab import pool
from bridge.lab.job import Job
from controllers import BatchController, Controller, Spec
from controllers.seeds import nth_seed
from tests.bridge.lab.support import SHORT

SEEDS = [nth_seed(0, run) for run in range(4)]

LEAKY = """
import random
import numpy as np
import memory
from controllers import BatchController, Controller

TICKS = [0]

class CommonWeights(BatchController):
    weight = 0
    def act(self, observations, rewards, did, status):
        self.weight += int(np.abs(observations).sum())
        return np.full(self.agents, self.weight // 500 % 3)

class OnClass(Controller):
    def act(self, observation, reward):
        OnClass.ticks = getattr(OnClass, "ticks", 0) + 1
        return int(OnClass.ticks > 250)

class OnModule(Controller):
    def act(self, observation, reward):
        TICKS[0] += 1
        return int(TICKS[0] > 250)

class OnNeighbour(Controller):
    def act(self, observation, reward):
        memory.ticks += 1
        return int(memory.ticks > 250)

class OnGlobalGenerators(Controller):
    def act(self, observation, reward):
        return random.randrange(2) + np.random.randint(2)
"""
KINDS = "CommonWeights", "OnClass", "OnModule", "OnNeighbour", "OnGlobalGenerators"

TICKS = []


class GivenAsAClass(Controller):
    def act(self, observation, reward):
        TICKS.append(1)
        type(self).ticks = getattr(self, "ticks", 0) + 1
        return int(len(TICKS) + self.ticks > 500)


class Shared(BatchController):
    shared = True
    weight = 0

    def act(self, observations, rewards, did, status):
        self.weight += int(np.abs(observations).sum())
        return np.full(self.agents, self.weight // 500 % 3)


@pytest.fixture
def leaky(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "leaky.py").write_text(LEAKY)
    (tmp_path / "memory.py").write_text("ticks = 0")
    yield [*(f"{tmp_path / 'leaky.py'}:{kind}" for kind in KINDS), GivenAsAClass, Shared, "ppo"]
    sys.modules.pop("memory", None)


def test_no_run_leaks_into_another(leaky, monkeypatch):
    monkeypatch.setattr(pool, "HEAD_START", 0)
    jobs = [Job("mock", SHORT, Spec.of(controller)) for controller in leaky]
    alone = [[job.run([seed])[0] for seed in SEEDS] for job in jobs]
    assert [job.run(SEEDS[::-1])[::-1] for job in jobs] == alone
    for workers in 1, 2:
        options = {"runs": len(SEEDS), "workers": workers, "baselines": False}
        results = tickbridge.run(controller=leaky, experiment=SHORT, **options)
        assert [cell.scores for cell in results.batch.cells] == [dict(enumerate(s)) for s in alone]


def test_the_callers_own_state_is_left_as_it_was():
    before = random.getstate(), np.random.get_state()[1].tolist()
    Job("mock", SHORT, Spec.of(GivenAsAClass)).run([1])
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    assert TICKS == []


def test_only_independent_built_ins_on_the_mock_are_played_together():
    def batches(engine, name, **options):
        return Job(engine, SHORT, Spec.of(name), **options).batches

    assert all(batches("mock", name) for name in ("sarn-40", "planner", "random"))
    assert not any(batches("mock", name) for name in ("ppo", Shared, GivenAsAClass))
    assert not batches("quake2", "sarn-40")
    assert not batches("mock", "sarn-40", games=2)


def test_a_second_call_sees_other_files_of_the_same_names(tmp_path):
    scores = []
    for side in 0, 1:
        (folder := tmp_path / str(side)).mkdir()
        (folder / "choice.py").write_text(f"SIDE = {side}")
        (folder / "mine.py").write_text(
            "import choice, tickbridge\n"
            "class Mine(tickbridge.Controller):\n"
            "    def act(self, observation, reward): return choice.SIDE\n"
        )
        name = f"{folder / 'mine.py'}:Mine"
        scores += tickbridge.run(controller=name, experiment=SHORT, runs=1, baselines=False)
    assert scores[0]["overall"] > scores[1]["overall"] == 0
