"""Deals a batch's runs out to an executor, and sees that each one ends in a score or a failure."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace

from bridge.errors import BridgeError
from bridge.lab.batch import Batch, Cell
from bridge.lab.executor import Done, Executor, Outcome
from bridge.lab.job import Job

POLL_SECONDS = 0.25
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


def usual_timeout(job: Job) -> float:
    slowdown = max(1.0, 1 / job.speed) if job.engine == "ut2004" else 1.0
    return 600 + 2 * job.experiment.duration * slowdown


class _Dispatcher:
    def __init__(
        self, batch: Batch, executor: Executor, listeners: Sequence[Listener], timeout: float | None
    ) -> None:
        self._seeds = batch.seeds
        self._executor = executor
        self._listeners = listeners
        self._timeout = timeout
        self._waiting = deque(
            _Share(cell, runs) for cell in batch.cells if (runs := batch.missing(cell))
        )
        self._sizes: dict[Cell, int] = {}
        self._running: dict[Future[Outcome], tuple[_Share, float]] = {}
        self._clock = 0.0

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
        future = self._executor.submit(share.cell.job, [self._seeds[run] for run in share.runs])
        self._running[future] = share, self._clock

    def _collect(self, seconds: float) -> None:
        before = time.monotonic()
        wait(self._running, seconds, FIRST_COMPLETED)
        # The time for which this program was suspended is no worker's fault.
        self._clock += min(time.monotonic() - before, 2 * POLL_SECONDS)
        for future, (share, started) in list(self._running.items()):
            timeout = self._timeout or usual_timeout(share.cell.job)
            if future.done():
                outcome = _outcome(future)
            elif self._clock - started > timeout:
                self._executor.abandon(future)
                outcome = f"The run had not ended after {timeout:g} s; --timeout allows more."
            else:
                continue
            del self._running[future]
            if isinstance(outcome, Done):
                self._succeed(share, outcome)
            else:
                self._fail(share, outcome)

    def _succeed(self, share: _Share, done: Done) -> None:
        cell = share.cell
        cell.scores.update(zip(share.runs, done.scores, strict=True))
        if cell.job.engine == "mock":
            seconds = SHARE_SECONDS * max(1.0, cell.job.experiment.duration / 120)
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


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except BridgeError as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
