"""Runs on this machine's cores."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Self, TypeVar

from typing_extensions import override

from bridge.errors import BridgeError
from bridge.lab import pickling
from bridge.lab.executor import Executor, check_controllers, distinct_tasks
from bridge.lab.job import AnyJob
from bridge.lab.worker import Worker

S = TypeVar("S")
T = TypeVar("T")

HEAD_START = 1.0
"""The seconds that a batch must last before it pays to start a worker for each core."""


def cores() -> int:
    """The number that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class Pool(Executor):
    """Workers on this machine, where a crash or a hang costs one run only.

    Until one is ready, light jobs run in this process, so a small batch never waits for a worker.
    """

    def __init__(self, size: int | None = None) -> None:
        self._size = size or cores()
        self._workers: list[Worker] = []
        self._first_run = math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.dismiss()
        while self._workers:
            self._workers.pop().stop()

    @override
    def prepare(self, jobs: Sequence[AnyJob], timeout: float | None = None) -> None:
        for job in distinct_tasks(jobs):
            job.check_engine()
        check_controllers(self, jobs, timeout)

    @override
    def slots(self) -> int:
        for worker in [worker for worker in self._workers if not worker.alive]:
            worker.stop()
            self._workers.remove(worker)
        if self._size > 1 and time.monotonic() - self._first_run > HEAD_START:
            self._workers += [Worker() for _ in range(self._size - len(self._workers))]
        # Only those that are ready count, so that no run waits for one needlessly.
        return max(1, sum(worker.started.done() for worker in self._workers))

    @override
    def submit(self, action: Callable[[AnyJob], T], job: AnyJob, timeout: float) -> Future[T]:
        self._first_run = min(self._first_run, time.monotonic())
        if not job.light or any(worker.latest.done() for worker in self._workers):
            return self._call(partial(action, job), timeout)
        future: Future[T] = Future()
        try:
            future.set_result(action(job))
        except BridgeError as error:
            future.set_exception(error)
        return future

    def map(self, function: Callable[[S], T], items: Iterable[S]) -> Iterator[T]:
        """Calls one of our own functions on each item, in workers."""
        futures: deque[Future[T]] = deque()
        for item in items:
            if len(busy := [future for future in futures if not future.done()]) >= self._size:
                wait(busy, return_when=FIRST_COMPLETED)
            futures.append(self._call(partial(function, item)))
            while futures and futures[0].done():
                yield futures.popleft().result()
        yield from (future.result() for future in futures)

    def _call(self, function: Callable[[], T], timeout: float = math.inf) -> Future[T]:
        pickled = pickling.dumps(function)
        ready = [worker for worker in self._workers if worker.latest.done() and worker.alive]
        starting = [worker for worker in self._workers if not worker.used and worker.alive]
        if free := ready or starting:
            return free[0].call(pickled, timeout)
        self._workers.append(Worker())
        return self._workers[-1].call(pickled, timeout)
