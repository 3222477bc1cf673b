"""Deals a batch's runs out to an executor, and sees that each one ends in a score or a failure."""

import functools
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace

from bridge.errors import BridgeError
from bridge.lab.batch import Batch, Cell
from bridge.lab.executor import Attempt, Executor, attempt, distinct_tasks, usual_timeout
from bridge.lab.worker import POLL_SECONDS

SHARE_SECONDS = 0.4
"""How long a share of two-minute runs should take: long enough for the mock to gain from playing
them together, short enough to keep the cores level and to lose little when interrupted."""

Listener = Callable[[Cell, Sequence[int]], None]
"""Told of runs as they get their score, or fail for good."""


@dataclass(frozen=True)
class _Share:
    cell: Cell
    runs: Sequence[int]
    retry: bool = False


def run_batch(
    batch: Batch,
    executor: Executor,
    listeners: Sequence[Listener] = (),
    *,
    timeout: float | None = None,
) -> None:
    """Fills in the cells. `timeout` is the longest that a run in a worker may take."""
    _Dispatcher(batch, executor, listeners, timeout).run()


class _Dispatcher:
    def __init__(
        self, batch: Batch, executor: Executor, listeners: Sequence[Listener], timeout: float | None
    ) -> None:
        self._batch = batch
        self._executor = executor
        self._listeners = listeners
        self._timeouts = {
            job.title: timeout or usual_timeout(job) for job in distinct_tasks(batch.jobs)
        }
        self._waiting = deque(
            _Share(cell, runs) for cell in batch.cells if (runs := batch.missing(cell))
        )
        self._sizes: dict[Cell, int] = {}
        self._running: dict[Future[Attempt], _Share] = {}

    def run(self) -> None:
        while self._waiting or self._running:
            room = len(self._running) < self._executor.slots()
            if room and self._waiting:
                self._start(self._next_share())
                self._collect(0)
            elif self._running:
                self._collect(POLL_SECONDS)
            else:
                time.sleep(POLL_SECONDS)  # a cluster that has no worker just now

    def _next_share(self) -> _Share:
        """A cell's first share is one run, which shows how many the next ones can hold."""
        share = self._waiting.popleft()
        size = self._sizes.get(share.cell, 1)
        if rest := share.runs[size:]:
            self._waiting.append(replace(share, runs=rest))
        return replace(share, runs=share.runs[:size])

    def _start(self, share: _Share) -> None:
        job = share.cell.job
        seeds = [self._batch.seed_of(share.cell, run) for run in share.runs]
        action = functools.partial(attempt, seeds)
        self._running[self._executor.submit(action, job, self._timeouts[job.title])] = share

    def _collect(self, seconds: float) -> None:
        wait(self._running, seconds, FIRST_COMPLETED)
        for future in [future for future in self._running if future.done()]:
            share = self._running.pop(future)
            try:
                done = future.result()
            except BridgeError as error:
                self._fail(share, str(error))
            except Exception as error:
                self._fail(share, f"{type(error).__name__}: {error}")
            else:
                self._succeed(share, done)

    def _succeed(self, share: _Share, done: Attempt) -> None:
        cell = share.cell
        cell.scores.update(zip(share.runs, done.scores, strict=True))
        seconds = SHARE_SECONDS * (max(1.0, cell.job.seconds() / 120) if cell.job.batches else 1)
        self._sizes[cell] = math.ceil(len(share.runs) * seconds / done.seconds)
        self._tell(share)

    def _fail(self, share: _Share, reason: str) -> None:
        """Runs that failed together are halved until the one at fault stands alone."""
        if half := len(share.runs) // 2:
            self._waiting += (
                replace(share, runs=r) for r in (share.runs[:half], share.runs[half:])
            )
        elif not share.retry:
            self._waiting.append(replace(share, retry=True))
        else:
            share.cell.failures[share.runs[0]] = reason
            self._tell(share)

    def _tell(self, share: _Share) -> None:
        for listener in self._listeners:
            listener(share.cell, share.runs)
