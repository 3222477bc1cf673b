"""The wall time of whole commands, on usual inputs and on large ones."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from scripts.benchmarks import harness

TICKBRIDGE = Path(sys.executable).with_name("tickbridge")
CASES = [
    "--help",
    "controllers",
    "doctor",
    "demo",
    "demo --engine quake2",
    "run",
    "run --runs 400",
    "run --controller sarn-1000",
    "run --controller sarn-40",
    "run --engine quake2",
    "tasks",
    "tasks check duel",
    "run --task gym:CartPole-v1 --runs 4",
    "run --task gather --runs 4",
    "replay minutes-6.ticks",
    "replay minutes-60.ticks",
    "analyse minutes-6.ticks",
    "analyse minutes-60.ticks",
    "quagent solve --world 4x3",
    "quagent solve --world 100.txt",
    "quagent learn --world 4x3 --learner adp",
    "quagent learn --world 32.txt --learner adp --trials 200",
    "quagent learn --world 100.txt --learner adp --trials 200",
    "quagent learn --world sense --map 32.txt --engine quake2",
    "quagent learn --world sense --map 100.txt --engine quake2",
    "reproduce --out report --mock-only",
]


def write_plan(side):
    """Pillars at random, with the start and the one piece of data in opposite corners."""
    cells = np.full((side, side), ".")
    pillars = cells[2:-2:3, 2:-2:3]
    pillars[np.random.default_rng(side).random(pillars.shape) < 0.5] = "#"
    cells[-1, 0], cells[0, -1] = "S", "+"
    Path(f"{side}.txt").write_text("\n".join(map("".join, cells)))


def record(minutes):
    Path("length.toml").write_text(f'base = "yzd"\nduration = {minutes * 60}')
    with harness.daemon("--controller", "sarn-40", "--record", ".") as (daemon, port):
        session = f"--experiment length.toml --session minutes-{minutes}"
        seconds(f"engine mock --connect 127.0.0.1:{port} {session}")
        daemon.terminate()
        daemon.wait()


def seconds(arguments, **environment):
    start = time.perf_counter()
    command = [TICKBRIDGE, *arguments.split()]
    subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    return time.perf_counter() - start


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for side in 32, 100:
            write_plan(side)
        for minutes in 6, 60:
            record(minutes)
        print(f"{seconds('demo', NUMBA_CACHE_DIR=folder):6.2f} s  demo, the first time")
        for case in CASES:
            first = seconds(case)  # which may have had to compile
            print(
                f"{min(first, seconds(case)) if first < 30 else first:6.2f} s  {case}", flush=True
            )


if __name__ == "__main__":
    main()
