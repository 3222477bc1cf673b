import json
import os
import re
import signal
import socket
import subprocess
import time

import pytest

from bridge.address import Address
from bridge.arena.experiment import NAMED
from bridge.errors import BridgeError
from bridge.protocol.engine_side import read_reply
from bridge.ut2004 import server, ucc
from bridge.ut2004.ini import Ini
from tests.quake2_quagent.support import is_running
from tests.support import eventually, refusal, running, tickbridge
from tests.unrealscript.support import daemon, evaluator, make_ut2004, write_ucc

SPY = """
import json, os, pathlib, time
ini = pathlib.Path(next(a for a in sys.argv if a.startswith("-ini="))[5:])
seen = dict(arguments=sys.argv[1:], ini=ini.read_text(), mode=ini.stat().st_mode, pid=os.getpid())
ini.with_suffix(".log").write_text("the whole log")
pathlib.Path("../seen.tmp").write_text(json.dumps(seen))
os.rename("../seen.tmp", "../seen.json")
"""
FINISH = """
print("ScriptLog: Tickbridge ready: The arena is built.")
print('Tickbridge finished: <result ticks="7"/>', flush=True)
"""
HANG = "time.sleep(600)"
UNUSED = Address("127.0.0.1", 3400)  # the spies never connect


@pytest.fixture
def root(tmp_path):
    return make_ut2004(tmp_path, installed=True)


def launch(root, address=UNUSED, **options):
    defaults = {"seed": None, "session": None, "token": None, "speed": 1.0}
    return server.run_server(root, NAMED["yd"], address, **defaults | options)


def seen(root):
    return json.loads((root / "seen.json").read_text())


def assert_reaped(root):
    with pytest.raises(ProcessLookupError):
        os.kill(seen(root)["pid"], 0)
    assert not list(root.glob("System/Tickbridge_*"))


def test_engine_plays_an_experiment_against_a_daemon(root, tmp_path):
    before = {path: path.read_bytes() for path in (root / "System").iterdir()}
    environment = os.environ | {"TICKBRIDGE_TOKEN": "open sesame", "TICKBRIDGE_UT2004": str(root)}
    with daemon(token="open sesame", record=tmp_path / "recordings") as address:
        done = tickbridge(
            *("engine", "ut2004", "--connect", address, "--experiment", "direct", "--speed", 20),
            env=environment,
        )
    (recording,) = (tmp_path / "recordings").iterdir()
    assert read_reply(re.search(rb"<result .*/>", recording.read_bytes())[0]).ticks == 1200
    assert "held to 8.00" in done.stderr
    assert "To watch" in done.stderr
    assert {path: path.read_bytes() for path in (root / "System").iterdir()} == before


def test_run_scores_independent_runs(root):
    done = tickbridge(
        *("run", "--engine", "ut2004", "--ut2004", root, "--speed", 8, "--json"),
        *("--controller", "strafe", "--experiment", "direct", "--runs", 2),
    )
    (cell,) = json.loads(done.stdout)
    assert (cell["engine"], cell["runs"]) == ("ut2004", 2)
    assert cell["overall"] == pytest.approx(0.81, abs=0.03)


def test_where_open_is_broken_the_launcher_relays_and_says_so(root):
    write_ucc(root, evaluator(broken={"Open"}))
    done = tickbridge(
        *("run", "--engine", "ut2004", "--ut2004", root, "--speed", 8, "--json"),
        *("--controller", "strafe", "--experiment", "direct", "--runs", 1),
    )
    assert json.loads(done.stdout)[0]["overall"] == pytest.approx(0.81, abs=0.03)
    assert "(step Open, state STATE_Connecting, error 10035), so it listens" in done.stderr
    assert "every interface" in done.stderr


def test_an_absent_daemon_is_named_by_the_relay(root):
    with socket.socket() as vacant:
        vacant.bind(("127.0.0.1", 0))
        address = Address(*vacant.getsockname())
        with pytest.raises(BridgeError, match=f"could not reach the daemon at {address}.*serve"):
            launch(root, address, patience=4)


def test_the_daemons_refusal_reaches_the_user(root):
    with daemon(token="secret") as address:
        message = refusal("engine", "ut2004", "--ut2004", root, "--connect", address)
    assert "token is missing or wrong" in message


