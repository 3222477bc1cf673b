"""What a release has stored must open whole in this one. Each archive is a release's work."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
import safetensors.numpy

from bridge.daemon.replay import Replayed, replay
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.storage.brain import Brain
from controllers import Spec
from tests.bridge.daemon.support import session
from tests.bridge.vector_engine import VectorEngine
from tests.support import tickbridge


@pytest.fixture(params=["0.1.0"])
def stored(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"{request.param}.zip"), tmp_path)
    return tmp_path


def test_sessions_go_on_where_they_stopped(stored):
    expected = json.loads((stored / "next-actions.json").read_text())
    with serve_in_background(Settings(state=stored / "state")) as daemon:
        port = daemon.address.port
        assert {name: session(port, 145, 200, session=name) for name in expected} == expected
        with VectorEngine(port, 2, session="vector") as engine:
            assert engine.read().get("resumed") == "1"
            assert engine.bye().get("ticks") == "20"


def test_brains_load_whole(stored):
    brains = list(map(Brain.read, stored.glob("*.brain")))
    assert len(brains) == 8
    for brain in brains:
        header = brain.header
        controller = Spec.parse(header.controller).build(header.problem, range(header.agents))
        brain.copy_into(controller)
        loaded = controller.state()
        assert all(loaded[name].tobytes() == array.tobytes() for name, array in brain.state.items())


def test_recordings_replay(stored):
    steps = [step for path in stored.glob("*.ticks") for step in replay(path)]
    assert [step.differs for step in steps if isinstance(step, Replayed)] == [False] * (
        7 * 145 + 20
    )


def test_a_batchs_folder_gives_its_results_again(stored):
    done = tickbridge("run", "--runs", 3, "--out", stored / "results", "--json")
    (now,), (then,) = json.loads(done.stdout), json.loads((stored / "printed.json").read_text())
    assert {key: now[key] for key in then} == then
    assert "9 of 9 runs are already in" in done.stderr


def test_a_batchs_folder_grows_as_a_new_one_would(stored):
    tickbridge("run", "--runs", 4, "--out", stored / "results")
    tickbridge("run", "--runs", 4, "--out", stored / "new", "--controller", "sarn-40")
    for name in "runs.csv", "windows.csv", "summary.json":
        assert (stored / "results" / name).read_bytes() == (stored / "new" / name).read_bytes()
    assert json.loads((stored / "results" / "batch.json").read_text())["format"] == 2


def test_saved_scores_are_migrated_whole(stored):
    with contextlib.closing(sqlite3.connect(stored / "state/sessions.sqlite")) as database:
        before = dict(database.execute("SELECT name, snapshot FROM sessions"))
    listed = tickbridge("sessions", "list", "--json", "--state", stored / "state").stdout
    rows = {row["session"]: row for row in json.loads(listed)}
    assert rows.keys() == before.keys()
    for name, data in before.items():
        header = json.loads(data.split(b"\n")[1])
        assert (rows[name]["ticks"], rows[name]["fitness"]) == (header["ticks"], header["fitness"])
    rewards, steps = safetensors.numpy.load(before["vector"].split(b"\n", 2)[2])["totals"].sum(0)
    assert rows["vector"]["metrics"] == {"reward": rewards / steps}
