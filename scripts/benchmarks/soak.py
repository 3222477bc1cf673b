"""Checks that the daemon's memory stays flat, and that bad peers cost a good one no tick."""

import asyncio
import contextlib
import multiprocessing
import socket
import sys

from scripts.benchmarks import harness

MEMORY_CAP = 1 << 30
GROWTH_ALLOWED_KB = 5000
HELLO = b'<hello version="1"/>\n'
TICKS = b"".join(b'<tick n="%d" time="%d" shots="0" health="0"/>\n' % (n, n) for n in range(2000))


def visit(port, polite):
    with socket.create_connection(("127.0.0.1", port), 30) as link, link.makefile("rb") as replies:
        link.sendall(HELLO + b"".join(TICKS.splitlines(True)[:10]) + b"<bye/>\n" * polite)
        if not [replies.readline() for _ in range(11)][-1].startswith(b"<action"):
            sys.exit("a visit went unanswered")


async def misbehave(port, data, *, reads=True, pause=0.0):
    async def discard(reader):
        with contextlib.suppress(OSError):
            while await reader.read(1 << 16):
                pass

    while True:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        listener = asyncio.create_task(discard(reader) if reads else asyncio.sleep(0))
        with contextlib.suppress(OSError), contextlib.closing(writer):
            writer.write(b"" if pause else HELLO)
            while True:
                writer.write(data)
                await writer.drain()
                await asyncio.sleep(pause)
        await listener


def bad_peers(port, seconds):
    async def crowd():
        floods = [TICKS, b"<junk\n" * 10_000, b"\n" * 60_000, b"x" * 60_000]
        peers = [misbehave(port, flood) for flood in floods * 2]
        peers += [misbehave(port, TICKS, reads=False) for _ in range(4)]
        peers += [misbehave(port, b"<", pause=0.1) for _ in range(200)]
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*peers), seconds)

    asyncio.run(crowd())


def growth(title, process, tenth):
    """Does the work in ten parts; the first two warm up the allocator and SQLite's cache."""
    levels = [(tenth(), harness.resident_kb(process))[1] for _ in range(10)]
    print(f"{title}: resident MB after each tenth:", *(f"{kb / 1000:.1f}" for kb in levels))
    return levels[-1] - levels[1]


def main():
    capped = ["prlimit", f"--data={MEMORY_CAP}"]
    with (
        harness.load_generator() as load,
        harness.daemon("--controller", "sarn-40", prefix=capped) as (process, port),
    ):

        def million_ticks():
            ticks = 0
            while ticks < 1_000_000:
                ticks += load(port, connections=4, seconds=4)["ticks"]

        grown = [
            growth("10 million ticks", process, million_ticks),
            growth(
                "10,000 connections", process, lambda: [visit(port, n % 2) for n in range(1000)]
            ),
        ]
        crowd = multiprocessing.Process(target=bad_peers, args=(port, 32))
        crowd.start()
        good = load(port, seconds=30, period=0.1)
        crowd.join()
        peak = harness.resident_kb(process, "VmHWM")
    print(
        f"A bot at 10 Hz beside 8 floods, 4 peers that never read and 200 drips: {good['ticks']} "
        f"ticks, {good['late']} missed, slowest reply {good['max'] * 1000:.0f} ms; "
        f"peak memory {peak / 1000:.0f} MB"
    )
    if max(grown) > GROWTH_ALLOWED_KB or good["late"] or crowd.exitcode:
        sys.exit("The soak failed.")


if __name__ == "__main__":
    main()
