"""Which session may write the brain file, so that no learning is ever overwritten."""

from pathlib import Path

import structlog
from filelock import FileLock, Timeout

from bridge.storage.brain import Brain
from bridge.storage.files import file_stem
from bridge.storage.snapshot import Setup, Snapshot

log = structlog.get_logger()


class BrainFile:
    """The owner holds a lock that other daemons respect too. Other sessions save beside it."""

    def __init__(self, path: Path, frozen: bool) -> None:
        self._path = path.resolve()
        self._frozen = frozen
        self._lock = FileLock(self._path.with_name(f".{self._path.name}.lock"), thread_local=False)
        self._owner: str | None = None
        self._targets: dict[str, Path] = {}

    def start(self, setup: Setup) -> Brain | None:
        """What a new session starts from."""
        if self._frozen:
            return Brain.read(self._path)
        self._acquire(setup)
        brain = self._read()
        self._aim(setup)
        return brain

    def resume(self, setup: Setup) -> None:
        """A session that comes back owns the file only if no other has written it meanwhile."""
        if self._frozen:
            return
        if self._acquire(setup) and (brain := self._read()):
            header = brain.header
            if header.session_id != setup.id and header.revision != setup.brain_revision:
                self.release(setup)
        self._aim(setup)

    def save(self, snapshot: Snapshot) -> None:
        target = self._targets.get(snapshot.progress.setup.id)
        if target and snapshot.progress.ticks:
            snapshot.brain().write(target)

    def release(self, setup: Setup) -> None:
        self._targets.pop(setup.id, None)
        if self._owner == setup.id:
            self._owner = None
            self._lock.release()

    def _read(self) -> Brain | None:
        return Brain.read(self._path) if self._path.exists() else None

    def _acquire(self, setup: Setup) -> bool:
        if self._owner is not None:
            return False
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        self._owner = setup.id
        return True

    def _aim(self, setup: Setup) -> None:
        target = self._path
        if self._owner != setup.id:
            label = (
                setup.id if setup.name == setup.id else f"{file_stem(setup.name)}-{setup.id[:6]}"
            )
            target = target.with_stem(f"{target.stem}.{label}")
            log.warning(
                "another session has the brain; saving beside it",
                session=setup.name,
                file=str(target),
            )
        self._targets[setup.id] = target
