import asyncio
import contextlib
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import aiohttp
import pytest

from bridge.daemon.server import serve
from bridge.daemon.settings import Settings
from bridge.dodge.codec import score_of
from bridge.web.server import MAX_MESSAGE, serve_page
from bridge.web.sessions import ENDED_KEPT, ROWS, SessionsPage
from controllers import Spec
from tests.bridge.daemon.support import Peer, session
from tests.bridge.web.support import ask, live
from tests.support import refusal

FAULTY = """
from controllers import BatchController

class Opaque(BatchController):
    def act(self, *step):
        return self.actions

    def insight(self, agent=0):
        raise RuntimeError
"""


@contextlib.asynccontextmanager
async def served(controller="sarn-40"):
    async with (
        serve(Settings(Spec.parse(controller))) as daemon,
        serve_page(SessionsPage(daemon), 0) as url,
    ):
        yield daemon, url


async def status(url, **headers):
    async with aiohttp.ClientSession() as client, client.get(url, headers=headers) as response:
        return response.status


async def play(daemon, ticks, **hello):
    return await asyncio.to_thread(session, daemon.address.port, 0, ticks, **hello)


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "example.test"}, 403),
        ({"Host": "127.0.0.1.example.test"}, 403),
        ({"Host": "example.test", "Origin": "http://example.test"}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
async def test_only_its_own_host_and_origin_are_served(headers, expected):
    async with served() as (_, url):
        assert await status(url, **headers) == expected
        try:
            async with live(url, "sessions", headers=headers):
                handshake = 200
        except aiohttp.WSServerHandshakeError as error:
            handshake = error.status
        assert handshake == expected


async def test_only_the_pages_own_files_are_served():
    async with served() as (_, url):
        assert await status(f"{url}shared/link.js") == 200
        for path in "play/main.js", "shared/", "shared/..%2F..%2Fserver.py", "play/live":
            assert await status(url + path) == 404


@pytest.mark.parametrize(
    "message",
    ["", "[]", '{"first_row": -1}', '{"session": 1}', b"{}", " " * (MAX_MESSAGE + 1)],
    ids=lambda message: repr(message[:20]),
)
async def test_a_bad_message_closes_that_tab_alone(message):
    async with served() as (_, url), live(url, "sessions") as good, live(url, "sessions") as bad:
        await (bad.send_bytes if isinstance(message, bytes) else bad.send_str)(message)
        assert (await bad.receive()).type is not aiohttp.WSMsgType.TEXT
        assert (await ask(good, first_row=0))["list"]["total"] == 0


async def test_figures_are_those_of_the_session():
    async with served() as (daemon, url), live(url, "sessions") as page:
        ended = []
        daemon.sessions.on_release.append(ended.append)
        actions = await play(daemon, 450, session="a", engine="ut2004", human=1)
        summary, mind = (await ask(page, session="a"))["detail"]
    score, insight = score_of(ended[0].codec), ended[0].controller.insight()
    assert summary["curve"] == pytest.approx([window.fitness for window in score.windows], abs=1e-3)
    assert len(summary["curve"]) == 3
    assert (summary["ticks"], summary["labels"], summary["human"]) == (450, ["ut2004"], True)
    assert 0 < summary["median"] <= summary["p99"]
    assert mind["actions"][mind["chosen"]] == actions[-1]
    assert mind["weights"] == insight["weights"].tolist()


async def test_a_large_learner_is_sampled():
    async with served("sarn-300") as (daemon, url), live(url, "sessions") as page:
        await play(daemon, 2, session="a")
        _, mind = (await ask(page, session="a"))["detail"]
    assert (mind["columns"], [len(row) for row in mind["weights"]]) == (300, [100] * 3)


async def test_a_faulty_insight_hurts_neither_page_nor_session(tmp_path):
    (tmp_path / "opaque.py").write_text(FAULTY)
    async with served(f"{tmp_path}/opaque.py:Opaque") as (daemon, url):
        assert await play(daemon, 2, session="a") == ["idle"] * 2
        async with live(url, "sessions") as page:
            _, mind = (await ask(page, session="a"))["detail"]
    assert mind["weights"] is mind["activities"] is None


async def test_every_live_session_is_listed_and_few_ended_ones():
    names = [f"bot {number}" for number in range(ROWS + 5)]
    async with served("idle") as (daemon, url), live(url, "sessions") as page:
        with contextlib.ExitStack() as peers:
            for name in names:
                peer = peers.enter_context(Peer(daemon.address.port))
                await asyncio.to_thread(peer.hello, session=name)
            lists = [(await ask(page, first_row=first))["list"] for first in (0, 10**9)]
            assert [row["name"] for listed in lists for row in listed["rows"]] == names
        while (listed := (await ask(page, first_row=0))["list"])["live"]:
            pass
    assert [row["live"] for row in listed["rows"]] == [False] * ENDED_KEPT


async def test_a_tab_that_never_reads_holds_up_neither_ticks_nor_the_exit():
    async with contextlib.AsyncExitStack() as outliving, served() as (daemon, url):
        await play(daemon, 2, session="a")
        stuck = await outliving.enter_async_context(live(url, "sessions"))
        for _ in range(8000):  # more answers than the system will buffer
            await stuck.send_str('{"session": "a"}')
        async with live(url, "sessions") as page:
            for _ in range(3):
                assert len(await play(daemon, 1000)) == 1000
            assert (await ask(page, first_row=0))["list"]["total"] == 4


async def test_an_engine_on_the_wrong_port_leaves_no_traceback(caplog):
    async with served() as (_, url):
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
        writer.write(b'<hello version="1"/>\n')
        assert b" 400 " in await reader.readline()
        writer.close()
    assert not [record for record in caplog.records if record.exc_info]


def test_a_taken_port_gets_one_sentence():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "give --web another port" in refusal("serve", "--port", 0, "--web", port)


def test_the_daemon_alone_loads_nothing_of_the_web():
    code = "import sys, bridge.cli.app, bridge.daemon.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "bridge.daemon.session" in loaded
    assert not {"aiohttp", "bridge.web"} & set(loaded)
