"""The planner beside its rivals: on the mock, in changed worlds, on Quake II and in other tasks.

Name sections to run only those. Scores are means of overall fitness, with the last 20 seconds in
brackets.
"""

import sys
import time
import tracemalloc
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bridge.arena import experiment
from bridge.arena.environment import DodgeEnvironment
from bridge.arena.mock import MockPhysics
from bridge.arena.rules import Arena
from bridge.cli.output import print_table
from bridge.dodge.score import Score
from bridge.dodge.task import dodge_problem
from bridge.lab.job import Job
from controllers import Spec
from scripts.benchmarks.planner_tasks import TASKS, earnings
from scripts.benchmarks.planner_worlds import CHANGED, MockVariant, ceiling

SEEDS = range(1_000_000, 1_000_200)  # the parameters were chosen on seeds below 10,000
BASIC = ("direct", "yd", "yzd")
NAMED = (*BASIC, "flip", "catch")
RIVALS = ("idle", "strafe", "sarn-40", "planner")
SOAK = 1_000_000


def overall(scores: Sequence[Score]) -> float:
    """The mean fitness of whole runs."""
    return float(np.mean([score.overall.fitness or 0 for score in scores]))


def cell(scores: Sequence[Score]) -> str:
    """The same as text, with that of the last 20 seconds in brackets."""
    return f"{overall(scores):.3f} ({np.mean([score.final.fitness or 0 for score in scores]):.3f})"


def rivals(engine: str, seeds: Sequence[int]) -> list[list[str]]:
    """A row for each controller, with a cell for each experiment."""
    return [
        [name, *(cell(Job(engine, experiment.load(e), Spec(name)).run(seeds)) for e in NAMED)]
        for name in RIVALS
    ]


def mock() -> None:
    """The experiments on the mock, beside the best that can be done."""
    rows = [*rivals("mock", SEEDS), ["ceiling", *(cell(ceiling(name, SEEDS)) for name in NAMED)]]
    print_table(["controller", *NAMED], rows, f"The mock, {len(SEEDS)} runs")


def quake2() -> None:
    """The experiments on the real Quake II."""
    print_table(["controller", *NAMED], rivals("quake2", SEEDS), f"Quake II, {len(SEEDS)} runs")


def changed() -> None:
    """Variants of the mock."""
    rows = []
    for name, world in CHANGED.items():
        pairs = (
            [world.run(Spec(c), base, SEEDS) for c in ("planner", "sarn-40")] for base in BASIC
        )
        rows.append([name, *(f"{overall(ours):.2f} / {overall(sarn):.2f}" for ours, sarn in pairs)])
    print_table(["world", *BASIC], rows, f"Changed worlds, planner / sarn-40, {len(SEEDS)} runs")


def tasks() -> None:
    """Tasks with no rockets."""
    rows, seeds = [], SEEDS[:50]
    for name, task in TASKS.items():
        chance, sarn, ours = (
            100 * earnings(Spec(c), task, seeds, 10_000) for c in ("random", "sarn-40", "planner")
        )
        spans = (chance[8000:], sarn[8000:], ours[1000:2000], ours[8000:])
        rows.append([name, *(f"{span.mean():.1f}" for span in spans)])
    header = ["task", "random", "sarn-40", "planner, ticks 1,000 to 2,000", "planner"]
    print_table(header, rows, f"Reward in 100 ticks, from tick 8,000 to 10,000, {len(seeds)} runs")


def hour() -> None:
    """Where each learner ends after an hour of yzd."""
    long = MockVariant(rules={"duration": 3600})
    rows = [[name, cell(long.run(Spec(name), "yzd", SEEDS[:5]))] for name in RIVALS]
    print_table(["controller", "yzd"], rows, "An hour on the mock, 5 runs")


def soak() -> None:
    """One agent in yd. Each call is timed in its thread's CPU time, with memory being traced."""
    rows = []
    for actions in (3, 8):
        problem, seeds = dodge_problem(actions), SEEDS[:1]
        endless = replace(experiment.load("yd"), duration=SOAK / 10 + 1)
        run, planner = (
            DodgeEnvironment.around(Arena(MockPhysics(), endless, seeds), problem, 0.1),
            Spec("planner"),
        )
        agent, times = planner.build(problem, seeds), np.zeros(SOAK)
        for _ in range(5):  # loads the kernels, the first shot's too
            run.step(agent.act(*run.observer.step))
        tracemalloc.start()
        for tick in range(SOAK):
            start = time.thread_time()
            chosen = agent.act(*run.observer.step)
            times[tick] = time.thread_time() - start
            run.step(chosen)
        grown, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        early, late = (np.percentile(1e6 * span, [50, 99]) for span in times.reshape(10, -1)[::9])
        state = sum(array.nbytes for array in agent.state().values())
        rows.append(
            [
                str(actions),
                *(f"{median:.0f} / {tail:.0f}" for median, tail in (early, late)),
                f"{1e6 * np.percentile(times, 99.99):.0f}",
                f"{state / 1000:.0f}",
                f"{grown / 1000:.0f}",
                f"{run.observer.score().overall.fitness:.3f}",
            ]
        )
    header = [
        "actions",
        "first tenth",
        "last tenth",
        "99.99%",
        "state, kB",
        "growth, kB",
        "fitness",
    ]
    print_table(header, rows, f"{SOAK:,} ticks: µs a tick, median / 99th percentile")


def main(names: Sequence[str] = ()) -> None:
    """Prints the named sections, or all."""
    sections = {section.__name__: section for section in (mock, hour, changed, tasks, soak, quake2)}
    if set(names) - sections.keys():
        sys.exit(f"The sections are {', '.join(sections)}.")
    for name in names or sections:
        sections[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
