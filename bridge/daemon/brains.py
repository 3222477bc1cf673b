"""Which session may write the brain file, so that no learning is ever overwritten."""

import contextlib
import stat
from pathlib import Path

import structlog
from filelock import FileLock, Timeout

from bridge.storage.brain import Brain, starting_brain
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
        self._seen: tuple[int, int] | None = None
        if not frozen:  # so that a folder which cannot be written is noticed at start
            with contextlib.suppress(Timeout), self._lock.acquire(blocking=False):
                pass

    def start(self, setup: Setup) -> Brain | None:
        """What a new session starts from."""
        if self._frozen:
            return self._read()
        self._acquire(setup)
        brain = self._read()
        self._aim(setup, brain)
        return brain

    def resume(self, setup: Setup) -> None:
        """A session that comes back owns the file only if no other has written it meanwhile."""
        if self._frozen:
            return
        brain = self._read() if self._acquire(setup) else None
        if brain:
            header = brain.header
            if header.session_id != setup.id and header.revision != setup.brain_revision:
                self.release(setup)
        self._aim(setup, brain)

    def save(self, snapshot: Snapshot, *, closing: bool) -> None:
        """Files beside the brain may be thousands, and wait until their sessions close."""
        target = self._targets.get(snapshot.progress.setup.id)
        if not (target and snapshot.progress.ticks and (closing or target == self._path)):
            return
        if target == self._path and not self._ours_to_replace():
            target = self._aim_beside(
                snapshot.progress.setup, "the brain is read-only or was replaced"
            )
        snapshot.brain().write(target)
        if target == self._path:
            self._seen = self._stamp()

    def target(self, setup: Setup) -> Path | None:
        """The file in which a session's learner is being saved, if any."""
        return self._targets.get(setup.id)

    def release(self, setup: Setup) -> None:
        self._targets.pop(setup.id, None)
        if self._owner == setup.id:
            self._owner = None
            self._lock.release()

    def _read(self) -> Brain | None:
        return starting_brain(self._path, frozen=self._frozen)

    def _acquire(self, setup: Setup) -> bool:
        if self._owner is not None:
            return False
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        self._owner, self._seen = setup.id, self._stamp()
        return True

    def _stamp(self) -> tuple[int, int] | None:
        if not self._path.exists():
            return None
        status = self._path.stat()
        return status.st_mtime_ns, status.st_size

    def _ours_to_replace(self) -> bool:
        if (stamp := self._stamp()) is None:
            return True
        return stamp == self._seen and bool(self._path.stat().st_mode & stat.S_IWUSR)

    def _aim(self, setup: Setup, brain: Brain | None) -> None:
        if brain and brain.header.agents != setup.hello.agents:
            self.release(setup)
            self._aim_beside(setup, "the brain has another number of agents")
        elif self._owner == setup.id:
            self._targets[setup.id] = self._path
        else:
            self._aim_beside(setup, "another session has the brain")

    def _aim_beside(self, setup: Setup, reason: str) -> Path:
        label = setup.id if setup.name == setup.id else f"{file_stem(setup.name)}-{setup.id[:6]}"
        target = self._targets[setup.id] = self._path.with_stem(f"{self._path.stem}.{label}")
        log.warning(f"{reason}; saving beside it", session=setup.name, file=str(target))
        return target
