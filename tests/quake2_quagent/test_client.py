import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from bridge.quagent.client import connect
from quake2_quagent.errors import Quake2Error
from quake2_quagent.host.real import ITEM_MODEL
from quake2_quagent.level import ARENA_HALF_WIDTH, REST_HEIGHT, arena
from quake2_quagent.server import MAX_LAYOUT, Server
from quake2_quagent.viewer import client
from quake2_quagent.viewer.client import LEAVING, Client
from quake2_quagent.viewer.desktop import find_desktop
from tests.quake2_quagent.screen import (  # noqa: F401
    WIDTH,
    complaints,
    descendants,
    green,
    screen_fixture,
    teal,
)
from tests.quake2_quagent.support import is_running
from tests.support import eventually, listening, refusal

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Quake II runs on Linux only")


def until(server, condition):
    frames = []
    eventually(lambda: frames.append(server.step()) or condition(frames[-1]))
    return frames[-1]


def addresses(pid):
    """Where a process's internet sockets are bound, as the kernel writes it."""
    inodes = {str(link.readlink())[8:-1] for link in Path(f"/proc/{pid}/fd").iterdir()}
    found = set()
    for table in "udp", "udp6", "tcp", "tcp6":
        with Path(f"/proc/{pid}/net/{table}").open() as rows:
            found |= {row[1].split(":")[0] for row in map(str.split, rows) if row[9] in inodes}
    return found


def test_a_human_sees_walks_turns_fires_and_cannot_cheat(screen):
    # As Notepad would save it.
    own = f'{client.settings_file().read_text()}set logfile 2\nbind g "cmd give health 900"'
    client.settings_file().write_text(own, "utf-8-sig", newline="\r\n")
    with Server(arena(), real_time=True) as server:
        window = Client(server, LEAVING, spectator=False)
        me = window.arrival(until(server, window.arrival)).slot
        (log,) = server.engine.sandbox.folder.glob("client-home/**/qconsole.log")
        server.arm(me)
        server.place(me, (0, 0, REST_HEIGHT))
        server.join("bot", (200, 60, REST_HEIGHT), yaw=180)
        server.show_prop(0, ITEM_MODEL.format("kryptonite"), (200, -30, 0))
        until(server, lambda _: (screen.where(green) or 0) > WIDTH / 2)
        assert screen.where(teal) < WIDTH / 2

        with screen.holding("w"):
            until(server, lambda frame: frame.players[me].x > 20)
        with screen.holding("d"):
            until(server, lambda frame: frame.players[me].y < -20)
        screen.send("mousemove_relative", 200, 0)
        until(server, lambda frame: frame.players[me].yaw < -5)
        with screen.holding("Control_L"):
            assert until(server, lambda frame: frame.rockets).rockets[0].owner == me

        screen.send("key", "g")
        refused = until(server, lambda _: "cheats 1" in log.read_text("latin-1"))
        assert refused.players[me].health == 100
        assert "0100007F" in (bound := addresses(window.process.pid))
        assert all(address.endswith("0100007F") for address in bound)

        screen.send("key", "Escape")
        until(server, lambda _: screen.pixels().mean() < 30)
        screen.send("key", "Up", "Return")
        until(server, lambda _: screen.send("key", "y") or not window.is_open())
        assert complaints(server) == []


def test_a_spectator_slides_along_the_walls(screen):
    with Server(arena(), real_time=True) as server:
        window = Client(server, LEAVING, spectator=True)
        me = window.arrival(until(server, window.arrival)).slot
        server.place(me, (ARENA_HALF_WIDTH - 50, 0, 100), yaw=45)
        with screen.holding("w"):
            flown = until(server, lambda frame: 150 < frame.players[me].y < 1900).players[me]
    assert flown.spectator
    assert flown.x < ARENA_HALF_WIDTH


def test_a_display_that_refuses_us_is_named(screen, monkeypatch):
    monkeypatch.setenv("XAUTHORITY", "/nowhere")
    with Server(arena(), real_time=True) as server:
        window = Client(server, LEAVING, spectator=False)
        with pytest.raises(Quake2Error, match=r"not let onto X display :\d+; .* XAUTHORITY"):
            eventually(lambda: not window.is_open())


