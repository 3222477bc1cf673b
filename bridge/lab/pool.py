"""Runs on this machine's cores."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Self, TypeVar

from bridge.errors import BridgeError
from bridge.lab.dispatch import usual_timeout
from bridge.lab.executor import Outcome, attempt
from bridge.lab.job import Job
from bridge.lab.worker import Worker

S = TypeVar("S")
T = TypeVar("T")

HEAD_START = 1.0
"""The seconds that a batch must last before it pays to start a worker for each core."""
START_SECONDS = 120
"""For a worker to get ready, which is no fault of the plug-in that waits for it."""


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class Pool:
    """Until a worker is ready, built-in controllers run in this process, so a small batch never
    waits for one. Plug-ins always get a worker, where a crash or a hang costs one run only.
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

    def prepare(self, jobs: Sequence[Job], timeout: float | None = None) -> None:
        for job in jobs:
            job.check_engine()
        for job in {job.controller: job for job in jobs}.values():
            if job.controller.built_in:
                job.check_controller()
            else:
                self._check_in_worker(job, timeout or usual_timeout(job))

    def slots(self) -> int:
        """Counts only the workers that are ready, so that no run waits for one needlessly."""
        for worker in [worker for worker in self._workers if not worker.alive]:
            self._remove(worker)
        if self._size > 1 and time.monotonic() - self._first_run > HEAD_START:
            self._workers += [Worker() for _ in range(self._size - len(self._workers))]
        return max(1, sum(worker.started.done() for worker in self._workers))

    def submit(self, job: Job, seeds: Sequence[int]) -> Future[Outcome]:
        self._first_run = min(self._first_run, time.monotonic())
        risky = job.engine == "ut2004" or not job.controller.built_in
        if risky or any(worker.latest.done() for worker in self._workers):
            return self._call(attempt, job, seeds)
        future: Future[Outcome] = Future()
        future.set_result(attempt(job, seeds))
        return future

    def abandon(self, future: Future[Outcome]) -> None:
        for worker in [worker for worker in self._workers if worker.latest is future]:
            self._remove(worker)

    def map(self, function: Callable[[S], T], items: Iterable[S]) -> Iterator[T]:
        """Calls one of our own functions on each item, in workers."""
        futures: deque[Future[T]] = deque()
        for item in items:
            if len(busy := [future for future in futures if not future.done()]) >= self._size:
                wait(busy, return_when=FIRST_COMPLETED)
            futures.append(self._call(function, item))
            while futures and futures[0].done():
                yield futures.popleft().result()
        yield from (future.result() for future in futures)

    def _check_in_worker(self, job: Job, timeout: float) -> None:
        checked = self._call(job.check_controller)
        wait([worker.started for worker in self._workers], START_SECONDS)
        try:
            checked.result(timeout)
        except TimeoutError:
            raise BridgeError(
                f"{job.controller} was not built within {timeout:g} s; --timeout allows more."
            ) from None
        except BridgeError:
            if all(worker.alive for worker in self._workers):
                raise  # otherwise it has crashed, perhaps for one seed alone; the runs will tell

    def _call(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        ready = [worker for worker in self._workers if worker.latest.done() and worker.alive]
        starting = [worker for worker in self._workers if not worker.used and worker.alive]
        if free := ready or starting:
            return free[0].call(function, *arguments)
        self._workers.append(Worker())
        return self._workers[-1].call(function, *arguments)

    def _remove(self, worker: Worker) -> None:
        worker.stop()
        self._workers.remove(worker)
