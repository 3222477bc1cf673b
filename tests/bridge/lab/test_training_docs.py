"""The examples of docs/training.md, with fewer steps where they are commands."""

import importlib.util
import runpy
import shlex
import subprocess
import sys

import pytest

from tests.docs import code_blocks, save_examples
from tests.quake2_quagent.support import require_quake2
from tests.support import ROOT, tickbridge

*OWN, SB3 = (
    [shlex.split(line) for line in block.splitlines()] for block in code_blocks("training.md", "sh")
)
BRIEFLY = {
    "train": ("--steps", 40, "--games", 2),
    "run": ("--steps", 1, "--runs", 1, "--no-baselines"),
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def briefly(command):
    assert command[0] == "tickbridge"
    return tickbridge(*command[1:], *BRIEFLY[command[1]]).stdout


def test_the_commands():
    require_quake2()
    outputs = [briefly(command) for block in OWN for command in block]
    assert all("duel.brain" in output and "frags" in output for output in outputs)
    assert "has now had 80 steps" in outputs[-1]


def test_the_program(tmp_path):
    save_examples("training.md", tmp_path)
    assert runpy.run_path("pole.py")["training"].metrics["return"] > 300  # 22 by chance


@pytest.mark.skipif(not importlib.util.find_spec("stable_baselines3"), reason="needs PyTorch")
def test_stable_baselines3s_export_is_played():
    require_quake2()
    _install, (_python, script), play = SB3
    subprocess.run([sys.executable, ROOT / script, "--steps", "1", "--games", "8"], check=True)
    assert "sb3.onnx" in briefly(play)
