"""Prints the demo as it goes."""

import functools
import time

from rich.text import Text

from bridge.cli import output
from bridge.demo import BASELINES, baseline_scores, mean_fitness, open_demo
from bridge.env.loop import seeds_of
from bridge.lab.job import Job

SHOT_PAUSE = 0.05
"""Slows the first bot down enough for a person to follow."""


def show(job: Job, seed: int, runs: int) -> None:
    """Prints a mark for each shot at each bot, and then a table beside the baselines."""
    seeds, label = seeds_of(seed, runs), job.controller.label
    output.notices.print("Starting the daemon (the first time, it compiles for some seconds) ...")
    with open_demo(job) as demo:
        output.notices.print(
            f"{label} meets {job.experiment.duration:g} s of rockets in {job.engine}, "
            f"over {demo.address}. X is a hit, x a graze and . a miss:"
        )
        for run, run_seed in enumerate(seeds):
            output.notices.print(f"  bot {run + 1:<3}", end="")
            pause = SHOT_PAUSE if output.notices.is_terminal and not run else 0
            overall = demo.play(run_seed, functools.partial(_mark, pause))
            output.notices.print(f"  fitness {output.fitness(overall)}")
    columns = {label: mean_fitness(demo.scores)}
    with output.progress("baselines", len(BASELINES)) as advance:
        for name in BASELINES:
            if name not in columns:
                columns[name] = mean_fitness(baseline_scores(job, name, seeds))
            advance(1)
    output.notices.print()
    rows = (
        [span, *(output.fitness(column.get(span)) for column in columns.values())]
        for span in columns[label]
    )
    title = f"Fitness, mean of {runs} runs (1 would be no damage and no movement)"
    output.print_table(["game time", *columns], rows, title)


def _mark(pause: float, share_of_worst: float) -> None:
    if share_of_worst > 1 / 3:
        mark = Text("X", "bold red")
    else:
        mark = Text("x", "yellow") if share_of_worst else Text(".", "green")
    output.notices.print(mark, end="")
    time.sleep(pause)
