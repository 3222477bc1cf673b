"""A million steps of each task, watching the engine's entities and everyone's memory.

Usage: python -m scripts.benchmarks.task_soak [STEPS]
"""

import itertools
import sys

import psutil

from bridge.env.loop import interact, seeds_of
from bridge.tasks.catalogue import TaskSpec
from controllers import Spec
from quake2_quagent.engine import wire

CASES = (
    ("aim", 16),
    ("gather", 1),  # a million frames on one server's clock
    ("navigate", 64),
    ("duel,opponent=random,seconds=1000000", 16),  # no episode's end tidies up
    ("deathmatch,players=16,learners=16", 2),
)
ALLOWED_GROWTH = 1 << 20


def footprint(environment):
    """The bytes in memory, ours and the servers', and in their logs."""
    servers = environment.servers
    processes = [psutil.Process(), *(psutil.Process(s.engine.process.pid) for s in servers)]
    logs = (server.engine.sandbox.folder / "server.log" for server in servers)
    return sum(p.memory_info().rss for p in processes) + sum(log.stat().st_size for log in logs)


def soak(task, games, steps):
    with TaskSpec.of(task).open(games) as environment:
        controller = Spec("random").build(environment.problem, range(environment.rows))
        ticks, things, episodes = steps // environment.rows, 0, 0
        playing = interact(environment, controller, seeds_of(0, games))
        for tick, _ in enumerate(itertools.islice(playing, ticks)):
            episodes += len(environment.metrics())
            things = max(things, *(s.tables.header[wire.THING_COUNT] for s in environment.servers))
            if tick == ticks // 10:
                early = footprint(environment)
        growth = footprint(environment) - early
    print(
        f"{task} with {games} games: {episodes:,} episodes, at most {things} items and shots on a "
        f"server, and memory grew by {growth / 1024:,.0f} kB after the first tenth",
        flush=True,
    )
    return growth < ALLOWED_GROWTH


def main():
    steps = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    passed = [soak(task, games, steps) for task, games in CASES]
    sys.exit(0 if all(passed) else "Memory grew.")


if __name__ == "__main__":
    main()
