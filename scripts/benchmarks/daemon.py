"""The daemon beside godot-rl, with server and load generator pinned to the same core."""

import resource
import subprocess
import sys

from scripts.benchmarks import harness
from scripts.benchmarks.harness import compare, daemon, on_core, started

PINNED = on_core(-1)
PEERS = [*PINNED, sys.executable, "-m", "scripts.benchmarks.peers"]


def main():
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))
    with harness.load_generator() as load:

        def ours(**shape):
            with daemon(prefix=PINNED) as (_, port):
                return load(port, **shape)["rate"]

        def godot(connections=1, agents=1):
            # It ends in a traceback when the load generator leaves.
            with started([*PEERS, "godot", connections], stderr=subprocess.DEVNULL) as (_, port):
                return load(port, protocol="godot", connections=connections, agents=agents)["rate"]

        def echo():
            with started([*PEERS, "echo"]) as (_, port):
                return load(port)["rate"]

        peer = ("godot-rl + reservoirpy", godot)
        compare("One connection, sarn-40", "ticks/s", peer, tickbridge=ours, echo=echo)
        for title, shape in (
            ("1,000 connections, sarn-40 each", {"connections": 1000}),
            ("1,000 agents in a vector session", {"agents": 1000}),
        ):
            peer = ("godot-rl + batched numpy", lambda shape=shape: godot(**shape))
            compare(title, "ticks/s", peer, tickbridge=lambda shape=shape: ours(**shape))

        with daemon(prefix=PINNED) as (process, port):
            before = harness.resident_kb(process)
            paced = load(port, connections=1000, seconds=30, period=0.1, core=0)
            each = (harness.resident_kb(process, "VmHWM") - before) / 1000
    median, p99, worst = (paced[key] * 1000 for key in ("p50", "p99", "max"))
    print(
        f"1,000 bots at 10 Hz for 30 s\n  replies: median {median:.2f} ms, 99% in {p99:.2f} ms, "
        f"slowest {worst:.1f} ms, {paced['late']} late\n  peak memory: {each:.0f} KB a session"
    )


if __name__ == "__main__":
    main()
