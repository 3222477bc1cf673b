"""What goes wrong on Windows above all. scripts/test-windows runs these there."""

import asyncio
import contextlib
import os
import re
import socket
import struct
import subprocess
import sys
import urllib.parse
import urllib.request
from pathlib import Path

import numpy as np
import pytest

from bridge.address import LOOPBACK
from bridge.arena.mock import MockPhysics
from bridge.arena.physics import IDLE
from bridge.lab import pickling
from controllers.jit import cache_folder
from quake2_quagent.host import open_host
from quake2_quagent.plan import Plan
from tests.bridge.daemon.support import Peer
from tests.support import listening, refusal, tickbridge
from tests.unrealscript.support import make_ut2004

WINDOWS = sys.platform == "win32"
windows_only = pytest.mark.skipif(not WINDOWS, reason="for scripts/test-windows")


def reset_early(port):
    """Connects and resets, faster than a server accepts."""
    at_once = struct.pack("HH" if WINDOWS else "ii", 1, 0)
    for _ in range(100):
        with socket.create_connection((LOOPBACK, port)) as client:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)


def quagent_answers(port):
    with socket.create_connection((LOOPBACK, port), 60) as bot, bot.makefile("rb") as replies:
        bot.sendall(b"do getwhere\n")
        return replies.readline().startswith(b"OK")


def test_early_resets_close_neither_the_daemons_port_nor_the_pages():
    with listening("serve", "--controller", "idle", "--web", 0, stderr=subprocess.PIPE) as (
        daemon,
        port,
    ):
        url = re.search(r"http://\S+", daemon.stdout.readline())[0]
        reset_early(port)
        reset_early(urllib.parse.urlsplit(url).port)
        with Peer(port) as peer:
            assert peer.hello()["tag"] == "welcome"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
            assert page.status == 200
        daemon.terminate()
        assert "Traceback" not in daemon.stderr.read()


def test_early_resets_leave_a_host_open_in_the_users_own_loop(caplog):
    async def main():
        async with open_host(Plan.load("rooms")) as host:
            reset_early(host.port)
            for _ in range(100):  # the host has room for few bots, and the dead must leave first
                with contextlib.suppress(ConnectionResetError):
                    if await asyncio.to_thread(quagent_answers, host.port):
                        return True
                await asyncio.sleep(0.1)
        return False

    assert asyncio.run(main())
    assert not caplog.records


def test_redirected_output_takes_any_text(tmp_path):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    options = {"env": os.environ | plain, "errors": "replace"}
    assert (
        "up to date"
        in tickbridge(
            "ut2004", "install", make_ut2004(tmp_path / "игра 表", installed=True), **options
        ).stdout
    )
    (tmp_path / "x.toml").write_text('name = "уклон 表"\nduration = 5', "utf-8")
    table = tickbridge(
        "run", "--controller", "idle", "--experiment", tmp_path / "x.toml", **options
    )
    assert "\\u8868" in table.stdout


@windows_only
def test_ctrl_break_saves_the_sessions(tmp_path):
    """A controller presses the keys, since Wine has no console that could."""
    (tmp_path / "keys.py").write_text(
        "import signal\nfrom controllers import Controller\n\n"
        "class Break(Controller):\n"
        "    def act(self, observation, reward):\n"
        "        signal.raise_signal(signal.SIGBREAK)\n"
        "        return 0\n"
    )
    with (
        listening("serve", "--controller", "keys.py:Break", cwd=tmp_path) as (daemon, port),
        Peer(port) as peer,
    ):
        peer.hello(session="kept")
        peer.play(0, 1)
        assert daemon.wait(60) == 0
    assert "kept" in tickbridge("sessions", "list").stdout


@windows_only
def test_a_file_that_excel_holds_is_named_and_kept(tmp_path):
    command = (
        "run",
        "--controller",
        "idle",
        "--experiment",
        "direct",
        "--runs",
        1,
        "--out",
        tmp_path,
    )
    tickbridge(*command)
    with (tmp_path / "runs.csv").open("rb") as held:
        before = held.read()
        message = refusal(*command)
    assert re.search(r"\\runs\.csv \(another program, such as Excel, has it open", message)
    assert "check the path" not in message
    assert (tmp_path / "runs.csv").read_bytes() == before


@pytest.mark.parametrize(
    "command", [("serve", "--port"), ("serve", "--port", 0, "--web"), ("quagent", "host", "--port")]
)
@windows_only
def test_a_busy_port_is_called_so(command):
    with socket.create_server((LOOPBACK, 0)) as holder:
        assert "in use" in refusal(*command, holder.getsockname()[1])


@windows_only
def test_compiled_kernels_have_short_paths_wherever_we_are_installed():
    MockPhysics().advance(np.array([IDLE]), 1)
    kernels = list(cache_folder().rglob("*.nbc"))
    assert kernels
    # The longest that Windows gives a user's folder, and what numba adds to a draft's name.
    around = len(r"C:\Users\twenty-characters-me.DOMAIN-OF-15-CH.000") + len(".tmp.") + 36
    assert max(len(str(file.relative_to(Path.home()))) for file in kernels) + around < 260


def test_a_jobs_paths_can_be_unpickled_on_another_system():
    sent = pickling.dumps({"folder": Path("games", "ut2004")})
    assert type(Path()).__name__.encode() not in sent
    assert b"games/ut2004" in sent
