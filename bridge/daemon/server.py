"""Listens, keeps house, and winds down in order."""

import asyncio
import contextlib
import os
import sys
import time
from collections.abc import AsyncIterator

import structlog

from bridge import loop
from bridge.address import Address
from bridge.daemon.building import compile_kernels
from bridge.daemon.connection import Connection, Connections
from bridge.daemon.sessions import Sessions
from bridge.daemon.settings import Settings
from bridge.dodge.task import dodge_problem
from bridge.errors import BridgeError
from bridge.protocol.errors import Code, ProtocolError

log = structlog.get_logger()

SAVE_EVERY = 2.0
WATCH_EVERY = 0.25


class Daemon:
    address: Address

    def __init__(self, settings: Settings) -> None:
        self.sessions = Sessions(settings)
        self.connections = Connections()

    @contextlib.asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        server = await self._listen()
        chores = [asyncio.create_task(self._watch()), asyncio.create_task(self._save())]
        try:
            yield
        finally:
            server.close()
            for chore in chores:
                chore.cancel()
            await self._dismiss()

    async def _listen(self) -> asyncio.Server:
        settings = self.sessions.settings
        try:
            server = await asyncio.get_running_loop().create_server(
                lambda: Connection(self.sessions, self.connections),
                settings.host,
                settings.port,
                backlog=4096,
            )
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise BridgeError(
                f"Cannot listen on {Address(settings.host, settings.port)} ({cause}); "
                "choose another --host or --port."
            ) from error
        self.address = Address(*server.sockets[0].getsockname()[:2])
        return server

    async def _watch(self) -> None:
        while True:
            before = time.perf_counter()
            await asyncio.sleep(WATCH_EVERY)
            now = time.perf_counter()
            if now - before > 2 * WATCH_EVERY:
                # A plug-in has held the loop up, so messages sent in time may still lie unread.
                now = before
            for connection in list(self.connections):
                connection.watch(now)

    async def _save(self) -> None:
        while True:
            # Side by side, so that a slow round is not followed by a full rest.
            await asyncio.gather(asyncio.sleep(SAVE_EVERY), self.sessions.save())

    async def _dismiss(self) -> None:
        connections = list(self.connections)
        for connection in connections:
            connection.close(ProtocolError(Code.SHUTDOWN, "The daemon is stopping; connect again."))
            connection.hang_up()
        await asyncio.gather(*(c.admission for c in connections if c.admission))


@contextlib.asynccontextmanager
async def serve(settings: Settings) -> AsyncIterator[Daemon]:
    """Serves on the running loop for the length of the block. On leaving it, all is saved."""
    settings.controller.check()
    compile_kernels(settings.controller)
    saving = settings.state or settings.brain
    if saving and settings.controller.lacks_state_hook(dodge_problem(settings.actions)):
        log.warning(
            "the plug-in has no state() and restore(), so what it learns cannot be saved",
            controller=str(settings.controller),
        )
    _allow_open_files(2 * settings.limits.sessions + 1000)
    daemon = Daemon(settings)
    try:
        async with daemon._running():
            yield daemon
    finally:
        await daemon.sessions.close()


def serve_in_background(settings: Settings) -> contextlib.AbstractContextManager[Daemon]:
    """Serves on a thread of its own, for a caller that runs an engine."""
    return loop.in_background(serve(settings))


def _allow_open_files(count: int) -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard)
            )
