"""The game listens, and the launcher relays, where TcpLink cannot open a connection."""

import contextlib
import socket

import pytest

from bridge.address import LOOPBACK
from bridge.arena.experiment import Experiment
from bridge.protocol.daemon_side import read_hello
from bridge.ut2004.relay import Relay
from bridge.ut2004.server import announcement
from tests.unrealscript.support import daemon, game, result

SHORT = Experiment("short", duration=4, interval=2)
TOKEN = "a&b 'c'"


def ports(world):
    return [int(text) for kind, text in map(announcement, world.logged) if kind == "listening"]


@contextlib.contextmanager
def listening(address, **options):
    """A game that has begun to listen, and a relay that has not yet called."""
    with contextlib.closing(Relay(address, TOKEN)) as relay:
        options = {"secret": relay.caller.secret, "token": TOKEN, "broken": {"Open"}} | options
        with game(address, SHORT, "?Speedup=8", **options) as world:
            world.level.TimeDilation = 8
            world.waits = False
            world.run(2.5 * 8)
            world.waits = True
            yield world, relay


def relay_from_now_on(world, relay):
    def log(line):
        world.logged.append(line)
        if announcement(line)[0] == "listening":
            relay.connect(ports(world)[-1])

    world.log = log
    relay.connect(ports(world)[-1])


def hears_nothing(world, greeting):
    with socket.create_connection((LOOPBACK, ports(world)[-1]), 60) as stranger:
        stranger.sendall(greeting)
        world.run(1)
        with contextlib.suppress(ConnectionResetError):
            assert stranger.recv(1) == b""
    return True


def test_the_launcher_relays_and_adds_the_token():
    with daemon(token=TOKEN) as address, listening(address) as (world, relay):
        relay_from_now_on(world, relay)
        assert result(world).ticks == 40
    assert read_hello(world.sent[0].encode()).token is None
    assert "unlinked: step Open, state STATE_Connecting" in world.logged[1]
    assert not any(link.LinkState == "STATE_Listening" for link in world.links)


@pytest.mark.parametrize("greeting", [b"guess next\n", b" next\n", b"x" * 300])
def test_a_stranger_is_sent_nothing_and_does_not_keep_the_launcher_out(greeting):
    with daemon(token=TOKEN) as address, listening(address) as (world, relay):
        assert hears_nothing(world, greeting)
        with socket.create_connection((LOOPBACK, ports(world)[-1]), 60) as silent:
            relay_from_now_on(world, relay)
            assert result(world).ticks == 40
            assert silent.recv(1) == b""


def test_a_secret_is_good_once_and_a_broken_link_is_relayed_again(tmp_path):
    with daemon(token=TOKEN, state=tmp_path) as address, listening(address) as (world, relay):
        spent = relay.caller.secret
        relay.connect(ports(world)[-1])
        while world.game.Now < 1000:
            world.run(0.1)
        world.game.Session.Link.socket.shutdown(socket.SHUT_RDWR)
        while len(ports(world)) < 2:
            world.run(0.1)
        assert hears_nothing(world, f"{spent} next\n".encode())
        relay_from_now_on(world, relay)
        assert result(world).ticks in (39, 40)  # one may have gone into the broken link


def test_without_the_launchers_secret_the_game_never_listens():
    with daemon() as address, listening(address, secret="") as (world, _):
        assert world.links
        assert not ports(world)


def test_a_game_whose_open_has_worked_never_listens():
    with daemon(token=TOKEN) as address, game(address, SHORT, secret="s", token=TOKEN) as world:
        world.run(1)
        world.build.broken, world.waits = {"Open"}, False
        world.game.Session.DropLink()
        world.run(6)
    assert world.running
    assert not ports(world)


def test_where_listening_fails_the_game_goes_back_to_opening():
    with (
        daemon(token=TOKEN) as address,
        listening(address, broken={"Open", "Listen"}) as (world, _),
    ):
        world.build.broken = {"Listen"}
        assert result(world).ticks == 40
    assert any("step Listen, state STATE_Ready, error 10050" in line for line in world.logged)
