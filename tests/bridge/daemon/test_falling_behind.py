"""Learners that are slow, or never return."""

import signal
import subprocess
import sys

import numpy as np
import pytest

from bridge.address import LOOPBACK, Address
from bridge.arena.experiment import Experiment
from bridge.client.session import run_engine
from bridge.daemon.replay import check_replay
from bridge.daemon.server import serve_in_background
from bridge.daemon.session import Session
from bridge.daemon.settings import Settings
from bridge.env.engines import Launch
from bridge.protocol.lines import Lines
from bridge.storage.snapshot import Snapshot
from controllers import Controller, Spec
from tests.bridge.daemon.support import Peer
from tests.bridge.vector_engine import VectorEngine, words


class Clock:
    """Stands still, but for the time that the learner takes."""

    now = 0.0


class Slow(Controller):
    def __init__(self, problem, seed):
        super().__init__(problem, seed)
        self.heard = []

    def act(self, observation, reward):
        Clock.now += 0.25
        self.heard.append((observation[0], reward))
        return len(self.heard) % 3

    def end_episode(self, observation, reward, truncated):
        self.heard.append(("end", reward))


def send_ahead(tmp_path, monkeypatch, **hello):
    """Ten ticks that each earn 1, of which the sixth ends an episode."""
    monkeypatch.setattr("bridge.daemon.connection.perf_counter", lambda: Clock.now)
    ticks = (f'<ticks n="{n}" terminated="{n == 5:d}">1 {n}</ticks>\n' for n in range(10))
    with (
        serve_in_background(Settings(Spec.of(Slow), record=tmp_path)) as daemon,
        VectorEngine(daemon.address.port, inputs=1, session="a", **hello) as engine,
    ):
        engine.read()
        session = daemon.sessions.leases["a"].session
        engine.socket.sendall("".join(ticks).encode() + b"<bye/>\n")
        *replies, result = (engine.read() for _ in range(11))
    assert [int(reply.get("n")) for reply in replies] == list(range(10))
    assert (result.get("ticks"), result.get("overall")) == ("10", "5.0")
    outcome = check_replay(tmp_path / "a.ticks", Spec.of(Slow))
    assert (outcome.ticks, outcome.difference) == (10, None)
    return session, [n for n, reply in enumerate(replies) if reply.get("skipped")]


def test_a_slow_learner_acts_on_the_newest_tick_and_misses_no_reward_or_end(tmp_path, monkeypatch):
    session, skipped = send_ahead(tmp_path, monkeypatch)
    assert session.controller.members[0].heard == [(0, 0), ("end", 5), (6, 0), (9, 3)]
    assert (skipped, session.late) == ([1, 2, 3, 4, 7, 8], 10)


def test_nothing_is_skipped_in_lockstep(tmp_path, monkeypatch):
    session, skipped = send_ahead(tmp_path, monkeypatch, lockstep=1)
    assert (len(session.controller.members[0].heard), skipped, session.late) == (10, [], 0)


def test_ticks_are_skipped_though_some_agents_episode_ends_at_each(tmp_path, monkeypatch):
    monkeypatch.setattr("bridge.daemon.connection.perf_counter", lambda: Clock.now)
    agents, ticks = 20, 60
    ends = (np.arange(ticks)[:, None] + np.arange(agents)) % agents == 0
    ends[0] = ends[-2:] = False
    lines = [
        f'<ticks n="{n}" terminated="{words(ends[n] * 1)}">{f"1 {n} " * agents}</ticks>\n'
        for n in range(ticks)
    ]
    with (
        serve_in_background(Settings(Spec.of(Slow), record=tmp_path)) as daemon,
        VectorEngine(daemon.address.port, agents, inputs=1, session="a") as engine,
    ):
        engine.read()
        session = daemon.sessions.leases["a"].session
        engine.socket.sendall("".join(lines).encode())
        assert [int(engine.read().get("n")) for _ in lines] == list(range(ticks))
    for member, own_ends in zip(session.controller.members, ends.T, strict=True):
        seen, rewards = zip(*member.heard, strict=True)
        starts = [seen[i + 1] for i, each in enumerate(seen) if each == "end"]
        assert starts == (np.flatnonzero(own_ends) + 1).tolist()
        assert (seen[-1], sum(rewards)) == (ticks - 1, ticks - 1 - len(starts))
        assert len(seen) <= 10
    assert check_replay(tmp_path / "a.ticks", Spec.of(Slow)).difference is None


def test_a_session_saved_amid_skipped_ticks_goes_on_exactly():
    def tick(n):
        return f'<ticks n="{n}" truncated="{n == 2:d} {n == 4:d}">1 {n} 2 -{n}</ticks>'.encode()

    with (
        serve_in_background(Settings()) as daemon,
        VectorEngine(daemon.address.port, 2, 1, "3 2", continuous=1, session="a") as engine,
    ):
        engine.read()
        live = daemon.sessions.leases["a"].session
    assert [b"skipped" in live.answer(tick(n), skip=True) for n in range(6)] == [False] + [True] * 5
    resumed = Session.resume(Snapshot.unpack(b"".join(live.snapshot().pack()), ""), live.spec)
    assert resumed.answer(tick(6)) == live.answer(tick(6))
    assert resumed.snapshot().brain().digest() == live.snapshot().brain().digest()


def test_a_tick_that_takes_several_reads_counts_as_newer_once_it_has_begun():
    lines = Lines(100)
    lines.feed(b'<ticks n="1">0 0</ticks>\n<ticks n="2">0')
    assert lines.next()
    assert lines.comes_next(b"<tick")


def test_both_ends_warn_of_a_learner_that_cannot_keep_to_real_time(daemon, plug_in, logged):
    name = plug_in(" def act(self, o, r):\n  __import__('time').sleep(0.25)\n  return 0")
    with daemon(name) as port:
        brief, address = Experiment("brief", duration=1.5), Address(LOOPBACK, port)
        assert run_engine("mock", brief, address, Launch(real_time=True)).ticks == 15
    events = {event["event"].partition(";")[0]: event for event in logged}
    assert {"falling behind", "the learner is falling behind"} <= events.keys()
    assert events["session ended"]["late"] == 15
    assert events["replies came too late to be performed"]["late"] == 14  # all but the last


HURRIED = """
from bridge import loop
loop.STOP_DEADLINE = 0.5
from bridge.daemon import watchdog
watchdog.STUCK_AFTER = 1
from bridge.cli.app import main
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("hang", "status"),
    [
        ("import time; time.sleep(999)", 0),
        # A lock that is taken twice, by a call that neither lets go of the GIL nor heeds signals.
        (
            "import ctypes as c; lock = c.create_string_buffer(256); "
            "[c.PyDLL(None).pthread_mutex_lock(lock) for _ in 'ab']",
            -9,
        ),
    ],
    ids=["in Python", "in C"],
)
def test_a_plug_in_that_hangs_is_named_and_cannot_prevent_a_stop(plug_in, hang, status):
    name = plug_in(f" def act(self, o, r):\n  {hang}")
    command = [sys.executable, "-c", HURRIED, "serve", "--port", "0", "--controller", name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            with Peer(int(process.stdout.readline().rpartition(b":")[2])) as peer:
                peer.hello()
                peer.socket.sendall(b'<tick n="0" time="0" shots="0" health="0"/>\n')
                assert any(b"plug_in.py" in line and b"in act" in line for line in process.stderr)
                process.send_signal(signal.SIGTERM)
                assert process.wait(60) == status
        finally:
            process.kill()
        assert (b"Killed at the deadline" in process.stderr.read()) == bool(status)
