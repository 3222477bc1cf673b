"""How well, and how fast, `ppo` learns with its defaults. Linux only.

Usage: python -m scripts.benchmarks.training [PART...]    The parts are listed at the end.
"""

import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tickbridge
from bridge.env.loop import play_episodes, seeds_of
from bridge.env.metrics import means
from bridge.storage.resolving import resolve_controller
from bridge.tasks.catalogue import TaskSpec
from scripts.benchmarks import harness
from tests.docs import save_examples

SEEDS = range(101, 106)
"""The defaults were chosen on seeds below 100."""
TEST_GAMES = 64


def score(task, controller, seed, games=TEST_GAMES):
    """Mean metrics of frozen play, over an episode in each of some games that it has not seen."""
    with TaskSpec.of(task).settled().open(games) as environment:
        rows = seeds_of(seed, environment.rows)
        player = resolve_controller(controller).build(environment.problem, rows, frozen=True)
        return means(play_episodes(environment, player, seeds_of(1000 + seed, games)))


def share(metrics):
    """Of the kills, in percent. Suicides can make the frags negative, which is a share of none."""
    frags = max(0, metrics["frags"])
    return 100 * frags / max(frags + metrics["deaths"], 1e-9)


def report(title, values):
    """Prints the mean over the seeds, and its range."""
    mean = statistics.mean(values)
    print(f"{title}: {mean:.4g} ({min(values):.4g} to {max(values):.4g})", flush=True)


def brains(task, steps):
    """A brain for each seed."""
    return {seed: tickbridge.train(task, steps=steps, seed=seed).brain for seed in SEEDS}


def duel(teacher="veteran"):
    """A million steps against one script, and then a test against all three."""
    trained = brains(f"duel,opponent={teacher}", 1_000_000)
    for opponent in "veteran", "regular", "rookie":
        scores = [score(f"duel,opponent={opponent}", b, seed) for seed, b in trained.items()]
        title = f"duel, trained against {teacher}, against {opponent}"
        report(f"{title}: % of the kills", [*map(share, scores)])
        report(f"{title}: frags", [each["frags"] for each in scores])
    report("duel: random's frags", [score("duel", "random", s, 16)["frags"] for s in SEEDS])


def headline():
    """The same for the README's command, whose opponent is `regular`."""
    duel("regular")


def _beside_random(task, trained, *names):
    for label, players in ("ppo", trained), ("random", dict.fromkeys(SEEDS, "random")):
        scores = [score(task, player, seed, 32) for seed, player in players.items()]
        for name in "return", *names:
            report(f"{task}: {label}'s {name}", [each[name] for each in scores])


def tasks():
    """The tasks for one player."""
    _beside_random("aim", brains("aim", 200_000))
    _beside_random("gather", brains("gather", 200_000), "seconds")
    _beside_random("navigate,pool=test", brains("navigate,pool=train", 200_000), "reached")


def deathmatch():
    """One learner among three veterans."""
    task = "deathmatch,opponent=veteran"
    _beside_random(task, brains(task, 500_000), "frags", "deaths")


def classic():
    """Gymnasium's classic tasks, and the manual's orchard over a socket."""
    for name, steps in ("CartPole-v1", 150_000), ("Acrobot-v1", 150_000), ("Pendulum-v1", 200_000):
        task = f"gym:{name}"
        runs = {seed: tickbridge.train(task, steps=steps, seed=seed) for seed in SEEDS}
        report(f"{name}, while learning", [run.metrics["return"] for run in runs.values()])
        report(f"{name}, frozen", [score(task, run.brain, s)["return"] for s, run in runs.items()])
    report("orchard, % caught in ticks 1,801 to 2,000", [_orchard(seed) for seed in SEEDS])


def _orchard(seed):
    with tempfile.TemporaryDirectory() as folder, harness.daemon("--seed", seed) as (_, port):
        save_examples("any-engine.md", Path(folder))
        seeded = f"import random; random.seed({seed}); import orchard"
        output = subprocess.check_output([sys.executable, "-c", seeded, str(port)], cwd=folder)
    return int(re.findall(rb"caught (\d+)%", output)[-1])


def replies(ticks=5000):
    """The time for a tick of the size of duel's: in the learner, and through the daemon."""
    problem, random = TaskSpec.of("duel").build().problem, np.random.default_rng(0)
    for rows in 1, 64:
        numbers = random.uniform(-1, 1, (50, rows, 1 + problem.inputs))
        learner, status = resolve_controller("ppo").build(problem, range(rows)), np.zeros(rows, int)
        steps = [
            (each[:, 1:].copy(), each[:, 0].copy(), learner.actions, status) for each in numbers
        ]
        times = [_timed(time.thread_time, learner.act, *steps[n % 50]) for n in range(ticks)]
        _report_times(f"{rows} row(s), CPU in the learner", times)
        texts = [" ".join(f"{number:.4f}" for number in each.flat) for each in numbers]
        with (
            harness.daemon("--controller", "ppo") as (_, port),
            socket.create_connection(("127.0.0.1", port)) as link,
            link.makefile("rb") as answers,
        ):

            def ask(line, link=link, answers=answers):
                link.sendall(f"{line}\n".encode())
                assert (answer := answers.readline()).startswith((b"<welcome", b"<actions")), answer

            sizes = " ".join(map(str, problem.discrete))
            ask(f'<hello version="1" agents="{rows}" inputs="{problem.inputs}" actions="{sizes}"/>')
            lines = (f'<ticks n="{n}">{texts[n % 50]}</ticks>' for n in range(1, ticks + 1))
            times = [_timed(time.perf_counter, ask, line) for line in lines]
        _report_times(f"{rows} row(s), a round trip to the daemon", times)


def _timed(clock, function, *arguments):
    start = clock()
    function(*arguments)
    return clock() - start


def _report_times(title, times):
    median, slow, worst = np.percentile(times, (50, 99, 100)) * 1000
    print(f"{title}: median {median:.2f} ms, p99 {slow:.2f}, longest {worst:.2f}", flush=True)


def minute():
    """The README's command, from its start to its end."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tickbridge", "train", "--task", "duel", "--brain"]
        seconds = _timed(
            time.perf_counter, subprocess.check_output, [*command, f"{folder}/a.brain"]
        )
    print(f"train --task duel, on {len(harness.CORES)} cores: {seconds:.0f} s")


if __name__ == "__main__":
    everything = duel, headline, tasks, deathmatch, classic, replies, minute
    parts = {part.__name__: part for part in everything}
    for name in sys.argv[1:] or parts:
        parts[name]()
