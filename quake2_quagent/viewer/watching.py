"""A spectator's window on a Quagent level."""

import asyncio
import math
from pathlib import Path
from typing import Literal

import numpy as np

from quake2_quagent.errors import Quake2Error
from quake2_quagent.server import FRAME_SECONDS, WALLS, Server
from quake2_quagent.viewer import client
from quake2_quagent.viewer.client import LEAVING, Client

_KEYS = ("W A S D", "fly"), ("Mouse", "look"), *LEAVING
_BACK, _UP = 180, 56


def check(engine: str, *, fast: bool, folder: Path | None) -> None:
    """Refuses a host that cannot be watched, or a machine that cannot show it."""
    if engine != "quake2" or fast:
        raise Quake2Error(
            "--watch shows Quake II in real time; use --engine quake2 without --fast."
        )
    client.check(folder)


async def watch(server: Server, stop: asyncio.Event) -> Literal[True]:
    """Opens the client on a server that the host steps. Waits for `stop`, unless the client fails.

    Closing the window ends nothing else, since bots may still be at work.
    """
    window = Client(server, _KEYS, spectator=True)
    human = None
    while window.is_open():
        if not human and (human := window.arrival(server.look())):
            _overlook_start(server, human.slot)
        await asyncio.sleep(FRAME_SECONDS)
    return await stop.wait()


def _overlook_start(server: Server, spectator: int) -> None:
    """He arrives where the bots do, and so would see only the inside of the first."""
    start, yaw = server.level.starts[0]
    way = np.array(
        [-_BACK * math.cos(math.radians(yaw)), -_BACK * math.sin(math.radians(yaw)), _UP]
    )
    hits = server.trace([start], [start + way], mask=WALLS, box=((-16, -16, 0), (16, 16, 32)))
    x, y, z = start + way * hits["fraction"][0]
    server.place(spectator, (x, y, z), yaw, pitch=15)
