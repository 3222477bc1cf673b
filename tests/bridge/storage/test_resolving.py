import numpy as np
import pytest

from bridge.dodge.task import dodge_problem
from bridge.storage.brain import Brain, BrainHeader
from bridge.storage.resolving import from_brain, resolve_controller
from controllers import ControllerError, Problem, Spec

DODGE = dodge_problem()
PLUG_IN = """
import numpy as np
from controllers import Controller, Stimulant

class Mine(Controller):
    caution, notes, states = 1, 0, 0
    def state(self):
        return {"notes": self.notes or self.seed}
    def restore(self, state):
        self.notes = int(state["notes"])

class Senses(Stimulant):
    size = 2
"""


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(PLUG_IN)

    def save(controller, seeds=(7,)):
        state = Spec.parse(controller).build(DODGE, seeds).state()
        brain = Brain(BrainHeader(controller, DODGE, len(seeds), "id", 1), state)
        brain.write(tmp_path / "a.brain")
        return brain

    return save


def test_a_brain_brings_its_parameters_and_takes_overrides(saved):
    brain = saved("sarn-5,aging=0.001,alpha=0.3")
    spec = resolve_controller("a.brain,alpha=0.20")
    assert (spec.label, str(spec)) == ("a.brain,alpha=0.20", "sarn-5,aging=0.001,alpha=0.2")
    np.testing.assert_equal(spec.build(DODGE, [1]).state(), brain.state)
    assert str(from_brain(brain, Spec("sarn-5"))) == brain.header.controller


@pytest.mark.parametrize("override", ["history=3", "spectral_radius=0.2", "initial_weight=0.1"])
def test_what_the_brain_has_settled_cannot_be_overridden(saved, override):
    saved("sarn-5")
    with pytest.raises(ControllerError, match=f"{override.partition('=')[0]} was settled"):
        resolve_controller(f"a.brain,{override}")


def test_a_plug_ins_code_must_be_named_but_not_its_parameters(saved):
    saved("mine.py:Mine,caution=3,states=20")
    with pytest.raises(ControllerError, match=r"a\.brain,code=mine\.py:Mine"):
        resolve_controller("a.brain")
    (member,) = resolve_controller("a.brain,code=mine.py:Mine").build(DODGE, [0]).members
    assert (member.caution, member.notes, member.states) == (3, 7, 20)
    saved("sarn-5,stimulant=mine.py:Senses")
    with pytest.raises(ControllerError, match="if you trust that code"):
        resolve_controller("a.brain")
    assert resolve_controller("a.brain,stimulant=mine.py:Senses").build(DODGE, [0]).agents == 1


@pytest.mark.parametrize("controller", ["sarn-5", "planner", "mine.py:Mine"])
def test_one_of_several_agents_can_be_picked(saved, controller):
    saved(controller, [4, 5, 6])
    name = "a.brain" if Spec(controller).built_in else f"a.brain,code={controller}"
    with pytest.raises(ControllerError, match="holds 3 independent agents, so it cannot start 2"):
        resolve_controller(name).build(DODGE, [0, 1])
    copies = resolve_controller(f"{name},agent=1").build(DODGE, [5, 5])
    np.testing.assert_equal(copies.state(), Spec(controller).build(DODGE, [5, 5]).state())


def test_each_copy_draws_from_its_own_seed(saved):
    brain = saved("random")
    copies = resolve_controller(brain).build(DODGE, [1, 2])
    np.testing.assert_equal(copies.state(), Spec("random").build(DODGE, [1, 2]).state())


def test_another_problem_is_named_by_how_it_differs(saved):
    saved("random")
    with pytest.raises(ControllerError, match="another problem: inputs 4, not 1"):
        resolve_controller("a.brain").build(Problem((0,), (1,), 3), [0])


def test_the_agents_of_a_shared_policy_cannot_be_picked(saved):
    saved("ppo", [1, 2])
    with pytest.raises(ControllerError, match="share one policy"):
        resolve_controller("a.brain,agent=0")


def test_a_path_is_never_read_as_parameters(saved, tmp_path):
    saved("idle")
    path = tmp_path / "alpha=0.1,gamma=0.9.brain"
    Brain.read("a.brain").write(str(path))
    assert resolve_controller(path).label == str(path)
    assert str(resolve_controller("fighter", dodge=path)) == "fighter,dodge=idle"
