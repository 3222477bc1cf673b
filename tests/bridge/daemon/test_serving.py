import contextlib
import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from tests.bridge.daemon.support import Peer, script, session
from tests.support import eventually, listening, refusal


def test_a_conversation(daemon):
    with daemon("strafe") as port, Peer(port) as peer:
        welcome = peer.hello(engine="test", seed=17, max_damage=160)
        assert welcome.pop("session")
        assert welcome == {
            **{"tag": "welcome", "text": None, "version": "1", "controller": "strafe"},
            **{"seed": "17", "period": "0.1", "resumed": "0"},
        }
        assert peer.play(0, 21) == ["idle"] + ["right"] * 9 + ["idle"] * 11
        result = peer.say("bye")
        assert result["ticks"] == "21"
        assert float(result["overall"]) == float(result["final"]) == pytest.approx(0.5 * 11 / 20)
        assert peer.read() is None


@pytest.fixture(params=["alone", "in a crowd"])
def daemon(daemon, request, monkeypatch):
    if request.param == "in a crowd":
        monkeypatch.setattr("bridge.daemon.connection.CROWD", 0)
    return daemon


def test_what_came_before_the_end_of_input_is_answered(daemon):
    with daemon() as port, Peer(port) as peer:
        peer.socket.sendall(
            b'<hello version="1"/>\n<tick n="0" time="0" shots="0" health="0"/>\n<b'
        )
        peer.socket.shutdown(socket.SHUT_WR)
        assert [reply["tag"] for reply in iter(peer.read, None)] == ["welcome", "action"]


def test_a_whole_session_sent_at_once_is_answered_in_order(daemon):
    ticks = "".join(f'<tick n="{n}" time="{n}" shots="0" health="0"/>\r\n\n' for n in range(3000))
    with daemon() as port, Peer(port) as peer:
        peer.socket.sendall(f'<hello version="1"/>\n{ticks}<bye/>\n'.encode())
        peer.socket.shutdown(socket.SHUT_WR)
        _, *actions, result = iter(peer.read, None)
    assert [int(action["n"]) for action in actions] == list(range(3000))
    assert result == {"tag": "result", "text": None, "ticks": "3000"}


def test_each_bot_has_a_learner_of_its_own(daemon):
    with daemon() as port, contextlib.ExitStack() as stack:
        alone = [session(port, 0, 100, seed=seed) for seed in range(20)]
        peers = [stack.enter_context(Peer(port)) for _ in alone]
        for seed, peer in enumerate(peers):
            peer.hello(seed=seed)
        together = [[peer.play(n, n + 1)[0] for peer in peers] for n in range(100)]
    assert [list(actions) for actions in zip(*together, strict=True)] == alone
    assert len({tuple(actions) for actions in alone}) > 10


def test_the_daemons_seed_decides_the_sessions_seeds(daemon):
    def seeds(seed):
        with daemon(seed=seed) as port, Peer(port) as first, Peer(port) as second:
            return first.hello()["seed"], second.hello()["seed"]

    assert seeds(5) == seeds(5)
    assert len({*seeds(5), *seeds(6)}) == 4