def test_the_server_is_private_and_reaped_even_if_it_ignores_us(root, monkeypatch):
    monkeypatch.setattr(ucc, "EXIT_SECONDS", 0.2)
    deaf = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)"
    write_ucc(root, SPY + deaf + FINISH + HANG)
    advice = []
    result = launch(root, token="s3cret", seed=2**63 - 1, human=True, on_ready=advice.append)
    assert result.ticks == 7
    assert_reaped(root)

    arguments, ini = seen(root)["arguments"], Ini(seen(root)["ini"].encode())
    port = re.fullmatch(r"To attack, .* open 127\.0\.0\.1:(\d+)", *advice)[1]
    assert {f"-port={port}", "-multihome=127.0.0.1", "-lanplay"} <= set(arguments)
    assert "s3cret" not in str(arguments)
    assert seen(root)["mode"] & 0o077 == 0
    assert ini.values("IpDrv.MasterServerUplink", "DoUplink") == ["False"]
    assert ini.values("Engine.GameEngine", "ServerActors") == []
    assert ini.values("IpDrv.TcpNetDriver", "LanServerMaxTickRate") == ["120"]
    assert ini.values("Tickbridge.OPParameters", "Seed") == [f'"{2**63 - 1}"']
    assert ini.values("Tickbridge.OPParameters", "bHuman") == ["True"]


def test_a_server_that_cannot_keep_to_loopback_gets_a_password(root):
    write_ucc(root, SPY + FINISH)
    advice = []
    launch(root, Address("daemon.invalid", 3400), on_ready=advice.append)
    (password,) = Ini(seen(root)["ini"].encode()).values("Engine.AccessControl", "GamePassword")
    assert len(password) == 16
    assert advice[0].endswith(f"?password={password}")
    assert "multihome" not in str(seen(root)["arguments"])


def test_a_crash_names_the_stage_and_shows_the_log(root):
    write_ucc(root, SPY + r"sys.stdout.buffer.write(b'Critical: \x1b[2J\xff no map')")
    with pytest.raises(
        BridgeError,
        match=r"stopped while loading.*selftest\nUCC said:\n  Critical: \\x1b\[2J. no map",
    ):
        launch(root)
    assert_reaped(root)
    assert (root / "System/Tickbridge-failed.log").read_text() == "the whole log"


def test_a_stall_names_the_stage_however_much_the_server_prints(root, monkeypatch):
    def shorten(_):
        monkeypatch.setattr(server, "SILENCE", 0.3)

    chatter = "while True: print('Warning: chatter', flush=True); time.sleep(0.01)"
    write_ucc(root, SPY + "print('Tickbridge ready: x\\nTickbridge clock: 0 s')\n" + chatter)
    with pytest.raises(BridgeError, match=r"stalled for 0\.3 s during the experiment.*selftest"):
        launch(root, on_ready=shorten)
    assert_reaped(root)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_takes_the_server_with_it(root, number):
    write_ucc(root, SPY + HANG)
    with running("engine", "ut2004", "--ut2004", root) as process:
        while not (root / "seen.json").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait(60)
    assert_reaped(root)


def test_a_killed_command_leaves_no_server_and_no_token(root):
    write_ucc(root, SPY + "print('Tickbridge ready: x', flush=True)\n" + HANG)
    environment = os.environ | {"TICKBRIDGE_TOKEN": "s3cret"}
    options = {"env": environment, "stderr": subprocess.STDOUT}
    with running("engine", "ut2004", "--ut2004", root, **options) as process:
        assert "To watch" in process.stdout.readline()
        process.kill()
    eventually(lambda: not is_running(seen(root)["pid"]))
    eventually(lambda: not list(root.glob("System/Tickbridge_*")))


def test_mistakes_are_refused_before_the_server_starts(root):
    write_ucc(root, SPY)
    for options, cause in [
        ({"speed": 0}, "--speed must be"),
        ({"speed": float("nan")}, "--speed must be"),
        ({"session": "a\r\nToken=b"}, "session's name must be"),
        ({"token": "pässword"}, "token must be"),
        ({"address": Address("::1", 3400)}, "no IPv6"),
    ]:
        with pytest.raises(BridgeError, match=cause):
            launch(root, **options)
    with pytest.raises(BridgeError, match="--ut2004 DIR"):
        launch(None)
    assert not (root / "seen.json").exists()
