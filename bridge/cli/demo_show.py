"""The demo: bots learn through the daemon, and are shown beside the baselines."""

import time
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from rich.text import Text

from bridge.address import Address
from bridge.arena.engines import open_arena
from bridge.cli import output
from bridge.client.drivers import Lockstep
from bridge.client.link import Link
from bridge.client.session import hello_from
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.dodge.score import WINDOW, Score, Tally
from bridge.lab.job import Job
from controllers import Spec
from controllers.seeds import nth_seed

BASELINES = ("idle", "random", "strafe")
SHOT_PAUSE = 0.05
"""Slows the first bot down enough for a person to follow."""


def show(job: Job, seed: int, runs: int) -> None:
    seeds = [nth_seed(seed, run) for run in range(runs)]
    scores: dict[str, list[Score]] = {str(job.controller): []}
    output.notices.print("Starting the daemon (the first time, it compiles for some seconds) ...")
    with serve_in_background(Settings(job.controller)) as daemon:
        learned = scores[str(job.controller)]
        daemon.sessions.on_release.append(lambda s: learned.extend(filter(None, [s.score()])))
        output.notices.print(
            f"{job.controller} meets {job.experiment.duration:g} s of rockets in {job.engine}, "
            f"over {daemon.address}. X is a hit, x a graze and . a miss:"
        )
        for run, run_seed in enumerate(seeds):
            output.notices.print(f"  bot {run + 1:<3}", end="")
            pause = SHOT_PAUSE if output.notices.is_terminal and not run else 0
            _watch_bot(job, daemon.address, run_seed, pause)
    with output.progress("baselines", len(BASELINES)) as advance:
        for name in BASELINES:
            scores.setdefault(name, replace(job, controller=Spec(name)).run(seeds))
            advance(1)
    output.notices.print()
    _print_fitness(scores, runs)


def _watch_bot(job: Job, address: Address, seed: int, pause: float) -> None:
    hello = replace(hello_from(job.engine, job.experiment, real_time=False), seed=seed)
    with (
        open_arena(job.engine, job.experiment, [seed], job.launch) as arena,
        Link(address, hello) as link,
    ):
        driver = Lockstep(arena, link)
        driver.step()
        fired = driver.tick
        while driver.n < driver.last_n:
            driver.step()
            tick = driver.tick
            if tick.shots > fired.shots or driver.n == driver.last_n:
                if fired.shots:
                    change = abs(tick.health - fired.health)
                    output.notices.print(_mark(change / hello.max_damage), end="")
                    time.sleep(pause)
                fired = tick
        overall = driver.finish().overall
    output.notices.print(f"  fitness {output.fitness(overall)}")


def _mark(share_of_worst: float) -> Text:
    if share_of_worst > 1 / 3:
        return Text("X", "bold red")
    return Text("x", "yellow") if share_of_worst else Text(".", "green")


def _mean(tallies: Sequence[Tally]) -> str:
    values = [tally.fitness for tally in tallies if tally.fitness is not None]
    return output.fitness(fmean(values) if values else None)


def _print_fitness(scores: dict[str, list[Score]], runs: int) -> None:
    first = next(iter(scores.values()))[0]
    rows = [
        [f"{number * WINDOW}-{(number + 1) * WINDOW} s"]
        + [
            _mean([w for s in cell for w in s.windows[index : index + 1]])
            for cell in scores.values()
        ]
        for index, number in enumerate(
            range(first.first_window, first.first_window + len(first.windows))
        )
    ]
    rows.append(["overall", *(_mean([s.overall for s in cell]) for cell in scores.values())])
    title = f"Fitness, mean of {runs} runs (1 would be no damage and no movement)"
    output.print_table(["game time", *scores], rows, title)
