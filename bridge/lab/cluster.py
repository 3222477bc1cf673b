"""Runs on a Dask cluster."""

import contextlib
import functools
import logging
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from bridge import logs
from bridge.errors import BridgeError
from bridge.lab.executor import Outcome, attempt
from bridge.lab.job import Job
from controllers import ControllerError, Spec

try:
    import distributed
except ImportError:
    raise BridgeError(
        "--scheduler needs Dask; in the checkout, run: pip install '.[dask]'"
    ) from None

CONNECT_SECONDS = 10
WORKER_SECONDS = 300
"""How long a cluster may be without a worker."""

_ADDRESS = re.compile(r"(?:(?:tcp|tls|wss?)://)?(?:[\w.-]+|\[[\w:]+\]):(\d{1,5})")
_dask: Any = distributed  # which is mostly without types


class Cluster:
    """Its workers need the same tickbridge, and the engine. Plug-ins given as files are sent."""

    def __init__(
        self, address: str, notify: Callable[[str], None], patience: float = WORKER_SECONDS
    ) -> None:
        _check_address(address)
        self._notify = notify
        self._address = address
        self._patience = patience
        self._sources: dict[str, bytes] = {}
        self._slots: int | None = None
        self._counted = self._staffed = time.monotonic()
        for name in "distributed", "distributed.client":  # we report their errors, in a sentence
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = _dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, RuntimeError) as error:
            raise BridgeError(
                f"No Dask scheduler answers at {address} ({error}); "
                "check the address, or start one with `dask scheduler`."
            ) from error
        self._executor: Executor = self._client.get_executor(pure=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self._client.close(timeout=CONNECT_SECONDS)

    def prepare(self, jobs: Sequence[Job], timeout: float | None = None) -> None:
        for job in jobs:
            for name in _files_named(job.controller):
                self._sources[name] = Path(name).read_bytes()
        while not self.slots():
            time.sleep(0.25)
        ours = version("tickbridge")
        for worker, theirs in self._client.run(version, "tickbridge", on_error="return").items():
            if theirs != ours and not isinstance(theirs, OSError):  # or one that has just died
                found = f"tickbridge {theirs}" if isinstance(theirs, str) else "no tickbridge"
                raise BridgeError(f"The worker {worker} has {found}; install {ours} there.")
        patience = self._patience + (timeout or 0)
        try:
            self._executor.submit(_check, jobs, self._sources).result(patience)
        except _dask.KilledWorker:
            pass  # a plug-in has crashed, perhaps for one seed alone; the runs will tell
        except TimeoutError:
            raise BridgeError(
                f"No worker at {self._address} built the controllers within {patience:g} s; "
                "add a free one, or raise --timeout."
            ) from None

    def slots(self) -> int:
        now = time.monotonic()
        if not self._slots or now > self._counted + 1 or self._client.status != "running":
            before, self._slots, self._counted = self._slots, self._count_threads(), now
            if before != 0 and self._slots == 0:
                self._notify(f"Waiting for a worker to join {self._address} ...")
        if self._slots:
            self._staffed = now
        elif now > self._staffed + self._patience:
            raise BridgeError(
                f"The scheduler at {self._address} has had no worker for {self._patience:g} s; "
                f"start some with `dask worker {self._address}`."
            )
        return self._slots

    def submit(self, job: Job, seeds: Sequence[int]) -> Future[Outcome]:
        sources = {name: self._sources[name] for name in _files_named(job.controller)}
        # As a partial, or Dask would search the job for tasks of its own.
        task = functools.partial(_attempt, job, seeds, sources)
        return self._executor.submit(task)

    def abandon(self, future: Future[Outcome]) -> None:
        future.cancel()

    def _count_threads(self) -> int:
        if self._client.status == "running":
            with contextlib.suppress(OSError):
                return sum(self._client.nthreads(callback_timeout=self._patience).values())
        raise BridgeError(
            f"The scheduler at {self._address} no longer answers; start it, and run this again."
        )


def _check_address(address: str) -> None:
    """Dask's client hangs after meeting either of these faults."""
    parts = _ADDRESS.fullmatch(address)
    if not (parts and 0 < int(parts[1]) < 65536):
        raise BridgeError(f"{address!r} is no scheduler's address; write tcp://HOST:PORT.")
    secure = address.startswith(("tls:", "wss:"))
    if secure and not _dask.Security().get_connection_args("client")["ssl_context"]:
        raise BridgeError(f"{address} needs certificates; set distributed.comm.tls for Dask.")


def _file_in(name: object) -> str | None:
    file = str(name).rpartition(":")[0]
    return file if file.endswith(".py") else None


def _files_named(spec: Spec) -> list[str]:
    sockets = set(spec.parameters) - set(spec.without_plug_ins().parameters)
    return list(filter(None, map(_file_in, [spec.name, *(value for _, value in sockets)])))


def _check(jobs: Sequence[Job], sources: dict[str, bytes]) -> None:
    for job in jobs:
        job.check_engine()
    for job in {job.controller: job for job in jobs}.values():
        settled = _settle_in(job, sources)
        try:
            settled.controller.check()
        except ControllerError as error:
            raise ControllerError(
                f"{job.controller} does not load on the workers ({error.__cause__ or error}); "
                "install what it imports there, as only a file.py:Class itself is sent."
            ) from None
        settled.check_controller()


def _attempt(job: Job, seeds: Sequence[int], sources: dict[str, bytes]) -> Outcome:
    logs.configure(level=logging.WARNING)
    return attempt(_settle_in(job, sources), seeds)


def _settle_in(job: Job, sources: dict[str, bytes]) -> Job:
    """Points the job at this worker's copies of its plug-ins."""

    def moved(name: Any) -> Any:
        file = _file_in(name)
        if file is None or file not in sources:
            return name
        return f"{_copy(Path(file).name, sources[file])}{name[len(file) :]}"

    spec = job.controller
    parameters = tuple((key, moved(value)) for key, value in spec.parameters)
    return replace(job, controller=Spec(moved(spec.name), parameters))


@functools.cache
def _copy(name: str, source: bytes) -> Path:
    """Each version has a path of its own, since a worker imports a path only once."""
    path = Path(tempfile.mkdtemp(dir=distributed.get_worker().local_directory), name)
    path.write_bytes(source)
    return path
