"""What the local pool and a cluster have in common."""

import functools
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from threadpoolctl import ThreadpoolController

from bridge.dodge.score import Score
from bridge.errors import BridgeError
from bridge.lab.job import Job
from controllers import ControllerError
from quake2_quagent.errors import Quake2Error


@dataclass(frozen=True)
class Done:
    scores: list[Score]
    seconds: float


Outcome = Done | str
"""A failure comes back as its description, since a plug-in's exception may not pickle."""


class Executor(Protocol):
    def prepare(self, jobs: Sequence[Job], timeout: float | None = None) -> None:
        """Raises unless the jobs can run where the workers are. `timeout` is as for a run."""

    def slots(self) -> int:
        """How many attempts can be under way at once, as of now."""

    def submit(self, job: Job, seeds: Sequence[int]) -> Future[Outcome]:
        """Has `attempt` called. The future raises if the worker is lost."""

    def abandon(self, future: Future[Outcome]) -> None:
        """Gives up on an attempt that has stalled."""


def attempt(job: Job, seeds: Sequence[int]) -> Outcome:
    started = time.perf_counter()
    try:
        # Every core has a worker of its own.
        with _thread_pools().limit(limits=1):
            return Done(job.run(seeds), time.perf_counter() - started)
    except (BridgeError, ControllerError, Quake2Error) as error:
        return str(error)
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and job.controller.built_in:
            raise  # our own answer to SIGTERM
        return _describe(error, job.plug_in_files())


@functools.cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _describe(error: BaseException, plug_ins: Sequence[Path]) -> str:
    """The exception, and the line of the user's own code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([frame for frame in frames if Path(frame.filename) in plug_ins] or frames)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
