"""The package against a daemon that is late, slow, gone or unwilling."""

import itertools
import socket

import pytest

from bridge.arena.experiment import Experiment
from bridge.arena.physics import IDLE, LEFT, RIGHT
from bridge.dodge.wire import action_line
from bridge.protocol.daemon_side import read_hello
from bridge.protocol.errors import ProtocolError
from tests.unrealscript.evaluator import tcplink
from tests.unrealscript.players import routine
from tests.unrealscript.support import daemon, game, package, result, ticks

SHORT = Experiment("short", duration=12, interval=2)
SPIN_LITTLE = "?Polls=20"  # where no reply is coming, the default only slows the evaluator


@pytest.fixture
def vacant():
    """A loopback socket that refuses connections, and keeps its port from other tests."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder


def hellos(world):
    return [read_hello(line.encode()) for line in world.sent if line.startswith("<hello")]


def jumps(world):
    return [(a.n, b.n) for a, b in itertools.pairwise(ticks(world)) if b.n != a.n + 1]


def test_the_game_waits_for_a_late_daemon(vacant):
    address = vacant.getsockname()
    with game(address, SHORT) as world:
        world.run(2.6)
        assert world.running
        assert not world.rockets
        vacant.close()
        with daemon(port=address[1]):
            assert result(world).ticks == 120
    assert ticks(world)[0][:3] == (0, 0, 0)


def test_the_game_gives_up_on_an_absent_daemon(vacant):
    with game(vacant.getsockname(), SHORT, "?Timeout=1") as world:
        world.run(2)
    assert not world.running
    assert (
        f"failed: The link to the daemon at 127.0.0.1:{vacant.getsockname()[1]}" in world.logged[-1]
    )
    assert "step Open, state STATE_Connecting, error 10035" in world.logged[-1]


def test_a_failed_link_names_the_step_that_failed(vacant):
    with game(vacant.getsockname(), SHORT, "?Timeout=0.3", broken={"BindPort"}) as world:
        world.run(1)
    assert "step BindPort, state STATE_Initialized, error 10050" in world.logged[-1]


@pytest.mark.parametrize("broken", [set(), {"Closed"}], ids=["with the event", "without it"])
def test_a_link_is_destroyed_but_only_once_it_has_closed(broken):
    with daemon() as address, game(address, SHORT, broken=broken) as world:
        world.run(0.5)
        (first,) = world.links
        world.game.Session.DropLink()
        world.run(6)
    assert first.bDeleteMe
    assert len(world.links) == 1


def test_a_dropped_link_resumes_the_session_with_a_break(tmp_path):
    with daemon(state=tmp_path) as address, game(address, SHORT) as world:
        world.run(4.5)  # a rocket is in the air
        world.links[0].socket.shutdown(socket.SHUT_RDWR)
        assert result(world).ticks == 120
    first, second = hellos(world)
    assert first.session is None
    assert second.session
    assert len(jumps(world)) == 1
    assert not any("afresh" in line for line in world.logged)


@pytest.mark.parametrize("kept", [True, False])
def test_a_restarted_daemon_resumes_the_session_if_it_kept_it(tmp_path, kept):
    with daemon("sarn-40", state=tmp_path / "a") as address:
        session = game(address, SHORT)
        world = session.__enter__()
        world.run(6)
    with session, daemon("sarn-40", state=tmp_path / ("a" if kept else "b"), port=address.port):
        counted = result(world).ticks
    assert counted in ((119, 120) if kept else (59, 60, 61))  # one tick may be lost on the way
    assert any("afresh" in line for line in world.logged) != kept


def test_a_link_that_falls_silent_is_replaced(tmp_path):
    experiment = Experiment("long enough", duration=20)
    with daemon(state=tmp_path) as address, game(address, experiment, SPIN_LITTLE) as world:
        world.run(1)
        world.lag = 1000
        world.run(9.9)
        assert len(hellos(world)) == 1
        world.lag = 0
        assert result(world).ticks == 200
    assert len(hellos(world)) == 2


def test_a_listener_that_never_answers_is_given_up(vacant, monkeypatch):
    monkeypatch.setattr(tcplink, "REPLY_SECONDS", 0)
    vacant.listen()
    with game(vacant.getsockname(), SHORT, "?Timeout=1") as world:
        world.run(2)
    assert "step hello, state STATE_Connected" in world.logged[-1]
    assert not ticks(world)


def dids(lag):
    """What was done on ticks 11 to 16, when the replies from tick 10 on are late."""
    with (
        daemon(routine("right", "left")) as address,
        game(address, SHORT, SPIN_LITTLE) as world,
    ):
        while len(ticks(world)) < 10 and world.time < 2:
            world.run(0.01)
        world.lag = lag
        world.run(0.8)
    return [tick.did for tick in ticks(world)[11:17]]


@pytest.mark.parametrize(
    ("lag", "expected"),
    [
        (0, [RIGHT, LEFT] * 3),
        (0.025, [RIGHT, LEFT] * 3),
        (0.075, [LEFT, RIGHT] * 3),  # the earlier action is held for most of each period
        (0.325, [LEFT, IDLE, IDLE, RIGHT, LEFT, RIGHT]),
    ],
)
def test_late_replies(lag, expected):
    assert dids(lag) == expected


def test_ticks_that_the_daemon_skips_are_reported_once():
    with daemon() as address, game(address, SHORT) as world:
        world.run(0.5)
        world.links[0].ReceivedText(action_line(3, IDLE, skipped=True).decode() * 2)
        world.run(0.1)
    assert sum("skips ticks" in line for line in world.logged) == 1


def check_dripped_replies(fault=()):
    with (
        daemon(routine("right", "left")) as address,
        game(address, SHORT, SPIN_LITTLE, fault=fault) as world,
    ):
        world.bytes_a_frame = 12
        world.run(1.2)
    assert [tick.did for tick in ticks(world)[1:9]] == [RIGHT, LEFT] * 4


def test_replies_may_come_in_pieces_over_several_frames():
    check_dripped_replies()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("        return false;", '{ Inbox = ""; return false; }'),
        ("(!bHungUp)\n        Inbox $= Text;", "(!bHungUp)\n        Inbox = Text;"),
        ("Mid(Outbox, Max(SendText(Outbox), 0))", "Left(Outbox, 0 * SendText(Outbox))"),
    ],
    ids=["a partial line is dropped", "a piece is overwritten", "an unsent tail is dropped"],
)
def test_a_lost_partial_line_is_caught(old, new):
    package("OPLink", old, new)  # it compiles
    with pytest.raises((AssertionError, ProtocolError)):
        check_dripped_replies(("OPLink", old, new))


def test_the_token_and_the_session_name_arrive_as_they_are(tmp_path):
    text = "a&b <c> &amp; 'd'"
    with (
        daemon(token=text, state=tmp_path) as address,
        game(address, SHORT, f'?SessionName={text}"', token=text) as world,
    ):
        world.run(1)
        world.links[0].socket.shutdown(socket.SHUT_RDWR)
        assert result(world).ticks == 120
    assert [(hello.token, hello.session) for hello in hellos(world)] == [(text, text + '"')] * 2
    assert not any(text in line for line in world.logged)


def test_a_refusal_ends_the_game_in_the_daemons_words():
    with daemon(token="right") as address, game(address, SHORT, token="wrong") as world:
        world.run(1)
    assert not world.running
    assert "failed: The daemon reports bad-token: The hello's token is" in world.logged[-1]
