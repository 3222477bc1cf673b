"""Saves each session as it goes, and has it wait rather than get far ahead of what is saved."""

import asyncio
import contextlib
import math
import tempfile
from time import perf_counter

import structlog

from bridge.daemon.brains import BrainFile
from bridge.daemon.conversation import Stage
from bridge.daemon.registry import Lease, fail
from bridge.daemon.session import Session
from bridge.daemon.settings import Settings
from bridge.daemon.writer import Writer, WriteRequest
from bridge.protocol import daemon_side, engine_side
from bridge.storage.container import StorageError
from bridge.storage.snapshot import Snapshot
from bridge.storage.store import LARGE, Store

log = structlog.get_logger()

SAVE_EVERY = 2.0
MAX_UNSAVED = 4.5
"""The seconds of play that may be missing from the disk."""


class Saver:
    """The store, the brain file and the recordings of a daemon."""

    def __init__(self, settings: Settings) -> None:
        state, brain, record = settings.state, settings.brain, settings.record
        self._saves = bool(state or record or (brain and not settings.frozen))
        self._records = bool(record)
        self.brain = self._store = None
        try:
            if place := record:
                place.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=place).close()
            if place := brain:
                place.parent.mkdir(parents=True, exist_ok=True)
                self.brain = BrainFile(place, frozen=settings.frozen, has_store=bool(state))
            if place := state:
                self._store = Store(place)
        except OSError as error:
            raise StorageError(
                f"Cannot write {place} ({error.strerror}); choose another place for it."
            ) from error
        unbroken: set[str] = set()
        # Large sessions have a thread of their own, so that the others never queue behind them.
        self._small, self._large = self._writers = [
            Writer(self._store, record, settings.limits.saved, unbroken) for _ in range(2)
        ]
        self.sizes: dict[str, int] = {}
        """The bytes of each session that is connected, or about to be."""
        self._tasks: dict[str, tuple[asyncio.Task[None], asyncio.Event]] = {}
        self._tidying = [asyncio.create_task(self._keep_tidy(each)) for each in self._writers]

    async def settle(self, name: str | None) -> None:
        """Waits until a session that has just closed has been written."""
        if name in self._tasks and self._tasks[name][1].is_set():
            await self._tasks[name][0]

    async def claim(self, name: str) -> Snapshot | None:
        """Holds a name against other daemons, and gives what is saved under it."""
        await self.settle(name)
        if not self._store:
            return None
        await asyncio.to_thread(self._store.claim, name)
        for writer in self._writers:
            if snapshot := writer.unsaved.get(name):
                return snapshot
        return await asyncio.to_thread(self._store.load, name)

    async def abandon(self, name: str) -> None:
        """Lets go of all that was held for a hello which has been refused."""
        self.sizes.pop(name, None)
        if self.brain:
            await self.brain.submit(self.brain.release, name)
        if self._store and not any(name in writer.unsaved for writer in self._writers):
            with contextlib.suppress(StorageError):  # it is then held until the daemon stops
                await asyncio.to_thread(self._store.save, [], [name])

    def follow(self, lease: Lease[Session], opening: Snapshot) -> None:
        """Saves a session from now until `finish`. `opening` is its present state."""
        if self._saves:
            if self._records:
                hello = engine_side.hello_line(lease.session.hello).rstrip()
                lease.exchanges.append((hello, daemon_side.welcome_line(lease.welcome)))
            lease.expires, closed = perf_counter() + MAX_UNSAVED, asyncio.Event()
            following = self._follow(
                lease, closed, opening if self._records else None, opening.size
            )
            self._tasks[lease.session.name] = asyncio.create_task(following), closed

    def finish(self, name: str) -> None:
        """Has a session saved for the last time."""
        if self._saves:
            self._tasks[name][1].set()
        del self.sizes[name]

    async def close(self) -> None:
        """Writes all that is left, and raises if something cannot be."""
        for task in self._tidying:
            task.cancel()
        await asyncio.gather(*(task for task, _ in self._tasks.values()))
        losses = []
        for writer in self._writers:
            await self._tidy(writer)
            losses += writer.losses()
            writer.shut_down()
        if self.brain:
            losses = self.brain.losses() + losses
            self.brain.shut_down()
        if self._store:
            self._store.close()
        if losses:
            more = f" and {len(losses) - 10} more" * (len(losses) > 10)
            raise StorageError(
                f"Stopped without having saved {', '.join(losses[:10])}{more}; the log says why."
            )

    async def _follow(
        self, lease: Lease[Session], closed: asyncio.Event, opening: Snapshot | None, size: int
    ) -> None:
        session, taken, closing = lease.session, perf_counter(), False
        unplayed = session.ticks if size >= LARGE else None  # not worth writing at that size
        saved = unplayed
        while not closing:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(taken + SAVE_EVERY - perf_counter()):
                    await closed.wait()
            taken, closing = perf_counter(), closed.is_set()
            if session.ticks != unplayed and (closing or lease.exchanges or session.ticks != saved):
                saved = session.ticks
                size = await self._save(lease, size, opening, closing=closing)
                opening = None
            elif closing:
                await self._write(WriteRequest(session.setup, None, closing=True))
            if lease.expires < perf_counter() and session.ticks != unplayed and not closing:
                session.warn_once("saving is slow", "Play has had to wait until it was saved.")
            lease.renew(taken + MAX_UNSAVED)
        if session.stage is Stage.FAILED:
            await self._rescue(session)
        del self._tasks[session.name]

    async def _save(
        self, lease: Lease[Session], size: int, opening: Snapshot | None, *, closing: bool
    ) -> int:
        """Writes a session as it is now, and gives its size, as a plug-in's may change."""
        session, snapshot = lease.session, None
        exchanges, lease.exchanges = lease.exchanges, []
        try:
            if session.stage is Stage.FAILED:
                pass  # its last good state stays
            elif size >= LARGE and session.spec.built_in:  # only this session waits for the copy
                expires, lease.expires = lease.expires, -math.inf
                snapshot = await asyncio.to_thread(session.snapshot)
                lease.renew(expires)
            else:
                snapshot = session.snapshot()
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            fail(lease, error)
        size = snapshot.size if snapshot else size
        if session.name in self.sizes:
            self.sizes[session.name] = size
        await self._write(WriteRequest(session.setup, snapshot, exchanges, opening, closing), size)
        return size

    async def _write(self, request: WriteRequest, size: int = 0) -> None:
        brain, name = self.brain, request.setup.name
        # What one writer still owes must not land on top of a later state that the other wrote.
        owing = (writer for writer in self._writers if name in writer.unsaved)
        written = next(owing, self._large if size >= LARGE else self._small).write(request)
        if brain and (brain.target(name) or brain.owner == name):
            # A file beside the brain waits until its session closes.
            if request.snapshot and (request.closing or brain.owner == name):
                await brain.submit(brain.save, request.snapshot)
            if request.closing:
                await brain.submit(brain.release, name)
        await written

    async def _rescue(self, session: Session) -> None:
        """A failed controller's state may be spoilt, so it must not replace the last good one."""
        if not (self._store and session.ticks):
            return
        try:
            snapshot = session.snapshot().renamed(f"failed-{session.setup.id}")
        except (Exception, SystemExit, KeyboardInterrupt):
            return
        setup = snapshot.progress.setup
        await self._write(WriteRequest(setup, snapshot, closing=True), snapshot.size)
        log.info("its latest state is saved apart", session=session.name, name=setup.name)

    async def _keep_tidy(self, writer: Writer) -> None:
        while True:
            await asyncio.sleep(SAVE_EVERY)
            await self._tidy(writer)

    async def _tidy(self, writer: Writer) -> None:
        await writer.submit(writer.tidy)
        if self.brain:
            await self.brain.submit(self.brain.retry)
