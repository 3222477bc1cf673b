"""Which session may write the brain file, so that no learning is ever overwritten."""

from pathlib import Path

import structlog

from bridge.daemon.writer import DiskThread
from bridge.storage.brain import Brain, starting_brain
from bridge.storage.brain_lock import BrainLock
from bridge.storage.files import file_stem
from bridge.storage.snapshot import Setup, Snapshot

log = structlog.get_logger()


class BrainFile(DiskThread):
    """The file of `--brain`. Its owner holds a lock that other daemons respect too.

    Call the methods that touch the disk through `submit`.
    """

    def __init__(self, path: Path, *, frozen: bool, has_store: bool) -> None:
        super().__init__("brain")
        self.path = path.resolve()
        self.owner: str | None = None
        """The name of the session that has the lock."""
        self._frozen, self._has_store = frozen, has_store
        self._lock = BrainLock(path)
        self._locked = False
        self._targets: dict[str, Path] = {}
        self._unsaved: dict[Path, Snapshot] = {}
        if not frozen and self._lock.acquire():  # a folder that cannot be written shows at start
            self._lock.release()

    def open(self, name: str) -> Brain | None:
        """The brain as it now is. The session becomes the owner, if there is none."""
        if not self._frozen and self.owner is None:
            self._locked = self._locked or self._lock.acquire()
            self.owner = name if self._locked else None
        if unsaved := self._unsaved.get(self.path):
            return unsaved.brain()
        return starting_brain(self.path, frozen=self._frozen)

    def assign(self, setup: Setup, obstacle: str | None) -> None:
        """Settles where a session's learner goes. `obstacle` says why not into the file itself."""
        if self._frozen:
            return
        if self.owner == setup.name and not obstacle:
            self._targets[setup.name] = self.path
            return
        # Sessions may overlap by the thousand, and a file for each would only copy the store.
        overlaps = self.owner != setup.name or bool(self._targets)
        self.release(setup.name)
        reason = obstacle or "another session has the brain"
        if overlaps and self._has_store and not setup.hello.human:
            cure = "`tickbridge sessions export` makes a brain of it"
            log.warning(f"{reason}; saving as a session only", session=setup.name, cure=cure)
        else:
            self._aim_beside(setup, reason)

    def target(self, name: str) -> Path | None:
        """The file in which a session's learner is being saved, if any."""
        return self._targets.get(name)

    def save(self, snapshot: Snapshot) -> None:
        """Writes a session's learner to its file, or keeps it until that can be done."""
        if (target := self._targets.get(snapshot.progress.setup.name)) and snapshot.progress.ticks:
            self._unsaved[target] = snapshot
            self._write(target)

    def retry(self) -> None:
        """Tries again the writes that have failed."""
        for target in list(self._unsaved):
            self._write(target)
        self._unlock_if_free()

    def release(self, name: str) -> None:
        """Ends a session's claim on any file."""
        self._targets.pop(name, None)
        if self.owner == name:
            self.owner = None
            self._unlock_if_free()

    def losses(self) -> list[str]:
        """What has not been written, in words for a message."""
        return [f"the brain {target}" for target in self._unsaved]

    def _write(self, target: Path) -> None:
        with self._reported("the brain"):
            if target == self.path and not self._lock.may_write:
                snapshot = self._unsaved.pop(target)
                reason = "the brain is read-only or was replaced"
                target = self._aim_beside(snapshot.progress.setup, reason)
                self._unsaved[target] = snapshot
            if target == self.path:
                self._lock.write(self._unsaved[target].brain())
            else:
                self._unsaved[target].brain().write(target)
            del self._unsaved[target]

    def _unlock_if_free(self) -> None:
        if self._locked and self.owner is None and self.path not in self._unsaved:
            self._lock.release()
            self._locked = False

    def _aim_beside(self, setup: Setup, reason: str) -> Path:
        label = setup.id if setup.name == setup.id else f"{file_stem(setup.name)}-{setup.id[:6]}"
        target = self._targets[setup.name] = self.path.with_stem(f"{self.path.stem}.{label}")
        log.warning(f"{reason}; saving beside it", session=setup.name, file=str(target))
        return target
