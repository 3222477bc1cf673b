"""The daemon loses no learner, and says so where it cannot help that."""

import contextlib
import select
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest

from bridge.daemon.saved import list_saved, remove_saved
from bridge.storage import store
from bridge.storage.brain import Brain
from bridge.storage.container import StorageError
from bridge.storage.files import draft_of
from tests.bridge.daemon.support import Peer, session
from tests.bridge.vector_engine import VectorEngine
from tests.support import eventually, listening

LARGE = 500
"""Agents of sarn-40 that make a session large."""


@pytest.fixture
def brisk(monkeypatch):
    monkeypatch.setattr("bridge.daemon.saving.SAVE_EVERY", 0.05)


def block(brain):
    """Makes every write of a brain fail, as a full disk would."""
    draft = draft_of(brain)
    draft.mkdir()
    return draft


def test_a_brain_that_cannot_be_written_is_kept_until_it_can(daemon, tmp_path, brisk, logged):
    brain = tmp_path / "bot.brain"
    with daemon("random") as port:
        unbroken = session(port, 0, 30, seed=1)
    with daemon("random", brain=brain) as port:
        session(port, 0, 10, seed=1)
        eventually(lambda: brain.exists() and Brain.read(brain).header.ticks == 10)
        session(port, 0, 0)  # by now the first has been written for the last time
        obstacle = block(brain)
        assert session(port, 0, 5) + session(port, 0, 15) == unbroken[10:]
        assert Brain.read(brain).header.ticks == 10
        obstacle.rmdir()
        eventually(lambda: Brain.read(brain).header.ticks == 15)
    assert sum(event["event"].startswith("cannot write the brain") for event in logged) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_stopping_with_anything_unsaved_names_it_and_fails(tmp_path):
    import resource

    options = "--controller", "sarn-40", "--brain", tmp_path / "bot.brain"
    with listening("serve", *options, stderr=subprocess.PIPE) as (process, port):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100, 100))
        session(port, 0, 50, session="monday")
        process.terminate()
        last_words = process.stderr.read().splitlines()[-1]
        assert process.wait() == 1
    assert f"saved the brain {tmp_path / 'bot.brain'}, the session 'monday'" in last_words


def test_a_program_is_told_of_what_is_unsaved_too(daemon, tmp_path):
    block(tmp_path / "bot.brain")
    serving = daemon(brain=tmp_path / "bot.brain")
    with pytest.raises(StorageError, match=r"without having saved the brain"), serving as port:
        session(port, 0, 5)


def test_a_slow_disk_holds_up_only_the_session_that_it_is_slow_for(
    daemon, tmp_path, monkeypatch, brisk
):
    writing, go_on, write = threading.Event(), threading.Event(), store.write_atomically
    monkeypatch.setattr("bridge.daemon.saving.MAX_UNSAVED", 0.3)
    monkeypatch.setattr(
        store, "write_atomically", lambda *a: (writing.set(), go_on.wait(), write(*a))
    )
    rows, n = np.zeros((LARGE, 3)), 0
    with daemon() as port, VectorEngine(port, LARGE, session="large") as large:
        try:
            large.read()
            large.send_tick(n, rows)
            while select.select([large.socket], [], [], 0.5)[0] or not writing.is_set():
                large.read_actions()
                large.send_tick(n := n + 1, rows)
            for start in 0, 20:
                session(port, start, start + 20, session="small")
            eventually(lambda: [row["ticks"] for row in list_saved(tmp_path / "state")] == [40])
        finally:
            go_on.set()
        assert len(large.read_actions()) == LARGE
    assert [row["ticks"] for row in list_saved(tmp_path / "state")] == [40, n + 1]


def test_a_large_session_is_written_once_it_has_played_and_resumes_exactly(daemon, tmp_path):
    rows = np.random.default_rng(0).uniform(-1, 1, (6, LARGE, 3))

    def play(port, ticks, name):
        with VectorEngine(port, LARGE, session=name, seed=1) as engine:
            engine.read()
            return [engine.tick(n, rows[n]) for n in ticks]

    with daemon(record=tmp_path / "record") as port:
        play(port, [], "a")
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 200_000
    with daemon() as port:
        unbroken, start = play(port, range(6), "b"), play(port, range(3), "a")
    with daemon() as port:
        assert start + play(port, range(3, 6), "a") == unbroken
    draft_of(tmp_path / "state/large/a.session").touch()
    for name in "ab":
        remove_saved(tmp_path / "state", name)
    assert not list((tmp_path / "state/large").iterdir())


