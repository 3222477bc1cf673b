"""The demo: bots learn to dodge through a daemon, and are scored beside the baselines."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from bridge.address import Address
from bridge.client.session import hello_from, run_engine
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.dodge.codec import score_of
from bridge.dodge.score import WINDOW, Score, Tally
from bridge.dodge.wire import Tick
from bridge.lab.job import Job
from controllers import Spec

BASELINES = ("idle", "random", "strafe", "q-learning")


@dataclass(frozen=True)
class Demo:
    """A daemon with the learner to watch, and the scores of the bots that have played."""

    job: Job
    address: Address
    scores: list[Score]

    def play(self, seed: int, on_shot: Callable[[float], None]) -> float | None:
        """One bot's fitness. `on_shot` is told of each shot's damage, as a share of the worst."""
        job = self.job
        worst = hello_from(job.engine, job.experiment, real_time=False).max_damage
        ticks: list[Tick] = []  # since the last shot was fired

        def report() -> None:
            if ticks[0].shots:
                on_shot(abs(ticks[-1].health - ticks[0].health) / worst)
            del ticks[:-1]

        def watch(tick: Tick) -> None:
            ticks.append(tick)
            if tick.shots > ticks[0].shots:
                report()

        result = run_engine(
            job.engine, job.experiment, self.address, job.launch, watch=watch, seed=seed
        )
        report()
        return result.overall


@contextlib.contextmanager
def open_demo(job: Job) -> Iterator[Demo]:
    """Runs the daemon for the length of the block."""
    scores: list[Score] = []
    with serve_in_background(Settings(job.controller)) as daemon:
        daemon.sessions.on_release.append(
            lambda s: scores.extend(filter(None, [score_of(s.codec)]))
        )
        yield Demo(job, daemon.address, scores)


def baseline_scores(job: Job, name: str, seeds: Sequence[int]) -> list[Score]:
    """The scores of another controller against the same shots."""
    return replace(job, controller=Spec(name)).run(seeds)


def mean_fitness(scores: Sequence[Score]) -> dict[str, float | None]:
    """The mean over some runs in each window of game time, and then overall."""
    windows = enumerate(zip(*(s.windows for s in scores), strict=False), scores[0].first_window)
    means = {f"{i * WINDOW}-{(i + 1) * WINDOW} s": _mean(tallies) for i, tallies in windows}
    return means | {"overall": _mean([score.overall for score in scores])}


def _mean(tallies: Sequence[Tally]) -> float | None:
    values = [tally.fitness for tally in tallies if tally.fitness is not None]
    return fmean(values) if values else None
