import itertools
import sys
import time

import numpy as np
import pytest

from bridge.dodge.task import dodge_problem
from controllers import BatchController, Controller, Problem, Spec, Stimulant
from controllers.loading import catalogue, check
from tests.support import DODGERS, refusal, tickbridge

ACTIONS, SEED, BATCH, SAVING, TIME = range(5)


class OutOfRange(Controller):
    def act(self, observation, reward):
        return 3 if observation[2] > 150 else 0


class ReturnsNothing(Controller):
    def act(self, observation, reward):
        pass


class TripsInALibrary(Controller):
    def act(self, observation, reward):
        return np.stack([])


class TripsAtAnEpisodesEnd(Controller):
    def act(self, observation, reward):
        return 0

    def end_episode(self, observation, reward, truncated):
        sys.exit("over")


class Unseeded(Controller):
    def act(self, observation, reward):
        return np.random.default_rng().integers(3)


class SharesAGenerator(BatchController):
    def __init__(self, problem, seeds):
        super().__init__(problem, seeds)
        self.random = np.random.default_rng(seeds[0])

    def act(self, observations, rewards, did, status):
        return self.random.integers(3, size=self.agents)


class Counts(Controller):
    count = 0

    def act(self, observation, reward):
        self.count += 1
        return self.count % 2


class NeverRestores(Counts):
    def state(self):
        return {"count": np.array(self.count)}

    def restore(self, state):
        pass


class Restores(NeverRestores):
    def restore(self, state):
        self.count = int(state["count"])


class SavesObjects(Restores):
    def state(self):
        return {"count": {1: 2}}


class Slow(Controller):
    period = 0.01

    def act(self, observation, reward):
        time.sleep(0.011)
        return 0


class TooFewStimuli(Stimulant):
    size = 2

    def stimuli(self, observation):
        return [0.0]


def findings(name, problem=None):
    return list(check.check(Spec.parse(name), problem or dodge_problem()))


@pytest.mark.parametrize("name", [*DODGERS, f"{__name__}:Restores"])
def test_sound_controllers_pass(name):
    assert [finding.passed for finding in findings(f"{name},period=10")] == [True] * 5


@pytest.mark.parametrize("name", ["sarn-40", "planner"])
@pytest.mark.parametrize("problem", [dodge_problem(8), Problem((5.0,), (6.0,), 10, 1000.0)])
def test_general_learners_pass_on_other_problems(name, problem):
    assert all(finding.passed for finding in findings(f"{name},period=10", problem))


@pytest.mark.parametrize(
    ("plug_in", "broken", "words"),
    [
        ("OutOfRange", ACTIONS, "returned 3"),
        ("ReturnsNothing", ACTIONS, "returned None"),
        ("TripsInALibrary", ACTIONS, f"({__file__}, line "),
        ("TripsAtAnEpisodesEnd", ACTIONS, "SystemExit: over"),
        ("Unseeded", SEED, "made from its seed"),
        ("SharesAGenerator", BATCH, "As one of 3 agents"),
        ("Counts", SAVING, "state() must give"),
        ("NeverRestores", SAVING, "restore() take it back"),
        ("SavesObjects", SAVING, "arrays of real numbers"),
    ],
)
def test_each_fault_is_named_by_its_own_check(plug_in, broken, words):
    found = findings(f"{__name__}:{plug_in}")
    assert [finding.passed for finding in found].index(False) == broken
    assert words in found[broken].detail


def test_a_stimulant_is_checked_through_its_learner():
    first, *rest = findings(f"sarn-40,stimulant={__name__}:TooFewStimuli")
    assert "2 finite numbers" in first.detail
    assert [finding.passed for finding in rest] == [None] * 4


def test_a_slow_controller_fails_after_few_ticks(monkeypatch):
    monkeypatch.setattr(check, "SECONDS", 0.1)
    found = findings(f"{__name__}:Slow")
    assert [finding.passed for finding in found] == [True] * 4 + [False]
    assert "in 21 ticks" in found[ACTIONS].detail
    assert "over the period of 10 ms" in found[TIME].detail


def test_the_command_reports_a_failure_without_a_traceback(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "from controllers import Controller\n"
        "class Mine(Controller):\n"
        "    def act(self, observation, reward):\n"
        "        return print('seen') or int(observation[3] > 0)\n"
    )
    done = tickbridge("controllers", "check", f"{file}:Mine", "--inputs", 2, check=False)
    assert done.returncode == 1
    assert done.stdout.startswith("FAILED   valid actions ")
    assert "mine.py, line 4)" in " ".join(done.stdout.split())
    assert done.stderr == f"seen\ntickbridge: {file}:Mine failed: valid actions.\n"


def test_the_command_gives_up_on_a_controller_that_hangs(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "import controllers, time\n"
        "class Mine(controllers.Controller):\n"
        "    def act(self, observation, reward):\n"
        "        time.sleep(600)\n"
    )
    assert "not ended after 1 s" in refusal("controllers", "check", f"{file}:Mine", "--timeout", 1)


def test_the_command_suggests_a_name():
    assert "did you mean planner?" in refusal("controllers", "check", "planer")


def test_the_listing_is_tidy_in_a_pipe():
    lines = tickbridge("controllers").stdout.splitlines()
    assert all(len(line) <= 100 and line == line.rstrip() and line.isascii() for line in lines)
    assert [line.split()[0] for line in lines if line[0] != " "] == list(catalogue.BUILT_INS)
    assert "spectral_radius=0.7" in itertools.chain(*map(str.split, lines))
