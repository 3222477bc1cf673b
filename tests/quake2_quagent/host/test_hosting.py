"""The host's sockets and its command."""

import asyncio
import ipaddress
import os
import signal
import socket
import subprocess
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from quake2_quagent.host.connection import BotConnection
from tests.quake2_quagent.support import is_running, require_quake2
from tests.support import listening, refusal

ROOM = "..... ..S.. ....."


async def test_the_socket_stays_open_for_a_while_after_a_death(start):
    _, join = await start(ROOM, "quagent {lifetime 1 agehighthreshold 9}")
    bot, asked = await join(), time.monotonic()
    await bot.say("do walkby 50")
    assert await bot.read() == "TELL DYING of old age"
    assert await bot.reader.read() == b""
    assert time.monotonic() - asked > 2.4


async def test_a_client_that_has_sent_all_still_gets_its_answers(start):
    _, join = await start(ROOM)
    bot = await join()
    bot.send("do walkby 50", "do stand")
    bot.writer.write_eof()
    assert await bot.reader.read() == b"OK  (do walkby 50)\nTELL STOPPED 50.00\nOK  (do stand)\n"


async def test_an_oversize_line_ends_only_its_own_bot(start):
    _, join = await start(ROOM)
    good, bad = await join(), await join()
    assert await bad.say("x" * 2000) == "ERR (connection) a line is longer than 1024 bytes"
    assert (await bad.read()).startswith("TELL DYING")
    assert await good.walk(100) == 100


async def test_a_long_queue_does_not_go_first(start):
    host, join = await start(ROOM)
    busy, other = await join(), await join()
    await other.place()
    busy.send(*["do turnby 0.1"] * 3000)
    await busy.read()
    await other.place()
    assert host.game.bots[0].yaw < 10
    assert {await busy.read() for _ in range(2999)} == {"OK  (do turnby 0.1)"}


@pytest.mark.parametrize(
    ("request_", "count", "reason"),
    [("do stand", 100_000, "requests were waiting"), ("ask rays 360", 4000, "does not read")],
)
async def test_a_flood_or_a_deaf_client_is_dropped(start, request_, count, reason):
    log = Mock()
    host, join = await start(ROOM, log=log)
    good, bad = await join(), await join()
    await bad.place()
    bad.writer.transport.pause_reading()
    bad.send(*[request_] * count)
    while len(host.game.bots) == 2:
        assert await good.place() == [160, 96]
    assert reason in log.call_args.kwargs["reason"]


@pytest.mark.parametrize(
    ("peer", "admitted"), [("192.0.2.9", True), ("192.0.2.200", False), ("2001:db8::1", False)]
)
async def test_only_allowed_networks_get_a_bot(start, peer, admitted):
    host, _ = await start(ROOM, allow=[ipaddress.ip_network("192.0.2.0/25")])
    transport = Mock(get_extra_info=lambda _: (peer, 5000))  # no test leaves loopback
    BotConnection(host).connection_made(transport)
    assert (len(host.game.bots), transport.abort.called) == (admitted, not admitted)


def test_the_command_reads_the_config_beside_it_and_says_goodbye(tmp_path):
    (tmp_path / "my plan.txt").write_text("S..\n")
    (tmp_path / "quagent.config").write_text("gold 64 32 24\ntofu 100 -400 24\n")
    command = "quagent", "host", "--map", "my plan.txt"
    with listening(*command, cwd=tmp_path, stderr=subprocess.PIPE) as (process, port):
        with socket.create_connection(("127.0.0.1", port), 60) as link, link.makefile() as lines:
            link.sendall(b"do pickup gold\n")
            assert lines.readline() == "OK  (do pickup gold)\n"
            process.terminate()
            assert lines.read() == "TELL DYING because the host is closing\n"
        assert process.wait(60) == 0
        assert "quagent.config, line 2" in process.stderr.read()


@pytest.mark.parametrize("pace", [[], ["--fast"]])
def test_when_the_engine_dies_clients_are_told_and_the_host_exits(pace):
    require_quake2()
    command = "quagent", "host", "--engine", "quake2", *pace
    with listening(*command, stderr=subprocess.PIPE) as (process, port):
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        (engine,) = [pid for pid in children if Path(f"/proc/{pid}/comm").read_text() == "q2ded\n"]
        with socket.create_connection(("127.0.0.1", port), 60) as link, link.makefile() as lines:
            link.sendall(b"do stand\n")
            lines.readline()
            os.kill(int(engine), signal.SIGKILL)
            assert lines.readline() == "TELL DYING because the engine failed\n"
        assert process.wait(60) == 1
        assert "tickbridge: Quake II ended (signal 9) while running" in process.stderr.read()
    assert not any(map(is_running, children))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "0.0.0.0"], "needs --allow"),
        (["--allow", "everyone"], "write --allow like"),
        (["--engine", "doom"], "use mock or quake2"),
        (["--map", "absent.txt"], "no plan 'absent.txt'"),
        (["--respawn", "nan"], "number of seconds"),
        (["--config", "far.config"], "far.config, line 1: this bot's initiallocation"),
    ],
)
def test_mistakes_on_the_command_line(tmp_path, arguments, message):
    (tmp_path / "far.config").write_text("quagent {initiallocation -9000 0 0}")
    assert message in refusal("quagent", "host", "--port", 0, *arguments, cwd=tmp_path, timeout=60)


async def test_a_port_in_use_is_named(start):
    host, _ = await start(ROOM)
    message = await asyncio.to_thread(refusal, "quagent", "host", "--port", host.port)
    assert f"Port {host.port} is in use" in message
