import sys

import numpy as np
import pytest

from bridge.dodge.task import dodge_problem
from controllers import ControllerError, Spec, Status
from controllers.loading.spec import for_stored
from tests.controllers.test_built_ins import step

DODGE = dodge_problem()

PLUG_INS = """
from dataclasses import dataclass
import numpy as np
from controllers import BatchController, Controller, Discretiser, Stimulant

class Fixed(Controller):
    period = 0.5
    def __init__(self, problem, seed, action=1):
        self.action = action
    def act(self, observation, reward):
        return self.action

class Counter(Controller):
    count = 0
    def act(self, observation, reward):
        self.count += 1
        return np.int64(self.count % 3)
    def state(self):
        return {"count": self.count}
    def restore(self, state):
        self.count = int(state["count"])

class Unsaveable(Fixed):
    def state(self):
        return {"table": {1: 2}}
    def restore(self, state):
        pass

class HalfHook(Fixed):
    def state(self):
        return {}

@dataclass
class Fields(Controller):
    label: str = "x"
    action: int = 1
    def act(self, observation, reward):
        self.state = "a name that newcomers like"
        return self.action + self.seed

class Attributes(Controller):
    action = 1
    def act(self, observation, reward):
        return self.action

class Lazy(Controller):
    table = {}
    def state(self):
        return self.table
    def restore(self, state):
        self.table = state

class Keeping(BatchController):
    def __init__(self, problem, seeds):
        self.keep("counts", np.zeros(len(seeds)))

class Stray(BatchController):
    def act(self, observations, rewards, did, status):
        return did - 1

class Time(Stimulant):
    size = 2
    def stimuli(self, observation):
        return [observation[1], 5]

class Present(Discretiser):
    size = 2
    def index(self, observation):
        return observation[0] > 0
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "my, folder" / "controllers.py"
    path.parent.mkdir()
    path.write_text(PLUG_INS)
    return path


def build(text, seeds=(0,)):
    return Spec.parse(text).build(DODGE, seeds)


def test_parameters_are_typed_and_ordered():
    spec = Spec.parse("sarn-80, winner_strength=False, aging=1e-3,history=5,")
    assert str(spec) == "sarn-80,aging=0.001,history=5,winner_strength=false"
    assert Spec.parse(str(spec)) == spec


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sarn40", "did you mean sarn-40"),
        ("zzz", "use idle, random"),
        ("sarn-0", "from 1 to"),
        ("sarn-99999", "from 1 to 4000"),
        ("sarn-40,ageing=1", "did you mean aging"),
        ("sarn-40,aging", "name=value"),
        ("sarn-40,aging=1,aging=0", "each once"),
        ("sarn-40,alpha=nan", "alpha must be a number"),
        ("sarn-40,history=2.5", "whole number"),
        ("sarn-40,clip=maybe", "true or false"),
        ("idle,period=0", "period must be"),
        ("missing.py:X", "does not load"),
        ("json:JSONDecoder", "derived from controllers.Controller"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(ControllerError, match=message):
        build(text)


def test_a_file_that_exits_is_named(tmp_path):
    (tmp_path / "script.py").write_text("raise SystemExit")
    with pytest.raises(ControllerError, match="exits when imported"):
        build(f"{tmp_path}/script.py:Mine")


def test_a_file_may_be_called_controllers(file):
    controller = build(f"{file}:Fixed,action=2")
    assert (step(controller, [0] * 4), controller.period) == (2, 0.5)
    assert build(f"{file}:Fixed,period=0.2").period == 0.2
    with pytest.raises(ControllerError, match="speed"):
        build(f"{file}:Fixed,speed=2")


def test_modules_and_entry_points(tmp_path, monkeypatch):
    (tmp_path / "dodgers.py").write_text(PLUG_INS)
    (tmp_path / "dodgers-1.dist-info").mkdir()
    (tmp_path / "dodgers-1.dist-info/METADATA").write_text("Name: dodgers\nVersion: 1\n")
    (tmp_path / "dodgers-1.dist-info/entry_points.txt").write_text(
        "[tickbridge.controllers]\nfixed = dodgers:Fixed\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    assert step(build("dodgers:Fixed"), [0] * 4) == 1
    assert step(build("fixed,action=2"), [0] * 4) == 2


@pytest.mark.parametrize("name", ["Fixed,action=3", "Fixed,action=-1", "Fixed,action=1.0", "Stray"])
def test_nonsense_from_a_plug_in_is_caught(file, name):
    with pytest.raises(ControllerError, match="from 0 to 2"):
        step(build(f"{file}:{name}"), [0] * 4)


def test_one_agents_state_is_copied_to_a_batch(file):
    one, three = build(f"{file}:Counter"), build(f"{file}:Counter", [1, 2, 3])
    step(one, [0] * 4)
    three.restore(one.state())
    assert [member.count for member in three.members] == [1, 1, 1]
    with pytest.raises(ControllerError, match="arrays of real numbers"):
        build(f"{file}:Unsaveable").state()


def test_stimulants_and_discretisers_plug_in(tmp_path):
    (file := tmp_path / "senses.py").write_text(PLUG_INS)
    sarn = build(f"sarn-40,stimulant={file}:Time")
    step(sarn, [1, 0.25, 0, 0])
    assert sarn.insight()["stimuli"].tolist() == [0.25, 1]
    learner = build(f"q-learning,states={file}:Present,alpha=1")
    step(learner, [1, 0, 0, 0], status=Status.FIRST)
    step(learner, [0, 0, 0, 0], reward=-5)
    np.testing.assert_equal(learner.values[0], [[0, 0, 0], [-5, 0, 0]])


@pytest.mark.parametrize("stored", ["a.py:B", "a:B", "fixed", "sarn-40,stimulant=a.py:B"])
def test_a_file_never_chooses_code(stored):
    with pytest.raises(ControllerError, match="--controller"):
        for_stored(stored, None, "It")


def test_a_plug_in_may_have_moved_since_it_was_stored():
    moved = Spec.parse("/new/a.py:B,x=1")
    assert for_stored("old/a.py:B,x=1", moved, "It") == moved
    with pytest.raises(ControllerError, match="was made with"):
        for_stored("old/a.py:B,x=2", moved, "It")


@pytest.mark.parametrize("name", ["Fields", "Attributes"])
def test_parameters_reach_a_class_without_a_constructor_of_its_own(file, name):
    controller = build(f"{file}:{name},action=2")
    assert [step(build(f"{file}:{name}"), [0] * 4), step(controller, [0] * 4)] == [1, 2]
    assert list(controller.state()) == ["agent.count"]
    with pytest.raises(ControllerError, match="typo"):
        build(f"{file}:{name},typo=2")


def test_a_missing_state_hook_is_noticed(file):
    names = "Fixed", "Stray", "Counter", "Keeping"
    lacking = [Spec(f"{file}:{name}").lacks_state_hook(DODGE) for name in names]
    assert lacking == [True, True, False, False]
    with pytest.raises(ControllerError, match="both state"):
        build(f"{file}:HalfHook")


def test_an_agent_with_nothing_saved_does_not_get_anothers_state(file):
    before, after = build(f"{file}:Lazy", [1, 2]), build(f"{file}:Lazy", [1, 2])
    before.members[0].table = {"a": 1}
    after.restore(before.state())
    assert [member.table for member in after.members] == [{"a": 1}, {}]


def test_a_file_may_import_its_neighbours_print_and_wander(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "a_neighbour.py").write_text(PLUG_INS)
    (tmp_path / "mine.py").write_text(
        "import os; os.chdir('..'); print(1); from a_neighbour import *"
    )
    monkeypatch.chdir(tmp_path)
    assert step(build("mine.py:Fixed"), [0] * 4) == 1
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("name", ["controllers.mine:Fixed", "script.py:Fixed"])
def test_a_folder_of_the_users_with_our_packages_name_is_named(name, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "controllers").mkdir()
    (tmp_path / "controllers/mine.py").write_text(PLUG_INS)
    (tmp_path / "script.py").write_text("from controllers.mine import Fixed")
    with pytest.raises(ControllerError, match="own package 'controllers' shadows"):
        build(name)
