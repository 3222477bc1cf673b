"""The right to write a brain's file, so that nobody's learning is ever overwritten."""

import stat
from pathlib import Path

from filelock import FileLock, Timeout

from bridge.storage.brain import Brain


class BrainLock:
    """A lock on one brain file, which every daemon and every training respects."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._lock = FileLock(self.path.with_name(f".{self.path.name}.lock"), thread_local=False)
        self._seen: tuple[int, int] | None = None

    def acquire(self) -> bool:
        """Takes the lock unless someone has it. Read the brain only afterwards."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        self._seen = self._stamp()
        return True

    def release(self) -> None:
        """Gives the lock up."""
        self._lock.release()

    @property
    def may_write(self) -> bool:
        """Whether the file is missing, or else writable and as the holder last saw it."""
        if (stamp := self._stamp()) is None:
            return True
        return stamp == self._seen and bool(self.path.stat().st_mode & stat.S_IWUSR)

    def write(self, brain: Brain) -> None:
        """Replaces the file."""
        brain.write(self.path)
        self._seen = self._stamp()

    def _stamp(self) -> tuple[int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size
