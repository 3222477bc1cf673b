"""Runs that learn on a thread of their own, so that planning never holds up the event loop."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from bridge import loop
from bridge.address import LOOPBACK, Address
from bridge.quagent.client import Quagent, connect
from bridge.quagent.grid import GridWorld
from bridge.quagent.learning import Observer, Run
from quake2_quagent.host import Config, open_host
from quake2_quagent.level import load_level

DEFAULT_LEVEL = "rooms"


async def learn_in_thread(
    run: Run, bot: Quagent | None = None, observer: Observer | None = None
) -> None:
    """Learns off the event loop. However that ends, `run` is safe to read afterwards."""
    stop = threading.Event()

    def observe(run: Run) -> None:
        if stop.is_set():
            raise CancelledError
        if observer:
            observer(run)

    if bot:
        run.pilot.attach(bot)
    learning = asyncio.get_running_loop().run_in_executor(None, run.learn, observe)
    try:
        await asyncio.shield(learning)
    finally:
        stop.set()
        run.pilot.release()
        await asyncio.gather(learning, return_exceptions=True)


async def learn_on_host(run: Run, address: Address, observer: Observer | None = None) -> None:
    """Learns with a new bot on a host that is already running."""
    async with connect(*address) as bot:
        await learn_in_thread(run, bot, observer)


async def learn_on_engine(
    run: Run,
    engine: str = "mock",
    level: str | None = None,
    folder: Path | None = None,
    observer: Observer | None = None,
) -> None:
    """Learns with the bot of `private_bot`."""
    async with private_bot(run, engine, level, folder) as bot:
        await learn_in_thread(run, bot, observer)


@contextlib.asynccontextmanager
async def private_bot(
    run: Run, engine: str = "mock", level: str | None = None, folder: Path | None = None
) -> AsyncIterator[Quagent]:
    """A bot that never ages, on a fast host started for the run. A grid world is its own level."""
    world = run.world
    ground = world.grid.plan if isinstance(world, GridWorld) else load_level(level or DEFAULT_LEVEL)
    config = Config(decay=False)
    async with (
        open_host(ground, engine=engine, fast=True, config=config, folder=folder) as host,
        connect(LOOPBACK, host.port) as bot,
    ):
        yield bot


def run_until_signal(work: Coroutine[Any, Any, None]) -> bool:
    """Runs the work on a new event loop, and tells whether it ended before a signal to stop.

    A signal cancels it, since an exit raised in a socket's callback would pass for a broken link.
    """

    async def main() -> None:
        with loop.stop_on_signal() as stop:
            working = asyncio.create_task(work)
            stopping = asyncio.create_task(stop.wait())
            stopping.add_done_callback(lambda _: working.cancel())
            await working

    try:
        loop.run(main())
    except asyncio.CancelledError:
        return False
    return True