def test_the_limits_count_the_bytes_of_all_sessions(daemon, plug_in):
    with daemon(limits={"state_mb": 4}) as port, Peer(port) as first, Peer(port) as second:
        assert first.hello(agents=LARGE, inputs=2, actions=3)["tag"] == "welcome"
        assert "--max-state" in second.hello(agents=LARGE, inputs=2, actions=3)["text"]
        first.say("bye")
        with Peer(port) as third:
            assert third.hello(agents=LARGE, inputs=2, actions=3)["tag"] == "welcome"
    with daemon() as port, Peer(port) as peer:
        assert peer.hello(inputs=4096, actions=4096, agents=312)["code"] == "too-many-agents"
    name = plug_in(" def state(self): return {'a': [0.0] * 200_000}\n def restore(self, _): pass")
    with daemon(name, limits={"state_mb": 1}) as port, Peer(port) as peer:
        assert peer.hello()["code"] == "too-many-agents"


def test_sessions_that_overlap_leave_one_brain_and_are_all_in_the_store(daemon, tmp_path):
    brain = tmp_path / "brains" / "bot.brain"
    with daemon(brain=brain) as port, contextlib.ExitStack() as stack:
        for _ in range(20):
            peer = stack.enter_context(Peer(port))
            peer.hello(), peer.play(0, 3)
    assert list(brain.parent.glob("bot*")) == [brain]
    assert [row["ticks"] for row in list_saved(tmp_path / "state")] == [3] * 20


def test_evictions_are_logged(daemon, plug_in, logged):
    with daemon(limits={"saved": 1}) as port:
        for _ in range(3):
            session(port, 0, 1)
    with daemon(plug_in(" def act(self, o, r): return 0"), limits={"agents": 1}) as port:
        for name in "ab":
            session(port, 0, 1, session=name)
    evictions = [event for event in logged if "evicted" in event["event"]]
    assert ["memory" in event["event"] for event in evictions] == [False, False, True]
    assert evictions[-1]["session"] == "a"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a folder that nobody can write")
def test_a_folder_that_cannot_take_recordings_is_refused_at_start(daemon, tmp_path):
    (tmp_path / "record").symlink_to("/proc")
    with pytest.raises(StorageError, match="Cannot write"), daemon(record=tmp_path / "record"):
        pass


IMPATIENT = """
import os, signal, threading
from bridge.storage.store import Store
save = Store.save
def interrupted(*arguments):
    os.kill(os.getpid(), signal.SIGINT)
    threading.Event().wait(0.3)
    save(*arguments)
Store.save = interrupted
from bridge.daemon import saving
saving.SAVE_EVERY = saving.MAX_UNSAVED = 999
from tickbridge.__main__ import main
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_second_ctrl_c_does_not_break_off_the_last_save(tmp_path):
    options = "--port", "0", "--controller", "idle", "--state", tmp_path
    command = [sys.executable, "-c", IMPATIENT, "serve", *options]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as process,
        Peer(int(process.stdout.readline().rpartition(b":")[2])) as peer,
    ):
        peer.hello(), peer.play(0, 9)
        process.terminate()
        assert process.wait(60) == 0
    assert [row["ticks"] for row in list_saved(tmp_path)] == [9]


def test_a_store_that_lags_behind_the_brain_does_not_set_it_back(daemon, tmp_path):
    brain, old = tmp_path / "bot.brain", tmp_path / "old"
    with daemon(brain=brain) as port:
        session(port, 0, 10, session="a")
    shutil.copytree(tmp_path / "state", old)
    with daemon(brain=brain) as port:
        session(port, 10, 200, session="a")
    learned = Brain.read(brain)
    with daemon(brain=brain, state=old) as port:
        session(port, 0, 0, session="a")
    now = Brain.read(brain)
    assert (now.header, now.digest()) == (learned.header, learned.digest())


def test_a_learner_that_changes_size_on_a_full_disk_keeps_its_latest_state(
    daemon, tmp_path, plug_in, brisk, monkeypatch
):
    name = plug_in(
        " k = 0\n def act(self, o, r):\n  self.k += 1\n  return 0\n def restore(self, _): pass\n"
        " def state(self): return {'a': __import__('numpy').zeros(300_000 * (self.k < 5))}"
    )
    tried, full, save = [], threading.Event(), store.Store.save

    def save_unless_full(self, snapshots, released=()):
        tried.extend(snapshot.progress.ticks for snapshot in snapshots)
        if full.is_set() and any(snapshot.size >= store.LARGE for snapshot in snapshots):
            raise StorageError("full")
        save(self, snapshots, released)

    monkeypatch.setattr(store.Store, "save", save_unless_full)
    full.set()
    with daemon(name) as port, Peer(port) as peer:
        peer.hello(session="a"), peer.play(0, 3)
        eventually(lambda: 3 in tried)
        peer.play(3, 9), peer.say("bye")
        eventually(lambda: [row["ticks"] for row in list_saved(tmp_path / "state")] == [9])
        full.clear()
    assert [row["ticks"] for row in list_saved(tmp_path / "state")] == [9]
