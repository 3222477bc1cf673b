"""Runs on a Dask cluster."""

import contextlib
import functools
import logging
import re
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from importlib.metadata import version
from operator import methodcaller
from typing import Any, Self, TypeVar

from typing_extensions import override

from bridge.errors import BridgeError
from bridge.lab import pickling
from bridge.lab.executor import Executor, call, check_controllers, distinct_tasks
from bridge.lab.job import AnyJob
from bridge.lab.shipping import Shipment
from bridge.lab.worker import POLL_SECONDS, Worker

try:
    import distributed
except ImportError:
    raise BridgeError(
        "--scheduler needs Dask; in the checkout, run: pip install '.[dask]'"
    ) from None

T = TypeVar("T")

CONNECT_SECONDS = 10
WORKER_SECONDS = 300
"""How long a cluster may be without a worker."""

_ADDRESS = re.compile(r"(?:(?:tcp|tls|wss?)://)?(?:[\w.-]+|\[[\w:]+\]):(\d{1,5})")
_dask: Any = distributed  # which is mostly without types
_thread = threading.local()
"""On a Dask worker, holds each thread's own `Worker`."""


class Cluster(Executor):
    """A Dask scheduler's workers, which need the same tickbridge, and the engine."""

    def __init__(
        self, address: str, notify: Callable[[str], None], patience: float = WORKER_SECONDS
    ) -> None:
        _check_address(address)
        self._notify = notify
        self._address = address
        self._patience = patience
        self._shipments: dict[AnyJob, Shipment] = {}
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
        self._executor = self._client.get_executor(pure=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self._client.close(timeout=CONNECT_SECONDS)

    @override
    def prepare(self, jobs: Sequence[AnyJob], timeout: float | None = None) -> None:
        self._shipments = {job: Shipment.of(job) for job in jobs}
        while not self.slots():
            time.sleep(0.25)
        ours = version("tickbridge")
        for worker, theirs in self._client.run(version, "tickbridge", on_error="return").items():
            if theirs != ours and not isinstance(theirs, OSError):  # or one that has just died
                found = f"tickbridge {theirs}" if isinstance(theirs, str) else "no tickbridge"
                raise BridgeError(f"The worker {worker} has {found}; install {ours} there.")
        for job in distinct_tasks(jobs):
            call(self, methodcaller("check_engine"), job, timeout)
        check_controllers(self, jobs, timeout)

    @override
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

    @override
    def submit(self, action: Callable[[AnyJob], T], job: AnyJob, timeout: float) -> Future[T]:
        pickled = pickling.dumps(functools.partial(self._shipments[job].deliver, action))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future: Future[T] = self._executor.submit(_call_in_child, pickled, timeout)
        return future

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


def _call_in_child(function: bytes, timeout: float) -> Any:
    """A Dask worker cannot end one of its threads, so a run gets a process that can be ended."""
    host, worker = _dask.get_worker(), getattr(_thread, "worker", None)
    if worker and not worker.alive:
        worker.stop()
    if not (worker and worker.alive):
        worker = _thread.worker = Worker()
    task, reply = host.state.tasks[host.get_current_task()], worker.call(function, timeout)
    while not wait([reply], POLL_SECONDS).done:
        if task.state == "cancelled":  # its batch has ended
            worker.stop()
    return reply.result()
