"""The daemon's writes of sessions and recordings, on threads of their own."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import structlog

from bridge.storage import recording
from bridge.storage.snapshot import Setup, Snapshot
from bridge.storage.store import Store

log = structlog.get_logger()

T = TypeVar("T")

GATHERING = 0.05
"""The seconds between batches of routine saves, since each batch costs a transaction."""
BATCH = 64
"""The most sessions in a batch, which a hello may have to wait for."""


class DiskThread:
    """Does disk work in order, off the loop. A write that fails is reported, and play goes on."""

    def __init__(self, name: str) -> None:
        self._thread = ThreadPoolExecutor(1, name)
        self._failing: set[str] = set()

    def submit(self, job: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
        """Runs a function on the thread, after those before it."""
        return asyncio.wrap_future(self._thread.submit(job, *arguments))

    def shut_down(self) -> None:
        """Ends the thread."""
        self._thread.shutdown()

    @contextlib.contextmanager
    def _reported(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # whatever it is, the other writes must still be tried
            if what not in self._failing:
                log.error(f"cannot write {what}; play goes on", reason=str(error))
            self._failing.add(what)
        else:
            if what in self._failing:
                log.info(f"writing {what} again")
            self._failing.discard(what)


@dataclass(frozen=True)
class WriteRequest:
    """What a session has to have written."""

    setup: Setup
    snapshot: Snapshot | None
    """None leaves the saved state as it is."""
    exchanges: Sequence[tuple[bytes, bytes]] = ()
    opening: Snapshot | None = None
    """The state before the exchanges, if they are a connection's first."""
    closing: bool = False


class Writer(DiskThread):
    """Writes requests in batches. What the store does not take stays in memory until it does."""

    def __init__(
        self, store: Store | None, record: Path | None, keep: int, unbroken: set[str]
    ) -> None:
        super().__init__("writer")
        self._store, self._record_in, self._keep = store, record, keep
        self.unsaved: dict[str, Snapshot] = {}
        self._released: set[str] = set()
        self._recording = unbroken
        """The ids of the sessions whose recordings have no gap so far, whoever wrote them."""
        self._prunable = True
        self._queue: deque[tuple[WriteRequest, asyncio.Future[None]]] = deque()
        self._urgent = asyncio.Event()
        self._draining: asyncio.Task[None] | None = None

    def write(self, request: WriteRequest) -> asyncio.Future[None]:
        """Queues a request, and gives what ends once it has been tried."""
        tried = asyncio.get_running_loop().create_future()
        if request.closing:  # its engine may be waiting to resume
            self._queue.appendleft((request, tried))
            self._urgent.set()
        else:
            self._queue.append((request, tried))
        self._draining = self._draining or asyncio.create_task(self._drain())
        return tried

    def tidy(self) -> None:
        """Tries again what has failed, and evicts old sessions. Call it through `submit`."""
        self._save()
        unnamed = [name for name, each in self.unsaved.items() if not each.progress.setup.kept]
        evicted = unnamed[: max(0, len(unnamed) - self._keep)]
        for name in evicted:
            del self.unsaved[name]
        if self._store and self._prunable and not self.unsaved:
            with self._reported("the sessions"):
                evicted += self._store.prune(self._keep)
                self._prunable = False
        for name in evicted:
            log.info("unnamed session evicted from the store (--max-saved)", session=name)

    def losses(self) -> list[str]:
        """What has not been written, in words for a message."""
        sessions = [f"the session {name!r}" for name in self.unsaved]
        return sessions + [f"recordings in {self._record_in}"] * ("the recordings" in self._failing)

    async def _drain(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._urgent.wait(), GATHERING)
        self._urgent.clear()
        batch = [self._queue.popleft() for _ in range(min(BATCH, len(self._queue)))]
        await self.submit(self._write, [request for request, _ in batch])
        for _, tried in batch:
            tried.set_result(None)
        if len(batch) == BATCH and self._queue:
            self._urgent.set()
        self._draining = asyncio.create_task(self._drain()) if self._queue else None

    def _write(self, batch: Sequence[WriteRequest]) -> None:
        for request in batch:
            name = request.setup.name
            if self._record_in:
                with self._reported("the recordings"):
                    self._record(recording.path_for(self._record_in, name), request)
            if self._store:
                if request.snapshot:
                    self.unsaved[name] = request.snapshot
                (self._released.add if request.closing else self._released.discard)(name)
                self._prunable |= request.closing
        if "the sessions" not in self._failing:  # otherwise `tidy` tries again, now and then
            self._save()

    def _save(self) -> None:
        if self._store and (self.unsaved or self._released):
            with self._reported("the sessions"):
                self._store.save(list(self.unsaved.values()), self._released)
                self.unsaved.clear()
                self._released.clear()

    def _record(self, path: Path, request: WriteRequest) -> None:
        session = request.setup.id
        unbroken = session in self._recording and path.exists() and path.stat().st_size > 0
        self._recording.discard(session)
        if request.opening or unbroken:
            recording.append(path, request.opening, request.exchanges)
        elif request.snapshot and request.exchanges:  # some were lost or moved: a new part starts
            recording.append(path, request.snapshot, ())
        if not request.closing:
            self._recording.add(session)
