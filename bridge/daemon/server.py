"""Listens, keeps house, and winds down in order."""

import asyncio
import contextlib
import sys
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import structlog

from bridge import loop
from bridge.address import Address, socket_cause
from bridge.daemon import learners
from bridge.daemon.codec import codec_for
from bridge.daemon.connection import Connection, Connections
from bridge.daemon.registry import Registry
from bridge.daemon.sessions import Sessions
from bridge.daemon.settings import Settings
from bridge.daemon.watchdog import reporting_hangs
from bridge.errors import BridgeError
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.messages import Hello

log = structlog.get_logger()

WATCH_EVERY = 0.25


@dataclass(frozen=True)
class Daemon:
    """A daemon that is serving."""

    address: Address
    sessions: Sessions


@contextlib.asynccontextmanager
async def serve(settings: Settings) -> AsyncIterator[Daemon]:
    """Serves on the running loop for the length of the block. On leaving it, all is saved."""
    spec = learners.check_at_start(settings)
    _, problem = codec_for(Hello(), settings.actions, settings.codecs)
    if (settings.state or settings.brain) and spec.lacks_state_hook(problem):
        log.warning(
            "the plug-in has no state() and restore(), so what it learns cannot be saved",
            controller=str(spec),
        )
    async with contextlib.AsyncExitStack() as stack:
        if not spec.built_in:
            stack.enter_context(reporting_hangs(str(spec)))
        sessions = await stack.enter_async_context(_closing(Sessions(settings)))
        yield Daemon(await stack.enter_async_context(listen(sessions)), sessions)


def serve_in_background(settings: Settings) -> contextlib.AbstractContextManager[Daemon]:
    """Serves on a thread of its own, for a caller that runs an engine."""
    return loop.in_background(serve(settings))


@contextlib.asynccontextmanager
async def listen(registry: Registry[Any]) -> AsyncIterator[Address]:
    """Takes connections for a registry for the length of the block, and gives the address."""
    settings, connections = registry.settings, Connections()
    _allow_open_files(2 * settings.limits.sessions + 1000)
    try:
        server = await asyncio.get_running_loop().create_server(
            lambda: Connection(registry, connections), settings.host, settings.port, backlog=4096
        )
    except OSError as error:
        raise BridgeError(
            f"Cannot listen on {Address(settings.host, settings.port)} ({socket_cause(error)}); "
            "choose another --host or --port."
        ) from error
    watching = asyncio.create_task(_watch(connections))
    try:
        yield Address(*server.sockets[0].getsockname()[:2])
    finally:
        server.close()
        watching.cancel()
        await _dismiss(list(connections))


@contextlib.asynccontextmanager
async def _closing(sessions: Sessions) -> AsyncIterator[Sessions]:
    try:
        yield sessions
    finally:
        await sessions.close()


async def _watch(connections: Connections) -> None:
    while True:
        before = time.perf_counter()
        await asyncio.sleep(WATCH_EVERY)
        now = time.perf_counter()
        if now - before > 2 * WATCH_EVERY:
            # A plug-in has held the loop up, so messages sent in time may still lie unread.
            now = before
        for connection in list(connections):
            connection.watch(now)


async def _dismiss(connections: list[Connection]) -> None:
    for connection in connections:
        connection.close(ProtocolError(Code.SHUTDOWN, "The daemon is stopping; connect again."))
        connection.hang_up()
    await asyncio.gather(*(c.admission for c in connections if c.admission))


def _allow_open_files(count: int) -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard)
            )
