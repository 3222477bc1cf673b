"""What the benchmarks of the daemon and of batches share."""

import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

CORES = sorted(os.sched_getaffinity(0))
ROUNDS = 5


def on_core(index):
    """The start of a command line that pins a program."""
    return ["taskset", "--cpu-list", str(CORES[index])]


@contextlib.contextmanager
def started(command, **options):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, **options) as process:
        try:
            yield process, int(process.stdout.readline().rpartition(b":")[2])
        finally:
            process.kill()


@contextlib.contextmanager
def daemon(*options, prefix=(), log=subprocess.DEVNULL):
    """`tickbridge serve` with its default settings, but a scratch state folder."""
    program = Path(sys.executable).with_name("tickbridge")
    with tempfile.TemporaryDirectory() as state:
        command = [*prefix, program, "serve", "--port", 0, "--state", state, *options]
        with started(command, stderr=log) as running:
            yield running


def resident_kb(process, field="VmRSS"):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


@contextlib.contextmanager
def load_generator():
    """Builds load.c, and gives a function that runs it."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "load"
        subprocess.run(["cc", "-O2", "-o", program, Path(__file__).with_name("load.c")], check=True)

        def load(port, *, protocol="xml", connections=1, agents=1, seconds=5, period=0, core=-1):
            arguments = map(str, (protocol, port, connections, agents, seconds, period))
            return json.loads(subprocess.check_output([*on_core(core), program, *arguments]))

        yield load


def compare(title, unit, peer, **ours):
    """Takes turns at measuring rates, and prints each one's ratio to the peer's in that round."""
    peer_name, measure_peer = peer
    rounds = [(measure_peer(), *(measure() for measure in ours.values())) for _ in range(ROUNDS)]
    peer_rates, *others = zip(*rounds, strict=True)
    print(f"{title}\n  {peer_name}: {statistics.median(peer_rates):,.0f} {unit}")
    for name, rates in zip(ours, others, strict=True):
        ratios = [rate / peer_rate for rate, peer_rate in zip(rates, peer_rates, strict=True)]
        print(
            f"  {name}: {statistics.median(rates):,.0f} {unit}, {statistics.median(ratios):.2f}x "
            f"({min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )
