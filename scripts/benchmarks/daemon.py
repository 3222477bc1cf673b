"""The daemon beside godot-rl, with server and load generator pinned to the same core."""

import asyncio
import resource
import subprocess
import sys
from functools import partial

import aiohttp

from scripts.benchmarks import harness
from scripts.benchmarks.harness import compare, daemon, on_core, started

PINNED = on_core(-1)
PEERS = [*PINNED, sys.executable, "-m", "scripts.benchmarks.peers"]
SARN = "--controller", "sarn-40"
PACED = {"seconds": 30, "period": 0.1, "core": 0}


def ours(load, controller="sarn-40", **shape):
    with daemon("--controller", controller, prefix=PINNED) as (_, port):
        return load(port, **shape)["rate"]


def godot(load, connections=1, agents=1, kind="godot"):
    # It ends in a traceback when the load generator leaves.
    with started([*PEERS, kind, connections], stderr=subprocess.DEVNULL) as (_, port):
        return load(port, protocol="godot", connections=connections, agents=agents)["rate"]


def echo(load, **shape):
    with started([*PEERS, "echo"]) as (_, port):
        return load(port, **shape)["rate"]


def throughput(load):
    compare(
        "One connection, sarn-40",
        "ticks/s",
        ("godot-rl + reservoirpy", partial(godot, load)),
        tickbridge=partial(ours, load),
        echo=partial(echo, load),
    )
    compare(
        "One connection, sarn-40, beside a leaner learner",
        "ticks/s",
        ("godot-rl + reservoirpy, one trace", partial(godot, load, kind="lean")),
        tickbridge=partial(ours, load),
    )
    compare(
        "1,000 connections, sarn-40 each",
        "ticks/s",
        ("godot-rl + batched numpy", partial(godot, load, connections=1000)),
        tickbridge=partial(ours, load, connections=1000),
        without_a_learner=partial(ours, load, "idle", connections=1000),
        echo=partial(echo, load, connections=1000),
    )
    compare(
        "1,000 agents in a vector session",
        "ticks/s",
        ("godot-rl + batched numpy", partial(godot, load, agents=1000)),
        tickbridge=partial(ours, load, agents=1000),
    )


def print_latency(title, figures):
    median, p99, worst = (figures[key] * 1000 for key in ("p50", "p99", "max"))
    print(f"{title}, {PACED['seconds']} s at 10 Hz: {figures['late']} late")
    print(f"  median {median:.2f} ms, 99% inside {p99:.2f} ms, slowest {worst:.1f} ms")


def real_time(load):
    with daemon(*SARN, prefix=PINNED) as (process, port):
        before = harness.resident_kb(process)
        print_latency("1,000 bots", load(port, connections=1000, **PACED))
        each = (harness.resident_kb(process, "VmHWM") - before) / 1000
        print(f"  peak memory: {each:.0f} KB a session")


async def watched(load):
    """Asks for the whole list ten times as often as the page does."""
    with daemon(*SARN, "--web", 0, prefix=PINNED) as (process, port):
        page = process.stdout.readline().split()[-1].decode()
        playing = asyncio.create_task(asyncio.to_thread(load, port, connections=100, **PACED))
        async with aiohttp.ClientSession() as http, http.ws_connect(f"{page}sessions/live") as tab:
            while not playing.done():
                await tab.send_json({"first_row": 0})
                await tab.receive_json()
                await asyncio.sleep(0.1)
    print_latency("100 bots with the page open", playing.result())


def main():
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))
    with harness.load_generator() as load:
        throughput(load)
        real_time(load)
        asyncio.run(watched(load))


if __name__ == "__main__":
    main()
