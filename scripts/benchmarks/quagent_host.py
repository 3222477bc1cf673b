"""A full class on `tickbridge quagent host`: 100 bots, each walking and asking for 16 rays a tick.

The target is real time on the real engine, with 99% of replies inside 20 ms.
"""

import argparse
import asyncio
import contextlib
import itertools
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bridge import loop
from bridge.cli.output import print_table
from bridge.quagent.client import Quagent, connect

ENGINES = "quake2", "mock"
BOTS = 100
TICK = 0.1
HALL = "".join(f"{row * 10}\n" for row in [".....", ".S...", ".....", "...#.", "....."] * 10)


@contextlib.contextmanager
def hosting(engine: str, level: str) -> Iterator[int]:
    command = [sys.executable, "-c", "from bridge.cli.app import main; main()", "quagent", "host"]
    command += ["--engine", engine, "--map", level, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as host:
        assert host.stdout
        try:
            if line := host.stdout.readline():
                yield int(line.rpartition(b":")[2])
        finally:
            host.terminate()
            _, log = host.communicate()
        if not line:
            sys.exit(log.decode())


async def drive(bot: Quagent, first: float, ticks: int, seed: int) -> list[float]:
    """Turns and sets off anew on every tick. Gives the delays of rays, the slowest reply."""
    turns = random.Random(seed)
    delays = []
    for tick in range(ticks):
        await asyncio.sleep(first + tick * TICK - time.perf_counter())
        asked = time.perf_counter()
        await bot.request("ask rays 16")
        delays.append(time.perf_counter() - asked)
        await bot.turn(turns.randint(-60, 60))
        await bot.start_walk(500)
    return delays


async def measure(port: int, ticks: int, *, together: bool) -> list[str]:
    async with contextlib.AsyncExitStack() as stack:
        bots = [await stack.enter_async_context(connect(port=port)) for _ in range(BOTS)]
        before = [await bot.wellbeing() for bot in bots]
        age, start = (await bots[0].wellbeing()).age, time.perf_counter()
        apart = 0 if together else TICK / BOTS
        delays = await asyncio.gather(
            *(drive(bot, start + n * apart, ticks, n) for n, bot in enumerate(bots))
        )
        pace = ((await bots[0].wellbeing()).age - age) * TICK / (time.perf_counter() - start)
        lived = np.array([await bot.wellbeing() for bot in bots]) - before
    # A tick of walking costs one unit of energy.
    walking = -lived[:, -1].sum() / lived[:, 0].sum()
    milliseconds = np.array(delays) * 1000
    return [
        f"{pace:.2f}",
        f"{walking:.0%}",
        *(f"{value:.1f}" for value in np.percentile(milliseconds, [50, 99, 100])),
        f"{np.mean(milliseconds < 20):.2%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--map", help="by default, a hall with pillars and a start for each bot")
    parser.add_argument("--engine", action="append", choices=ENGINES)
    options, _ = parser.parse_known_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        (hall := Path(folder, "hall.txt")).write_text(HALL)
        for engine, together in itertools.product(options.engine or ENGINES, (False, True)):
            with hosting(engine, options.map or str(hall)) as port:
                figures = loop.run(measure(port, round(options.seconds / TICK), together=together))
            rows.append([engine, "all at once" if together else "spread", *figures])
    header = ["engine", "requests", "× real time", "unblocked"]
    header += ["median ms", "99% ms", "worst ms", "in 20 ms"]
    print_table(header, rows, f"{BOTS} walking bots, 16 rays a tick each")


if __name__ == "__main__":
    main()
