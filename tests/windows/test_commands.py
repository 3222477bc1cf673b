"""The main commands, once each. Other systems have the whole suite for this."""

import json
import re
import sys
import urllib.request

import pytest

from tests.support import listening, running, tickbridge

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="for scripts/test-windows")


def test_doctor_and_demo():
    assert re.search(r"mock\W+yes", tickbridge("doctor").stdout)
    assert "overall" in tickbridge("demo", "--controller", "sarn-40", "--runs", 2).stdout


def test_train_writes_a_brain(tmp_path):
    brain = tmp_path / "trained.brain"
    tickbridge(
        "train", "--task", "dodge", "--controller", "sarn-40", "--steps", 2400, "--brain", brain
    )
    assert brain.stat().st_size


def test_run_gives_the_figures_that_it_gives_on_linux(tmp_path):
    done = tickbridge(
        *("run", "--controller", "sarn-40", "--experiment", "yzd", "--actions", 8, "--runs", 20),
        *("--json", "--out", tmp_path),
    )
    assert json.loads(done.stdout)[0]["overall"] == pytest.approx(0.5616416727675457, abs=1e-9)
    assert list(tmp_path.glob("*.png"))


def test_a_session_is_served_recorded_replayed_and_exported(tmp_path):
    with listening("serve", "--controller", "sarn-40", "--record", tmp_path / "r") as (_, port):
        tickbridge("engine", "mock", "--connect", f"127.0.0.1:{port}", "--session", "first")
        (recording,) = (tmp_path / "r").iterdir()
        tickbridge("replay", recording)
        tickbridge("sessions", "export", "first", tmp_path / "first.brain")
    assert (
        "yd"
        in tickbridge("run", "--controller", tmp_path / "first.brain", "--experiment", "yd").stdout
    )


def test_play_serves_its_page():
    with running("play", "--no-browser", "--no-record", "--port", 0) as game:
        url = re.search(r"http://\S+", game.stdout.readline())[0]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
            assert b"<canvas" in page.read()


def test_a_quagent_world_is_solved():
    assert tickbridge("quagent", "solve", "--world", "4x3").stdout