def test_repeats_and_bad_ticks_teach_nothing(daemon):
    bad = [b"<tick", b'<!DOCTYPE a><tick n="1"/>', b'<tick n="1"/>', b'<hello version="1"/>']
    bad += [b'<tick n="1" time="nan" shots="0" health="0"/>']
    with daemon() as port, Peer(port) as peer:
        peer.hello(seed=3)
        actions = []
        for n in range(100):
            assert peer.raw(bad[n % len(bad)] + b"\n")["tag"] == "error"
            actions += peer.play(n, n + 1)
            assert peer.say("tick", **script(n) | {"health": -1e6})["do"] == actions[-1]
        assert actions == session(port, 0, 100, seed=3)
        assert peer.say("bye")["ticks"] == "100"


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b'<hello version="2"/>\n', "unknown-version"),
        (b"GET / HTTP/1.1\r\n\r\n", "malformed-xml"),
        (b"<bye/>\n", "unexpected-message"),
        (b"x" * 3_000_000, "line-too-long"),
        (b'<hello version="1" agents="9999999999" inputs="1" actions="2"/>\n', "too-many-agents"),
        (b'<hello version="1" agents="1000" inputs="4000" actions="2"/>\n', "too-many-agents"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_closes_its_own_connection_only(daemon, data, code):
    with daemon() as port, Peer(port) as bystander, Peer(port) as peer:
        bystander.hello(seed=1)
        before = bystander.play(0, 50)
        assert peer.raw(data)["code"] == code
        assert peer.read() is None
        assert before + bystander.play(50, 100) == session(port, 0, 100, seed=1)


def test_the_limit_of_sessions(daemon):
    with daemon(limits={"sessions": 1}) as port, Peer(port) as first, Peer(port) as second:
        first.hello()
        assert second.hello()["code"] == "too-many-sessions"
        first.say("bye")
        assert len(session(port, 0, 5)) == 5


def test_a_slow_hello_times_out(daemon):
    with daemon(limits={"hello_seconds": 0.1}) as port, Peer(port) as peer:
        assert peer.raw(b"\n\n<hello ")["code"] == "hello-timeout"


def test_an_idle_session_is_closed_and_can_resume(daemon):
    with daemon(limits={"idle_seconds": 0.1}) as port, Peer(port) as peer, Peer(port) as later:
        name = peer.hello()["session"]
        assert peer.read()["code"] == "idle-timeout"
        assert later.hello(session=name)["resumed"] == "1"


def test_a_peer_that_never_reads_is_dropped(daemon):
    with daemon(limits={"unsent": 1024}) as port, Peer(port) as peer:
        peer.hello()
        with pytest.raises(ConnectionError):  # noqa: PT012
            while True:
                peer.socket.sendall(b"<a/>\n" * 10_000)
        assert len(session(port, 0, 5)) == 5


@pytest.mark.parametrize("misdeed", ["1 / 0", "'left'", "None", "exit(3)"])
def test_a_failing_plug_in_ends_only_its_own_session(plug_in, tmp_path, misdeed):
    name = plug_in(f" def act(self, o, r): return {misdeed} if self.seed and o[0] else 2")
    with (
        (tmp_path / "log").open("w") as log,
        listening("serve", "--controller", name, stderr=log) as (_, port),
        Peer(port) as good,
        Peer(port) as bad,
    ):
        good.hello(seed=0)
        bad.hello(seed=1)
        assert bad.play(0, 1) == ["left"]
        assert bad.say("tick", **script(1))["code"] == "controller-failed"
        assert bad.read() is None
        assert good.play(0, 30) == ["left"] * 30
    logged = (tmp_path / "log").read_text()
    assert "Traceback" in logged
    assert "has no state()" in logged


@pytest.mark.parametrize(
    "method", ["__init__(self, problem, seed)", "restore(self, _): pass\n def state(self)"]
)
def test_a_plug_in_may_fail_outside_act_too(daemon, plug_in, method):
    with daemon(plug_in(f" def {method}: raise SystemExit")) as port:
        for _ in range(2):
            with Peer(port) as peer:
                replies = [peer.hello(), *iter(peer.read, None)]
            assert replies[-1]["code"] == "controller-failed"


def test_health_is_logged_once_and_the_token_never(tmp_path):
    (tmp_path / "token").write_text("\ufeffs3cret\r\n", encoding="utf-8")
    options = "--log-json", "--token-file", tmp_path / "token", "--record", tmp_path / "record"
    state = "--state", tmp_path / "state", "--controller", "idle"
    with (
        (tmp_path / "log").open("w") as log,
        listening("serve", *options, *state, stderr=log) as (_, port),
        Peer(port) as peer,
    ):
        for wrong in {}, {"token": "s3cret é"}:
            with Peer(port) as stranger:
                assert stranger.hello(**wrong)["code"] == "bad-token"
        peer.hello(token="s3cret")
        peer.play(0, 200)
        peer.say("tick", **script(200), did="left")
        peer.hello(token="s3cret")
        peer.raw(b'<hello token="s3cret\n')
        peer.say("bye")
    events = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    (ended,) = (event for event in events if event["event"] == "session ended")
    assert (ended["ticks"], ended["late"], ended["errors"]) == (201, 1, 2)
    assert 0 < ended["p50_ms"] <= ended["p99_ms"] <= ended["p100_ms"]
    assert len(events) < 10
    written = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "token"]
    assert len(written) >= 3
    assert not [path for path in written if b"s3cret" in path.read_bytes()]


def test_names_from_the_wire_stay_text(tmp_path):
    name = "../../x\n\x9b2J[bold]"
    with listening("serve", "--record", tmp_path / "a/b/c", stderr=subprocess.PIPE) as (
        process,
        port,
    ):
        session(port, 0, 3, session=name, engine=name)
        eventually(lambda: list(tmp_path.rglob("*.ticks")))
        process.terminate()
        logged = process.stderr.read()
    assert "\x9b" not in logged
    assert all(line[:2] == "20" for line in logged.splitlines())
    assert [path.parent for path in tmp_path.rglob("*.ticks")] == [tmp_path / "a/b/c"]


def test_mistakes_at_start(daemon):
    without_token = {key: value for key, value in os.environ.items() if key != "TICKBRIDGE_TOKEN"}
    assert "needs a token" in refusal("serve", "--host", "0.0.0.0", "--port", 0, env=without_token)
    assert "alpha must be" in refusal("serve", "--controller", "sarn-40,alpha=2", "--port", 0)
    with daemon() as port:
        assert "in use" in refusal("serve", "--port", port)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("loading", ["typer", "numba", "controllers.planner"])
def test_ctrl_c_during_start_up_leaves_no_traceback(loading):
    code = f"""if True:
        import signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def hook(event, arguments):
            if event == "exec" and {loading!r}.replace(".", "/") + "/" in arguments[0].co_filename:
                signal.raise_signal(signal.SIGINT)
        sys.addaudithook(hook)
        from tickbridge.__main__ import main
        main()
    """
    command = [sys.executable, "-c", code, "serve", "--port", "0"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (-signal.SIGINT, "", "")


def test_a_hello_gets_room_for_the_bounds_and_names_of_its_inputs(daemon):
    def hello(port, inputs, words):
        low, high = (" ".join([str(bound)] * words) for bound in (-1 / 3, 1 / 3))
        names = " ".join(f"camera.depth.{i}" for i in range(words))
        with Peer(port) as peer:
            return peer.hello(inputs=inputs, actions=2, low=low, high=high, names=names)

    with daemon("idle") as port:
        assert hello(port, 4096, 4096)["tag"] == "welcome"
        assert hello(port, 2, 4096)["code"] == "line-too-long"
