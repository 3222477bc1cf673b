"""How much to measure, and the means to do it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from bridge.errors import BridgeError
from bridge.lab.batch import Batch
from bridge.lab.dispatch import run_batch
from bridge.lab.job import Job
from bridge.lab.pool import Pool
from bridge.papers.progress import ShowProgress
from controllers.seeds import nth_seed

S = TypeVar("S")
T = TypeVar("T")


@dataclass(frozen=True)
class Scale:
    """How many runs stand behind each figure."""

    runs: int
    """For each cell on the mock."""
    quake2_runs: int
    learners: int
    """Behind each learning curve in a grid world."""
    trials: int
    sides: tuple[int, ...]
    """Of the square worlds on which policy iteration is timed."""


FULL = Scale(runs=200, quake2_runs=40, learners=30, trials=2000, sides=(5, 10, 20, 30, 40, 50))
QUICK = Scale(runs=6, quake2_runs=2, learners=3, trials=100, sides=(5, 10, 15))


@dataclass(frozen=True)
class Bench:
    """The workers, scale and seed that all parts of a report share."""

    pool: Pool
    scale: Scale
    seed: int
    progress: ShowProgress

    def seeds(self, count: int) -> tuple[int, ...]:
        """The seeds of the first runs, as `run` has them."""
        return tuple(nth_seed(self.seed, run) for run in range(count))

    def play(self, label: str, jobs: Sequence[Job], runs: int) -> Batch:
        """Runs the jobs, and raises if any run fails."""
        batch = Batch(jobs, runs, self.seed)
        with self.progress(label, batch.left) as advance:
            run_batch(batch, self.pool, [lambda _, done: advance(len(done))])
        for cell in batch.cells:
            for reason in cell.failures.values():
                raise BridgeError(f"A run of {cell.job} failed twice. {reason}")
        return batch

    def map(self, label: str, function: Callable[[S], T], items: Sequence[S]) -> dict[S, T]:
        """Each item's result, worked out by the workers."""
        results = {}
        with self.progress(label, len(items)) as advance:
            for item, result in zip(items, self.pool.map(function, items), strict=True):
                results[item] = result
                advance(1)
        return results
