"""What the local pool and a cluster have in common."""

import contextlib
import functools
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from threadpoolctl import ThreadpoolController

from bridge.errors import BridgeError
from bridge.lab.job import AnyJob
from bridge.lab.origins import is_installed, is_ours
from bridge.lab.scores import AnyScore
from bridge.lab.worker import POLL_SECONDS, StalledError, WorkerDiedError
from controllers import ControllerError
from quake2_quagent.errors import Quake2Error

T = TypeVar("T")

_EXPLAINED = BridgeError, ControllerError, Quake2Error


class Executor(Protocol):
    """Where runs are made."""

    def prepare(self, jobs: Sequence[AnyJob], timeout: float | None = None) -> None:
        """Raises unless the jobs can run where the workers are. `timeout` is as for a run."""

    def slots(self) -> int:
        """How many calls can be under way at once, as of now."""

    def submit(self, action: Callable[[AnyJob], T], job: AnyJob, timeout: float) -> Future[T]:
        """Has `action` called with the job. The future raises if that fails, crashes or stalls."""


@dataclass(frozen=True)
class Attempt:
    """The scores of some runs, and how long they took."""

    scores: Sequence[AnyScore]
    seconds: float


def usual_timeout(job: AnyJob) -> float:
    """The seconds after which a run counts as stalled, for a user who gives none."""
    return 600 + 2 * job.seconds()


def attempt(seeds: Sequence[int], job: AnyJob) -> Attempt:
    """Makes some runs of a job."""
    started = time.perf_counter()
    # Every core has a worker of its own.
    with explained(job), _thread_pools().limit(limits=1):
        return Attempt(job.run(seeds), time.perf_counter() - started)


def call(
    executor: Executor, action: Callable[[AnyJob], T], job: AnyJob, timeout: float | None
) -> T:
    """Has one action done where the runs are made, and waits for it."""
    future = executor.submit(action, job, timeout or usual_timeout(job))
    while not wait([future], POLL_SECONDS).done:
        executor.slots()  # raises once a cluster has lost all its workers
    return future.result()


def check_controllers(executor: Executor, jobs: Sequence[AnyJob], timeout: float | None) -> None:
    """Raises what would be wrong with a controller in every run. Plug-ins are built in a worker."""
    for job in {(job.task, job.controller): job for job in jobs}.values():
        if job.controller.built_in:
            job.check_controller()
            continue
        try:
            call(executor, _check_controller, job, timeout)
        except StalledError as error:
            raise BridgeError(
                f"{job.controller.label} was not built within {error.args[0]:g} s; "
                "--timeout allows more."
            ) from None
        except WorkerDiedError:
            pass  # perhaps for one seed alone; the runs will tell


def distinct_tasks(jobs: Sequence[AnyJob]) -> list[AnyJob]:
    """One job for each task or experiment."""
    return list({job.title: job for job in jobs}.values())


@contextlib.contextmanager
def explained(job: AnyJob) -> Iterator[None]:
    """Turns any failure into a sentence, with the line of the user's code that led to it."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and job.light:
            raise  # our own answer to SIGTERM
        raise explain(error) from error


def explain(error: BaseException) -> BridgeError:
    """A failure as a sentence, with the line of the user's code that led to it."""
    if isinstance(error, _EXPLAINED):
        return BridgeError(str(error))
    frames = [(Path(f.filename), f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    users = [frame for frame in frames if not is_ours(frame[0]) and not is_installed(frame[0])]
    file, line = (users or frames)[-1]
    return BridgeError(f"{type(error).__name__}: {error} ({file.name}, line {line})")


def _check_controller(job: AnyJob) -> None:
    try:
        job.check_controller()
    except _EXPLAINED:
        raise
    except (Exception, SystemExit):
        pass  # perhaps for this seed alone; if not, each run will report it


@functools.cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
