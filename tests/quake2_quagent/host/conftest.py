import asyncio
import contextlib
import re

import pytest

from quake2_quagent.host import Config, open_host
from quake2_quagent.plan import Plan


class OldClient:
    """Talks as the old clients do: plain lines, read by position."""

    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    def send(self, *lines):
        self.writer.write("".join(f"{line}\n" for line in lines).encode("latin-1"))

    async def read(self):
        line = (await asyncio.wait_for(self.reader.readline(), 60)).decode("latin-1")
        assert re.fullmatch(r"(OK  \(|ERR \(|TELL )[^\r\n]*\S\n", line), line
        return line[:-1]

    async def say(self, line):
        self.send(line)
        return await self.read()

    async def tokens(self, line):
        return re.split(r"[()\s]+", await self.say(line))

    async def numbers(self, line):
        return [float(token) for token in (await self.tokens(line))[3:]]

    async def place(self):
        return (await self.numbers("do getwhere"))[:2]

    async def walk(self, distance, turn=0):
        assert (await self.say(f"do turnby {turn}")).startswith("OK")
        assert await self.say(f"do walkby {distance}") == f"OK  (do walkby {distance})"
        return float((await self.read()).removeprefix("TELL STOPPED "))


@pytest.fixture
async def stack():
    async with contextlib.AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def start(stack):
    """Starts a host, and gives it with a function that connects a client."""

    async def start(level, config="", *, fast=True, **options):
        level = Plan.parse(level.replace(" ", "\n")) if isinstance(level, str) else level
        config = Config.parse(config) if isinstance(config, str) else config
        host = await stack.enter_async_context(
            open_host(level, config=config, fast=fast, **options)
        )

        async def join():
            reader, writer = await asyncio.open_connection("127.0.0.1", host.port)
            stack.callback(lambda: writer.transport.abort())  # keeps the writer, and so the bot
            return OldClient(reader, writer)

        return host, join

    return start
