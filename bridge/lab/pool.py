"""Runs on this machine's cores."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Self, TypeVar

from bridge.lab.executor import Outcome, attempt
from bridge.lab.job import Job
from bridge.lab.worker import Worker

S = TypeVar("S")
T = TypeVar("T")

HEAD_START = 0.75
"""The seconds of work after which it pays to start workers."""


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
        self._seconds_here = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.dismiss()
        while self._workers:
            self._workers.pop().stop()

    def prepare(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            job.check_engine()
        if not self._workers and any(map(_needs_worker, jobs)):
            self._workers.append(Worker())

    def slots(self) -> int:
        return self._size

    def submit(self, job: Job, seeds: Sequence[int]) -> Future[Outcome]:
        for worker in [worker for worker in self._workers if not worker.alive]:
            self._remove(worker)
        if self._size > 1 and self._seconds_here > HEAD_START:
            self._workers += [Worker() for _ in range(self._size - len(self._workers))]
        if _needs_worker(job) or any(worker.latest.done() for worker in self._workers):
            return self._call(attempt, job, seeds)
        started, future = time.perf_counter(), Future[Outcome]()
        future.set_result(attempt(job, seeds))
        self._seconds_here += time.perf_counter() - started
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


def _needs_worker(job: Job) -> bool:
    return job.engine == "ut2004" or not job.controller.built_in
