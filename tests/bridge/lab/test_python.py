"""`tickbridge.run` in scripts and notebooks, and the examples of its page."""

import json
import shlex
import subprocess
import sys
import threading

import pytest

import tickbridge
from bridge.errors import BridgeError
from bridge.lab.pickling import fingerprint
from tests.bridge.lab.support import SHORT, run_json
from tests.docs import code_blocks
from tests.support import tickbridge as command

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
    """Its Python is a script without a `__main__` guard. The runs are cut down to two."""
    for block in code_blocks("batches.md", "sh"):
        for line in block.splitlines():
            if line.startswith("tickbridge") and "--scheduler" not in line:
                steps = ["--steps", 100] if "--task" in line else []
                command(*shlex.split(line)[1:], "--runs", 2, "--workers", 1, *steps, cwd=tmp_path)
    (tmp_path / "script.py").write_text("\n".join(code_blocks("batches.md", "python")))
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(b"Balancer") == 1
