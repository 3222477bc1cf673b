import contextlib
import json
import random
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from bridge.address import LOOPBACK, Address
from bridge.arena.environment import Dodge
from bridge.arena.experiment import NAMED
from bridge.client.link import Link
from bridge.client.session import dodge_proxy, run_engine
from bridge.env.engines import Launch
from bridge.env.loop import interact
from bridge.errors import BridgeError
from bridge.protocol.messages import Hello
from bridge.storage.brain import Brain
from bridge.storage.store import Store
from quake2_quagent.errors import Quake2Error
from tests.bridge.daemon.support import Peer, session
from tests.quake2_quagent.support import require_quake2
from tests.support import eventually, listening, tickbridge

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


class Game:
    """An experiment in lockstep that a test moves on tick by tick."""

    def __init__(self, environment, link):
        self.environment, self.finish = environment, link.finish
        self.proxy = dodge_proxy(environment, link)
        self.ticks = islice(interact(environment, self.proxy, [9]), 1200)


@contextlib.contextmanager
def driver(port, engine="mock", **hello):
    with (
        Dodge(experiment="yd", engine=engine).open(1, Launch()) as environment,
        Link(Address(LOOPBACK, port), Hello(seed=9, lockstep=True, **hello)) as link,
    ):
        yield Game(environment, link)


def steps(game, count=None):
    return [game.proxy.actions.item() for _ in islice(game.ticks, count)]


def whole_run(port):
    with driver(port) as lockstep:
        return steps(lockstep), lockstep.finish()


def saved(folder, name):
    with contextlib.closing(Store(folder)) as store:
        return store.load(name)


