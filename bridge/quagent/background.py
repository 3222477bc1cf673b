"""Runs that learn on a thread of their own, so that planning never holds up the event loop."""

import asyncio
import threading
from concurrent.futures import CancelledError
from pathlib import Path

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
    """However this ends, the thread has stopped by then and `run` is safe to read."""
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
    async with connect(*address) as bot:
        await learn_in_thread(run, bot, observer)


async def learn_on_engine(
    run: Run,
    engine: str = "mock",
    level: str | None = None,
    folder: Path | None = None,
    observer: Observer | None = None,
) -> None:
    """Starts a fast host on which bots last for ever. A grid world is its own level."""
    world = run.world
    ground = world.grid.plan if isinstance(world, GridWorld) else load_level(level or DEFAULT_LEVEL)
    config = Config(decay=False)
    async with open_host(ground, engine=engine, fast=True, config=config, folder=folder) as host:
        await learn_on_host(run, Address(LOOPBACK, host.port), observer)
