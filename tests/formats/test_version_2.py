"""What releases from 0.2.0 on have stored, with `make.py`, must open whole in this one."""

import json
import shutil
from pathlib import Path

import pytest

from bridge.daemon.replay import Replayed, replay
from bridge.storage.brain import Brain
from controllers import Spec
from tests.formats.make import RUN, TRAIN, play_on
from tests.support import tickbridge

INEXACT = "shared"
"""ppo's last digits depend on the processor's matrix routines."""


@pytest.fixture(params=["0.2.0"], autouse=True)
def stored(request, tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name(f"{request.param}.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def test_sessions_go_on_where_they_stopped():
    expected, found = json.loads(Path("next-actions.json").read_text()), play_on("state")
    before, now = (
        list(map(float, " ".join(each.pop(INEXACT)).split())) for each in (expected, found)
    )
    assert now == pytest.approx(before, abs=1e-4)
    assert found == expected


def test_brains_load_whole():
    brains = list(map(Brain.read, Path().glob("*.brain")))
    assert len(brains) == 4
    for brain in brains:
        header = brain.header
        controller = Spec.parse(header.controller).build(header.problem, range(header.agents))
        brain.copy_into(controller)
        loaded = controller.state()
        assert all(loaded[name].tobytes() == array.tobytes() for name, array in brain.state.items())


@pytest.mark.parametrize(
    ("name", "ticks"), {"dodge": 60, "parts": 20, "mixed": 20, INEXACT: 20}.items()
)
def test_recordings_replay(name, ticks):
    steps = [step for step in replay(Path(f"{name}.ticks")) if isinstance(step, Replayed)]
    assert len(steps) == ticks
    assert name == INEXACT or not any(step.differs for step in steps)


def test_a_batchs_folder_gives_its_results_again():
    done = tickbridge(*RUN, "--steps", 100, "--json")
    before = json.loads(Path("printed.json").read_text())
    for now, then in zip(json.loads(done.stdout), before, strict=True):
        assert {key: now[key] for key in then} == then
    assert "12 of 12 runs are already in" in done.stderr


def test_a_training_goes_on_and_its_curve_grows():
    before = Path("curve/curve.csv").read_text().splitlines()
    training = json.loads(tickbridge(*TRAIN, "--games", 2, "--steps", 200, "--json").stdout)
    after = Path("curve/curve.csv").read_text().splitlines()
    assert training["total_steps"] == 800
    assert after[: len(before)] == before != after