@contextlib.contextmanager
def flaky_proxy(port, seed):
    """Passes lines to and fro, and cuts each connection at a random byte."""
    draws, cuts = random.Random(seed), []

    def relay(engine):
        budget = draws.choice([draws.randrange(400), draws.randrange(20_000)])
        with engine, socket.create_connection((LOOPBACK, port)) as daemon:
            ends = [(engine.makefile("rb"), daemon), (daemon.makefile("rb"), engine)]
            with ends[0][0], ends[1][0]:
                while budget > 0 and (line := ends[0][0].readline()):
                    ends[0][1].sendall(line[:budget])
                    budget -= len(line)
                    ends.reverse()
        cuts.append(budget)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                relay(listener.accept()[0])

    with socket.create_server((LOOPBACK, 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1], cuts


@pytest.mark.parametrize("name", ["random", "q-learning", "sarn-40", "planner", "ppo"])
def test_a_run_cut_at_random_bytes_equals_the_unbroken_run(daemon, name):
    with daemon(name) as port, flaky_proxy(port, seed=name) as (flaky, cuts):
        assert whole_run(flaky) == whole_run(port)
    assert len(cuts) > 10


@posix_only
def test_a_run_cut_by_sigterm_and_a_restart_equals_the_unbroken_run():
    with contextlib.ExitStack() as stack, ThreadPoolExecutor() as pool:
        process, port = stack.enter_context(listening("serve"))
        expected = whole_run(port)
        lockstep = stack.enter_context(driver(port))
        actions = steps(lockstep, 300)
        rest = pool.submit(steps, lockstep)
        process.terminate()
        assert process.wait() == 0
        stack.enter_context(listening("serve", port=port))
        assert (actions + rest.result(), lockstep.finish()) == expected


@posix_only
def test_kill_9_leaves_every_file_readable(tmp_path):
    options = "--state", tmp_path, "--record", tmp_path, "--brain", tmp_path / "brain"
    draws, ticks = random.Random(1), 0
    for _ in range(4):
        with listening("serve", *options) as (process, port):
            session(port, ticks, ticks + 5, session="a", bye=False)
            eventually(lambda: (s := saved(tmp_path, "a")) and s.progress.ticks > ticks)  # noqa: B023
            threading.Timer(draws.uniform(0.05, 0.4), process.kill).start()
            # Each of these short connections has the daemon write all three kinds of file.
            with contextlib.suppress(OSError, TypeError, SyntaxError):
                while True:
                    ticks += 5
                    session(port, ticks, ticks + 5, session="a", bye=False)
            assert process.wait() == -9
        ticks = saved(tmp_path, "a").progress.ticks
        assert Brain.read(tmp_path / "brain").header.ticks > 0
    assert "all as recorded" in tickbridge("replay", tmp_path / "a.ticks").stdout


def test_a_connected_session_is_saved_as_it_goes(daemon, tmp_path):
    with daemon() as port, Peer(port) as peer:
        peer.hello(session="a")
        peer.play(0, 40)
        eventually(lambda: (s := saved(tmp_path / "state", "a")) and s.progress.ticks == 40)


def test_killing_quake2_loses_no_learning(daemon, tmp_path):
    require_quake2()
    with daemon() as port:
        for name in "killed", "unharmed":
            with driver(port, "quake2", session=name) as lockstep:
                steps(lockstep, 700)
                if name == "killed":
                    lockstep.environment.arena.physics.server.engine.process.kill()
                    with pytest.raises(Quake2Error):
                        steps(lockstep)
        address = Address(LOOPBACK, port)
        results = [
            run_engine("quake2", NAMED["yd"], address, session=name, seed=9)
            for name in ("killed", "unharmed", "new")
        ]
    killed, unharmed, new = (
        saved(tmp_path / "state", name).arrays["learner.weights"].tolist()
        for name in ("killed", "unharmed", "new")
    )
    assert results[0] == results[1]
    assert results[0].ticks == 1200
    assert killed == unharmed != new


def test_what_a_failed_plug_in_had_learned_is_saved_apart(daemon, plug_in, tmp_path):
    name = plug_in(
        " seen = 0\n def act(self, o, r):\n  self.seen += 1\n  return 0 // (5 - self.seen)\n"
        " def state(self): return {'seen': self.seen}\n def restore(self, state): pass"
    )
    with daemon(name) as port, Peer(port) as peer, pytest.raises(KeyError):
        peer.hello(), peer.play(0, 5)
    with contextlib.closing(Store(tmp_path / "state")) as store:
        (rescued,) = (name for name in store.names() if name.startswith("failed-"))
        assert store.load(rescued).arrays["learner.agent.0.seen"] == 5


@posix_only
def test_a_second_ctrl_c_saves_and_stops_a_daemon_that_is_stuck(plug_in, tmp_path):
    name = plug_in(
        " def act(self, o, r):\n  import time\n"
        "  while o[0]: print('stuck', flush=True); time.sleep(99)\n  return 0"
    )
    with (
        listening("serve", "--controller", name, "--state", tmp_path) as (process, port),
        Peer(port) as good,
        Peer(port) as stuck,
        Peer(port) as next_in_line,
    ):
        good.hello(session="a"), good.play(10, 20)
        stuck.hello(), next_in_line.hello()
        rocket = b'<tick n="0" time="0" shots="1" health="0" t="1" y="0" z="0"/>\n'
        stuck.socket.sendall(rocket)
        assert process.stdout.readline() == "stuck\n"
        next_in_line.socket.sendall(rocket)
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert process.stdout.read() == ""
    assert saved(tmp_path, "a").progress.ticks == 10


def test_a_restarted_engine_keeps_its_learner_and_causes_no_false_reward(daemon, plug_in):
    name = plug_in(
        " seen = 0\n def act(self, o, reward):\n"
        "  self.seen += 1\n  return 2 if reward > 0 else int(self.seen > 50)"
    )
    with daemon(name) as port:
        assert session(port, 0, 50, session="a", bye=False) == ["idle"] * 50
        assert session(port, 0, 5, session="a") == ["right"] * 5
        assert session(port, 0, 5, session="a") == ["right"] * 5
        assert session(port, 0, 5) == ["idle"] * 5


def test_a_new_connection_takes_over_from_a_half_dead_one(daemon):
    with daemon() as port, Peer(port) as old, Peer(port) as new, Peer(port) as other:
        old.hello(session="a", seed=2)
        first = old.play(0, 60)
        assert other.hello(session="a", inputs=1, actions=2)["code"] == "mismatch"
        assert new.hello(session="a", seed=3) | {"text": 0} == {
            **{"tag": "welcome", "text": 0, "version": "1", "session": "a"},
            **{"controller": "sarn-40", "seed": "2", "period": "0.1", "resumed": "1"},
        }
        assert old.read()["code"] == "taken-over"
        assert first + new.play(60, 120) == session(port, 0, 120, seed=2)


def test_hellos_that_race_for_a_name_share_one_session(daemon):
    with daemon() as port, contextlib.ExitStack() as stack:
        peers = [stack.enter_context(Peer(port)) for _ in range(8)]
        for peer in peers:
            peer.socket.sendall(b'<hello version="1" session="a"/>\n')
        welcomes = [peer.read() for peer in peers]
    assert sorted(welcome["resumed"] for welcome in welcomes) == ["0"] + ["1"] * 7


def test_a_stored_plug_in_is_not_loaded_unless_named_again(daemon, plug_in):
    with daemon(plug_in(" def act(self, o, r): return 0")) as port:
        session(port, 0, 3, session="a")
    with daemon(None) as port, pytest.raises(BridgeError, match="name it again"):
        Link(Address(LOOPBACK, port), Hello(session="a"))


def test_only_unnamed_sessions_are_pruned(daemon, tmp_path):
    with daemon(limits={"saved": 2}) as port:
        session(port, 0, 1, session="named")
        session(port, 0, 2, human=1)
        session(port, 0, 3, bye=False)
        for ticks in 4, 5, 6:
            session(port, 0, ticks)
    state = "--state", tmp_path / "state"
    listed = json.loads(tickbridge("sessions", "list", "--json", *state).stdout)
    assert sorted(row["ticks"] for row in listed) == [1, 2, 3, 5, 6]
    tickbridge("sessions", "remove", "named", *state)
    assert saved(tmp_path / "state", "named") is None
    assert "finished, kept" in tickbridge("sessions", "list", *state).stdout


def test_agents_that_could_not_be_saved_are_refused_at_once(daemon):
    with daemon("sarn-400") as port, Peer(port) as peer:
        refused = peer.hello(agents=10_000, inputs=4, actions=3)
    assert refused["code"] == "too-many-agents"
    assert "room for" in refused["text"]


def test_unnamed_sessions_leave_memory_before_a_named_one(daemon, plug_in):
    name = plug_in(" k = 0\n def act(self, o, r):\n  self.k += 1\n  return int(self.k > 5)")
    with daemon(name, limits={"agents": 3}) as port:
        session(port, 0, 5, session="a")
        for _ in range(6):
            with Peer(port) as peer:
                peer.hello()
                peer.socket.shutdown(socket.SHUT_WR)
                assert peer.read() is None
        assert session(port, 5, 6, session="a") == ["right"]


def test_a_damaged_session_is_refused_and_left_alone(daemon, tmp_path):
    with daemon() as port:
        session(port, 0, 3, session="a")
    with contextlib.closing(sqlite3.connect(tmp_path / "state/sessions.sqlite")) as database:
        with database:
            database.execute("UPDATE sessions SET snapshot = substr(snapshot, 1, 900)")
        with daemon() as port, Peer(port) as peer:
            assert peer.hello(session="a")["code"] == "storage"
        assert database.execute("SELECT length(snapshot) FROM sessions").fetchall() == [(900,)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_play_goes_on_while_the_disk_is_full(tmp_path):
    import resource

    options = "--state", tmp_path, "--record", tmp_path, "--brain", tmp_path / "brain"
    with listening("serve", *options, stderr=subprocess.PIPE) as (process, port):
        unlimited = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100, unlimited[1]))
        actions = session(port, 0, 50, session="a", seed=1, bye=False)
        reports = (line for line in process.stderr if "play goes on" in line)
        assert len([next(reports) for _ in range(3)]) == 3
        with Peer(port) as peer:
            assert peer.hello(session="a")["resumed"] == "1"
            actions += peer.play(50, 100)
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, unlimited)
            eventually(lambda: (s := saved(tmp_path, "a")) and s.progress.ticks == 100)
            actions += peer.play(100, 150)
    with listening("serve") as (_, port):
        assert actions == session(port, 0, 150, seed=1)
    assert Brain.read(tmp_path / "brain").header.ticks == 150
    assert "all as recorded" in tickbridge("replay", tmp_path / "a.ticks").stdout
