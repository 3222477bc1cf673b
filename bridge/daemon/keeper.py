"""All of the daemon's disk work, done in order on one thread."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import structlog

from bridge.daemon.brains import BrainFile
from bridge.daemon.settings import Settings
from bridge.storage import recording
from bridge.storage.container import StorageError
from bridge.storage.snapshot import Setup, Snapshot
from bridge.storage.store import Row, Store

log = structlog.get_logger()

T = TypeVar("T")


@dataclass(frozen=True)
class Parcel:
    """What a session has to have written."""

    setup: Setup
    snapshot: Snapshot | None
    """None if the controller has failed, so that its last good state stays."""
    exchanges: Sequence[tuple[bytes, bytes]] = ()
    opening: bool = False
    closing: bool = False


class Keeper:
    """Call the other methods through `submit`. Writes that fail are reported, and play goes on."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        try:
            for folder in settings.record, settings.brain and settings.brain.parent:
                if folder:
                    folder.mkdir(parents=True, exist_ok=True)
            self.brain = BrainFile(settings.brain, settings.frozen) if settings.brain else None
            self._store = Store(settings.state) if settings.state else None
        except OSError as error:
            raise StorageError(
                f"Cannot write {error.filename} ({error.strerror}); choose another place for it."
            ) from error
        self._thread = ThreadPoolExecutor(1, "keeper")
        self._unsaved: dict[str, Row] = {}
        self._recording: set[str] = set()
        self._failing: set[str] = set()
        self._prunable = True

    def submit(self, job: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
        return asyncio.wrap_future(self._thread.submit(job, *arguments))

    def load(self, name: str) -> Snapshot | None:
        if row := self._unsaved.get(name):
            return row.snapshot()
        return self._store.load(name) if self._store else None

    def write(self, parcels: Sequence[Parcel]) -> None:
        for parcel in parcels:
            if self._settings.record:
                with self._reported("the recordings"):
                    self._record(parcel)
            if self.brain and parcel.snapshot and not parcel.opening:
                with self._reported("the brain"):
                    self.brain.save(parcel.snapshot, closing=parcel.closing)
            if self.brain and parcel.closing:
                self.brain.release(parcel.setup)
            if parcel.snapshot and not parcel.opening:
                self.store(parcel.snapshot)
                self._prunable |= parcel.closing
        if "the sessions" not in self._failing:  # otherwise `tidy` tries again, now and then
            self._save()

    def store(self, snapshot: Snapshot) -> None:
        """Adds a session to those that the next `write` or `tidy` saves."""
        if self._store:
            name = snapshot.progress.setup.name
            with self._reported(f"session {name!r}"):
                self._unsaved[name] = Row.of(snapshot)

    def tidy(self) -> None:
        self._save()
        keep = self._settings.limits.saved
        unnamed = [name for name, row in self._unsaved.items() if not row.kept]
        for name in unnamed[: max(0, len(unnamed) - keep)]:
            del self._unsaved[name]
        if self._store and self._prunable and not self._unsaved:
            with self._reported("the sessions"):
                self._store.prune(keep)
                self._prunable = False

    async def close(self) -> None:
        await self.submit(self.tidy)
        if self._unsaved:
            log.error("stopping with sessions unsaved", sessions=len(self._unsaved))
        if self._store:
            await self.submit(self._store.close)
        self._thread.shutdown()

    def _save(self) -> None:
        if self._store and self._unsaved:
            with self._reported("the sessions"):
                self._store.save(self._unsaved.values())
                self._unsaved.clear()

    def _record(self, parcel: Parcel) -> None:
        assert self._settings.record is not None
        setup = parcel.setup
        path = recording.path_for(self._settings.record, setup.name)
        unbroken = setup.id in self._recording and path.exists() and path.stat().st_size > 0
        self._recording.discard(setup.id)
        if parcel.opening:
            recording.append(path, parcel.snapshot, parcel.exchanges)
        elif unbroken:
            recording.append(path, None, parcel.exchanges)
        elif parcel.snapshot:  # exchanges were lost or moved, so a new part starts from here
            recording.append(path, parcel.snapshot, ())
        if not parcel.closing:
            self._recording.add(setup.id)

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
