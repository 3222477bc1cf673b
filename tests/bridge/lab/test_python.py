"""`tickbridge.run` in scripts and notebooks, and the examples of its page."""

import json
import shlex
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import tickbridge
from bridge.dodge.task import dodge_problem
from bridge.env.loop import seeds_of
from bridge.errors import BridgeError
from bridge.lab.pickling import fingerprint
from bridge.storage.brain import Brain, BrainHeader
from controllers import ControllerError, Spec
from tests.bridge.lab.support import SHORT, run_json
from tests.docs import code_blocks
from tests.support import tickbridge as command

BRIEFLY = {"runs": 1, "baselines": False, "workers": 1}
CELL = """
import tickbridge
class Mine(tickbridge.Controller):
    def act(self, observation, reward):
        return SIDE if observation[0] else 0
SIDE = 1
"""


def defined(source, file="cell"):
    exec(compile(source, file, "exec"), names := {"__name__": "__main__"})
    return names["Mine"]


def test_it_returns_what_the_command_prints():
    results = tickbridge.run("dodge", "sarn-hand", vary={"alpha": [0.1, 0.3]}, runs=2, seed=5)
    options = "--controller", "sarn-hand", "--vary", "alpha=0.1,0.3", "--runs", 2, "--seed", 5
    assert json.loads(json.dumps(results.as_json())) == run_json(*options)
    assert [row["controller"] for row in results.baselines] == ["idle", "random"]
    assert (len(results), len(results.runs), len(results.windows)) == (2, 8, 48)


def test_a_class_is_known_by_its_code_wherever_it_was_typed():
    same = defined("\n\n" + CELL, "another cell")
    assert fingerprint(defined(CELL)) == fingerprint(same)
    for old, new in ("SIDE = 1", "SIDE = 2"), ("else 0", "else 2"):
        assert fingerprint(defined(CELL.replace(old, new))) != fingerprint(same)


def test_two_classes_of_one_name_are_refused():
    with pytest.raises(BridgeError, match="Two different controllers are called 'Mine'"):
        tickbridge.run(controller=[defined(CELL), defined(CELL)])


def test_a_class_that_cannot_be_copied_is_refused():
    mine = defined(CELL)
    mine.lock = threading.Lock()
    with pytest.raises(BridgeError, match=r"name it as file\.py:Class"):
        tickbridge.run(controller=mine, experiment=SHORT)


def test_the_examples_of_the_manual(tmp_path):
    """The runs are cut down to two."""
    for block in code_blocks("batches.md", "sh"):
        for line in block.splitlines():
            if line.startswith("tickbridge") and "--scheduler" not in line:
                steps = ["--steps", 100] if "--task" in line else []
                command(*shlex.split(line)[1:], "--runs", 2, "--workers", 1, *steps, cwd=tmp_path)
    (tmp_path / "script.py").write_text("\n".join(code_blocks("batches.md", "python")))
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert 0.6 < float(done.stdout) < 0.9


def brain_of(controller):
    return Brain(BrainHeader(controller, dodge_problem(), 1, "id", 1), {})


@pytest.mark.parametrize(
    "stored",
    [
        "idle,a.b=trap.py:C",
        "sarn-5,stimulant=trap.py:C",
        "fighter,dodge=trap.py:C",
        "fighter,dodge=sarn-5,dodge.alpha=trap.py:C",
        "fighter,dodge=sarn-5,dodge.stimulant=trap.py:C",
        "fighter,dodge=a.brain,dodge.code=trap.py:C",
    ],
)
def test_no_parameter_in_a_folder_or_a_brain_chooses_code(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("trap.py").write_text("open('sprung', 'w').close()")
    Path("out").mkdir()
    cell = {"sources": {}, "release": "0", "asked": True}
    settings = {"engine": "mock", "experiment": {"name": "yzd"}, "frozen": False}
    task = {"task": "dodge", "settings": settings, "sources": {}, "controllers": {stored: cell}}
    manifest = {"format": 2, "seed": 0, "seeds": [0], "versions": {}, "tasks": {"yzd": task}}
    Path("out/batch.json").write_text(json.dumps(manifest))
    brain_of(stored).write("a.brain")
    for opening in {"out": "out"}, {"controller": "a.brain"}, {"brain": "a.brain"}:
        with pytest.raises((BridgeError, ControllerError), match=r"trap|a\.b|duel"):
            tickbridge.run(**opening, **BRIEFLY)
    assert not Path("sprung").exists()


def test_a_plug_ins_own_parameter_may_be_called_dodge():
    mine = defined(CELL)
    mine.dodge = "right"
    assert tickbridge.run(controller=Spec.of(mine, dodge="left"), **BRIEFLY)[0]["runs"] == 1


def test_brains_without_files_are_told_apart():
    names = ["idle", "strafe"]
    brains = tickbridge.run(controller={name: brain_of(name) for name in names}, **BRIEFLY)
    expected = tickbridge.run(controller=names, **BRIEFLY)
    assert [(row["label"], row["overall"]) for row in brains] == [
        (row["label"], row["overall"]) for row in expected
    ]


def test_labels_need_not_be_text_but_each_needs_its_own_controller():
    assert tickbridge.run(controller={0.5: "idle"}, **BRIEFLY)[0]["label"] == "0.5"
    with pytest.raises(BridgeError, match="'a' and 'b' are both idle"):
        tickbridge.run(controller={"a": "idle", "b": "idle"})


def test_no_two_runs_have_a_game_in_common(tmp_path):
    options = {"experiment": SHORT, "games": 3, "baselines": False, "workers": 1}
    runs = tickbridge.run(controller="random", runs=3, out=tmp_path, **options).runs
    assert len({seed for run in runs for seed in seeds_of(run["seed"], 3)}) == 9
    assert f",2,{runs[2]['seed']}," in (tmp_path / "runs.csv").read_text()
    (alone,) = tickbridge.run(controller="random", runs=1, seed=runs[2]["seed"], **options)
    assert alone["overall"] == runs[2]["overall"]


def test_training_again_reads_a_plug_in_that_was_edited(tmp_path):
    for version in 1, 20:
        hooks = f"    version = {version}\n    state = restore = lambda *_: {{}}\n"
        (tmp_path / "mine.py").write_text(CELL.replace("SIDE = 1\n", hooks).replace("SIDE", "1"))
        training = tickbridge.train("dodge", controller=f"{tmp_path}/mine.py:Mine", steps=5)
        assert training.brain.header.version == version
