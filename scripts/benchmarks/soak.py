"""Checks that the daemon's memory stays flat, that bad peers cost a good one no tick, and that
large and slow learners lose nothing. Usage: soak [TRIAL...]
"""

import asyncio
import contextlib
import multiprocessing
import resource
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from scripts.benchmarks import harness

MEMORY_CAP = 1 << 30
GROWTH_ALLOWED_KB = 5000
HELLO = b'<hello version="1"/>\n'
TICKS = b"".join(b'<tick n="%d" time="%d" shots="0" health="0"/>\n' % (n, n) for n in range(2000))
SLOW = """
import time, controllers
class Slow(controllers.Controller):
    def act(self, observation, reward):
        time.sleep(0.25)
        return 0
"""
STUCK = """
import ctypes, controllers
class Stuck(controllers.Controller):
    def act(self, observation, reward):
        lock = ctypes.create_string_buffer(256)
        while True:
            ctypes.PyDLL(None).pthread_mutex_lock(lock)
"""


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


def staying_up():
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
    return max(grown) <= GROWTH_ALLOWED_KB and not good["late"] and not crowd.exitcode


@contextlib.contextmanager
def connected(port, **hello):
    """Gives a function that sends a line and returns the reply, and the welcome."""
    with socket.create_connection(("127.0.0.1", port), 600) as link, link.makefile("rb") as replies:

        def ask(line):
            link.sendall(line.encode() + b"\n")
            if not (reply := replies.readline()):
                raise ConnectionResetError
            return reply

        pairs = "".join(f' {name}="{value}"' for name, value in hello.items())
        yield ask, ask(f'<hello version="1"{pairs}/>')


def play_until_killed(port, answered, sessions, agents, inputs):
    """Ticks some sessions in turn, at 10 Hz if it can, and notes when each reply came."""
    rows = " ".join(["0.5"] * agents * (inputs + 1))
    shape = {"agents": agents, "inputs": inputs, "actions": 3, "lockstep": 1}
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        links = [stack.enter_context(connected(port, session=n, **shape)) for n in range(sessions)]
        for n in range(10**9):
            start = time.monotonic()
            for name, (ask, _) in enumerate(links):
                if not ask(f'<ticks n="{n}">{rows}</ticks>').startswith(b"<actions"):
                    return
                answered.setdefault(str(name), []).append(time.monotonic())
            time.sleep(max(0, start + 0.1 - time.monotonic()))


def welcome_seconds(port):
    start = time.monotonic()
    with connected(port, session="small") as (ask, _):
        waited = time.monotonic() - start
        ask('<tick n="0" time="0" shots="0" health="0"/>')
    return waited


def killed(title, controller, *shape):
    """Measures the play that kill -9 costs the worst-hit session, and a newcomer's wait."""
    answered, waits = {}, []
    with tempfile.TemporaryDirectory() as state:
        with harness.daemon("--controller", controller, "--state", state) as (process, port):
            player = threading.Thread(target=play_until_killed, args=(port, answered, *shape))
            player.start()
            while len(answered) < shape[0] and player.is_alive():
                time.sleep(0.1)
            for _ in range(15):
                time.sleep(1)
                waits.append(welcome_seconds(port))
            process.kill()
            player.join()
        with contextlib.closing(sqlite3.connect(Path(state, "sessions.sqlite"))) as database:
            saved = dict(database.execute("SELECT name, ticks FROM sessions"))
    unsaved = (times[saved.get(name, 0) :] for name, times in answered.items())
    lost = max(times[-1] - times[0] if times else 0 for times in unsaved)
    print(f"{title}: kill -9 cost {lost:.1f} s; slowest welcome beside it {max(waits):.2f} s")
    return lost <= 5 and max(waits) < 2


def large_learners():
    outcomes = [
        killed("10,000 agents of sarn-40", "sarn-40", 1, 10_000, 4),
        killed("1,000 sessions of planner", "planner", 1000, 1, 4),
        killed("One session near the limit of 300 MB", "sarn-40,history=400", 1, 2000, 4),
    ]
    return all(outcomes)


def invented_names():
    with harness.daemon("--controller", "idle") as (process, port), connected(port) as (ask, _):
        numbers = iter(range(10**9))

        def invent():
            for _ in range(1000):
                ask(f'<tick {"x" * 40_000}{next(numbers)}="1"/>')
                with connected(port, **{f"{'y' * 40_000}{next(numbers)}": 1, "seed": "bad"}):
                    pass

        return growth("800 MB of invented names", process, invent) <= GROWTH_ALLOWED_KB


def slow_learner(seconds=30):
    """A plug-in that takes 0.25 s a tick, in real time."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "slow.py").write_text(SLOW)
        with (
            harness.daemon("--controller", f"{folder}/slow.py:Slow") as (_, port),
            socket.create_connection(("127.0.0.1", port), 60) as link,
            link.makefile("rb") as replies,
        ):
            link.sendall(HELLO)
            replies.readline()
            for tick in TICKS.splitlines(True)[: 10 * seconds]:
                time.sleep(0.1)
                link.sendall(tick)
            start = time.monotonic()
            skipped = sum(b"skipped" in replies.readline() for _ in range(10 * seconds))
            backlog = time.monotonic() - start
    print(f"A slow plug-in after {seconds} s: {backlog:.2f} s behind, {skipped} ticks skipped")
    return backlog < 1


def hang_in_c():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stuck.py").write_text(STUCK)
        serving = harness.daemon("--controller", f"{folder}/stuck.py:Stuck", log=subprocess.PIPE)
        with serving as (process, port), socket.create_connection(("127.0.0.1", port)) as link:
            link.sendall(HELLO + TICKS)
            named = any(b"stuck.py" in line and b"in act" in line for line in process.stderr)
            start = time.monotonic()
            process.terminate()
            process.wait(60)
            waited = time.monotonic() - start
    print(f"A plug-in that hangs in C: named in the log: {named}; stopped after {waited:.1f} s")
    return named and waited < 15


def main():
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))
    trials = staying_up, invented_names, large_learners, slow_learner, hang_in_c
    by_name = {trial.__name__: trial for trial in trials}
    if failed := [name for name in sys.argv[1:] or by_name if not by_name[name]()]:
        sys.exit(f"The soak failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
