"""Batches on the real engines, and from a brain."""

import pytest

import tickbridge
from bridge.arena.engines import open_arena
from bridge.arena.environment import DodgeEnvironment, scores_in
from bridge.arena.experiment import NAMED
from bridge.dodge.task import dodge_problem
from bridge.env.engines import Launch
from bridge.errors import BridgeError
from bridge.lab.job import Job
from bridge.storage.brain import Brain, BrainHeader
from controllers import Spec
from tests.bridge.lab.support import SHORT, plug_in, run_json
from tests.quake2_quagent.support import require_quake2
from tests.unrealscript.support import make_ut2004


@pytest.fixture
def brain(tmp_path):
    """Has learned to dodge in direct."""
    learner = Spec("sarn-hand").build(dodge_problem(), [1])
    with open_arena("mock", NAMED["direct"], [1]) as arena:
        scores_in(DodgeEnvironment.around(arena, learner.problem), learner, [])
    header = BrainHeader("sarn-hand", learner.problem, 1, "teacher", 1200)
    Brain(header, learner.state()).write(tmp_path / "taught.brain")
    return tmp_path / "taught.brain"


def test_runs_start_from_a_brain_and_never_write_it(brain):
    before = brain.read_bytes()
    (cell,) = run_json("--brain", brain, "--experiment", "direct", "--runs", 3)
    (untaught,) = Job("mock", NAMED["direct"], Spec("sarn-hand")).run([0])
    assert cell["controller"] == "sarn-hand"
    assert cell["windows"][0] > untaught.windows[0].fitness + 0.1
    assert brain.read_bytes() == before


def test_a_brain_stands_beside_other_controllers(brain, capsys):
    named = [f"{brain},alpha=0.2", "sarn-hand"]
    taught, blank = tickbridge.run(controller=named, experiment="direct", runs=3)
    assert [taught["controller"], blank["controller"]] == named
    assert taught["windows"][0] > blank["windows"][0] + 0.1
    assert "the intervals describe that one brain" in capsys.readouterr().err


def test_each_run_of_a_brain_draws_from_its_own_seed():
    learner = Spec("random").build(dodge_problem(), [1])
    brain = Brain(BrainHeader("random", learner.problem, 1, "", 0), learner.state())
    windows = tickbridge.run(brain=brain, experiment=SHORT, runs=4, baselines=False).windows
    assert len({window["moves"] for window in windows}) > 1


def test_a_folder_refuses_a_brain_that_has_learned_on(brain, tmp_path):
    options = {"controller": brain, "experiment": SHORT, "runs": 1, "out": tmp_path / "out"}
    tickbridge.run(**options)
    Brain(Brain.read(brain).header, Spec("sarn-hand").build(dodge_problem(), [2]).state()).write(
        brain
    )
    with pytest.raises(BridgeError, match=r"other settings \(brain:"):
        tickbridge.run(**options)


def test_quake2_gives_a_batch_the_scores_of_its_single_runs():
    require_quake2()
    (cell,) = run_json("--engine", "quake2", "--runs", 1, "--seed", 9, "--no-baselines")
    (score,) = Job("quake2", NAMED["yzd"], Spec("planner")).run([9])
    assert (cell["engine"], cell["overall"]) == ("quake2", score.overall.fitness)
    assert cell["improvement"] is None


def test_ut2004_plays_a_frozen_brain_through_a_daemon(tmp_path, brain):
    (tmp_path / "brief.toml").write_text("duration = 10")
    (cell,) = run_json(
        *("--engine", "ut2004", "--ut2004", make_ut2004(tmp_path, installed=True), "--speed", 8),
        *("--experiment", tmp_path / "brief.toml", "--runs", 1, "--no-baselines"),
        *("--brain", brain, "--frozen", "--vary", "alpha=0.2"),
    )
    # Frozen without the brain it would stand still, and score 0.18.
    assert (cell["engine"], cell["runs"]) == ("ut2004", 1)
    assert cell["overall"] > 0.4


def test_a_ut2004_run_whose_controller_raises_has_no_score(tmp_path):
    controller = Spec.parse(plug_in(tmp_path, fault="raise", at=0))
    folder = make_ut2004(tmp_path, installed=True)
    with pytest.raises(BridgeError, match="ValueError"):
        Job("ut2004", SHORT, controller, launch=Launch(ut2004_folder=folder, speed=8)).run([0])