def test_a_client_that_never_joins_is_given_up(screen, monkeypatch):
    monkeypatch.setattr(client, "JOIN_SECONDS", 0)
    with Server(arena(), real_time=True) as server:
        window = Client(server, LEAVING, spectator=False)
        with pytest.raises(Quake2Error, match="did not join within 0 s"):
            until(server, window.arrival)


async def test_a_spectator_watches_a_quagent_and_follows_its_camera(screen, tmp_path):
    (plan := tmp_path / "plan.txt").write_text("...-....\n........\n........\n...S....\n")
    arguments = "quagent", "host", "--engine", "quake2", "--watch", "--no-decay", "--map", plan
    with listening(*arguments) as (host, port):
        async with connect("127.0.0.1", port) as bot:
            eventually(lambda: screen.where(teal))
            await bot.turn(90)
            assert not screen.where(green)
            assert {seen.name for seen in await bot.rays(360)} == {"worldspawn"}
            await bot.turn(-25)
            await bot.camera()
            eventually(lambda: screen.where(green))
            await bot.camera(False)
            eventually(lambda: not screen.where(green))

            started = descendants(host.pid)
            screen.send("key", "F10")
            eventually(lambda: len(descendants(host.pid)) < len(started))
            assert await bot.walk(10) == 10
    assert host.returncode == 0
    assert not any(map(is_running, started))


@pytest.mark.parametrize("options", [(), ("--engine", "quake2", "--fast")])
def test_only_a_real_time_quake2_host_can_be_watched(options):
    assert "--engine quake2 without --fast" in refusal("quagent", "host", "--watch", *options)


def test_a_missing_client_or_display_is_explained(tmp_path, monkeypatch):
    (tmp_path / "baseq2").mkdir()
    for name in "q2ded", "baseq2/game.so":
        (tmp_path / name).touch()
    assert "install-quake2 --client" in client.diagnose(tmp_path)[1]
    for name in "quake2", "ref_gl1.so":
        (tmp_path / name).touch()
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert "needs a desktop, and there is none" in client.diagnose(tmp_path)[1]
    monkeypatch.setenv("WAYLAND_DISPLAY", str(tmp_path / "gone"))
    works, sentence = client.diagnose(tmp_path)
    assert not works
    assert "gone does not answer" in sentence


def test_wayland_is_handed_over_connected_and_secrets_are_not(tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    for name, value in ("XDG_RUNTIME_DIR", tmp_path), ("WAYLAND_DISPLAY", "w"), ("A_TOKEN", "x"):
        monkeypatch.setenv(name, str(value))
    with socket.create_server(str(tmp_path / "w"), family=socket.AF_UNIX) as compositor:
        desktop = find_desktop()
        compositor.accept()[0].close()
        with desktop.access() as (environment, descriptors):
            script = "import os; os.write(int(os.environ['WAYLAND_SOCKET']), b'hello')"
            subprocess.run([sys.executable, "-c", script], env=environment, pass_fds=descriptors)
        with compositor.accept()[0] as connection:
            assert connection.recv(5) == b"hello"
    assert "A_TOKEN" not in environment


def test_a_client_that_stalls_in_a_crowd_is_not_dropped(screen):
    with Server(arena(), real_time=True, bots=16) as server:
        bots = [server.join(f"bot {n}", (-200, 50 * n, REST_HEIGHT)) for n in range(16)]
        window = Client(server, LEAVING, spectator=False)
        me = window.arrival(until(server, window.arrival)).slot
        window.process.send_signal(signal.SIGSTOP)
        try:
            for frame in range(20):
                server.show_hud(f"xl {frame}".ljust(MAX_LAYOUT))
                for bot in bots:
                    server.revive(bot, (-200, 50 * bot, REST_HEIGHT))
                assert me in server.step(wait=False).players
        finally:
            window.process.send_signal(signal.SIGCONT)
        window.show("xl 0 yt 0 picn i_health")
        until(server, lambda _: (screen.where(green) or WIDTH) < 24)
