import asyncio
import contextlib
import socket

import numpy as np
import pytest

from bridge.quagent import client
from bridge.quagent.client import Died, Event, QuagentError, Refused, Sighting, connect
from quake2_quagent.host import Config, open_host
from quake2_quagent.host.walking import MOVER_PATIENCE
from quake2_quagent.plan import Plan
from quake2_quagent.server import FRAME_SECONDS

PLAN = Plan.parse("S.+..")


def where(x, speed=0):
    return f"OK  (do getwhere) {x} 0 24 0 0 0 {speed}\r\n"


@contextlib.asynccontextmanager
async def scripted(*answers):
    """A bot on a host that sends the next answer for each request, and then nothing."""

    async def serve(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            for answer in "Welcome, bot!\r\n\r\n" + where(0), *answers:
                await reader.readline()
                if answer is None:
                    return
                writer.write(answer.encode())
            await reader.read()

    async with (
        await asyncio.start_server(serve, "127.0.0.1", 0) as server,
        connect(port=server.sockets[0].getsockname()[1], timeout=60) as bot,
    ):
        yield bot


async def test_a_walk_outlasts_a_wait_at_a_door(monkeypatch):
    polls = int(MOVER_PATIENCE * FRAME_SECONDS / client.POLL_SECONDS) + 1
    monkeypatch.setattr(client, "POLL_SECONDS", 0.001)
    waiting = [where(20, speed=200)] * polls
    async with scripted(
        where(0), "OK  (do walkby 65)\r\n", *waiting, "TELL STOPPED 65.00\r\n" + where(65)
    ) as bot:
        assert await bot.walk(65) == 65


async def test_numpy_integers_are_whole_numbers():
    async with (
        open_host(PLAN, fast=True, port=np.int64(0)) as host,
        connect("localhost", np.int64(host.port)) as bot,
    ):
        assert await bot.walk(np.int32(20)) == 20
        assert len(await bot.rays(np.int64(4))) == 4


async def test_every_request_against_our_host():
    async with open_host(PLAN, fast=True) as host, connect(port=host.port) as bot:
        assert not await bot.pickup("data")
        assert await bot.walk(100) == 100
        assert await bot.radius(1e7) == [Sighting("data", 28, 0, 0)]
        assert await bot.pickup("data")
        assert await bot.inventory() == ["data"]
        assert [await bot.drop("data"), await bot.drop("data")] == [True, False]
        await bot.turn(-180)
        await bot.camera()
        await bot.stand()
        assert [round(ray.distance) for ray in await bot.rays(2)] == [132, 188]
        assert (await bot.wellbeing()).age == 5
        await bot.start_walk(10)
        assert await bot.walk(500) == pytest.approx(106, abs=0.2)
        here, again = await asyncio.gather(bot.where(), bot.where())
        assert (here, here.yaw) == (again, 180)
        with pytest.raises(Refused, match="'do walkby -1': a distance cannot be negative"):
            await bot.walk(-1)
        with pytest.raises(ValueError, match="one line"):
            await bot.request("do stand\ndo stand")


async def test_a_death_ends_the_walk_and_all_that_follows():
    config = Config.parse("quagent {lifetime 3 agehighthreshold 1}")
    async with open_host(PLAN, fast=True, config=config) as host, connect(port=host.port) as bot:
        for attempt in bot.walk(200), bot.where():
            with pytest.raises(Died, match="The bot died of old age"):
                await attempt
        assert bot.events[0] == Event("OLDAGE", "1.00")


async def test_a_full_host_is_an_error_on_connecting():
    async with open_host(Plan.parse("S")) as host, connect(port=host.port):
        with pytest.raises(QuagentError, match="no free spot"):
            async with connect(port=host.port):
                pass


async def test_tells_may_come_between_request_and_reply():
    async with scripted("TELL HUNGRY very\r\nTELL STOPPED 3.00\r\n" + where(7)) as bot:
        assert (await bot.where()).x == 7
        assert list(bot.events) == [Event("HUNGRY", "very")]


async def test_a_walk_that_ends_in_silence():
    answers = where(0), "OK  (do walkby 65)\r\n", where(40, speed=90), where(66), where(66)
    async with scripted(*answers) as bot:
        assert await bot.walk(65) == 66


async def test_an_earlier_walks_stop_is_not_taken_for_this_ones():
    answer = "TELL STOPPED 1.00\nOK  (do walkby 65)\nTELL STOPPED 12.50\n"
    async with scripted(where(0), answer) as bot:
        assert await bot.walk(65) == 12.5


async def test_a_cancelled_request_does_not_shift_the_replies():
    async with scripted("", where(1) + where(2)) as bot:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(bot.where(), 0.05)
        assert (await bot.where()).x == 2


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "closed the connection"),
        ("OK  (do getwhere) 1 2\n", "garbled its answer to 'do getwhere'"),
        ("ERR (do getwhere) \x1b[2Jno\n", r"refused 'do getwhere': \\x1b\[2Jno"),
        ("x" * (2 << 20), "is no Quagent host"),
    ],
    ids=["closed", "garbled", "refused", "endless"],
)
async def test_a_bad_host_gets_a_clear_message(answer, message):
    async with scripted(answer) as bot:
        with pytest.raises(QuagentError, match=message):
            await bot.where()


async def test_an_absent_or_silent_host():
    with socket.socket() as place:
        place.bind(("127.0.0.1", 0))
        port = place.getsockname()[1]
        with pytest.raises(QuagentError, match="start one with `tickbridge quagent host`"):
            async with connect(port=port):
                pass
        place.listen()
        with pytest.raises(QuagentError, match="did not answer 'do getwhere' in 1 s"):
            async with connect(port=port, timeout=1):
                pass
