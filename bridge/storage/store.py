"""Saved sessions, in one SQLite file that several daemons may share."""

import contextlib
import sqlite3
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

from bridge.storage.container import StorageError, check_version
from bridge.storage.snapshot import Snapshot

VERSION = 1
FILE_NAME = "sessions.sqlite"
MAX_UNNAMED_BYTES = 1 << 30
MAX_SESSION_BYTES = 900_000_000  # SQLite takes a value of up to 1e9

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS sessions (
    name TEXT PRIMARY KEY, ticks INTEGER, kept INTEGER, finished INTEGER, saved REAL,
    size INTEGER, snapshot BLOB
);
CREATE INDEX IF NOT EXISTS unnamed ON sessions (finished, saved DESC, size) WHERE NOT kept;
PRAGMA user_version = {VERSION};
COMMIT;
"""
# A session may have moved on in another daemon while this one held its dead connection.
_SAVE = """
REPLACE INTO sessions SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE name = ?1 AND ticks > ?2)
"""
# Finished sessions are counted apart, so that a batch of them never pushes out a paused game.
_PRUNE = """
DELETE FROM sessions WHERE rowid IN (
    SELECT rowid FROM (
        SELECT rowid, row_number() OVER newest AS place, sum(size) OVER newest - size AS newer_bytes
        FROM sessions WHERE NOT kept WINDOW newest AS (PARTITION BY finished ORDER BY saved DESC)
    ) WHERE place > ? OR newer_bytes > ?
)
"""


def _unpack(name: str, data: bytes) -> Snapshot:
    return Snapshot.unpack(data, f"The saved session {name!r}")


class Row(NamedTuple):
    name: str
    ticks: int
    kept: bool
    finished: bool
    saved: float
    size: int
    data: bytes

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        progress, setup, data = snapshot.progress, snapshot.progress.setup, snapshot.pack()
        if len(data) > MAX_SESSION_BYTES:
            raise StorageError(
                f"The state of {setup.name!r} has passed the limit of {MAX_SESSION_BYTES} bytes."
            )
        return cls(
            setup.name, progress.ticks, setup.kept, progress.finished, time.time(), len(data), data
        )

    def snapshot(self) -> Snapshot:
        return _unpack(self.name, self.data)


class Store:
    """For one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._explained():
            self._database = sqlite3.connect(self.path, check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._database.close()

    def save(self, rows: Iterable[Row]) -> None:
        """Saves all or none, but never over a session of that name that has come further."""
        with self._explained(), self._database:
            self._database.executemany(_SAVE, rows)

    def load(self, name: str) -> Snapshot | None:
        with self._explained():
            query = "SELECT snapshot FROM sessions WHERE name = ?"
            row = self._database.execute(query, [name]).fetchone()
        return _unpack(name, row[0]) if row else None

    def names(self) -> dict[str, float]:
        """When each session was last saved, the oldest first."""
        with self._explained():
            return dict(self._database.execute("SELECT name, saved FROM sessions ORDER BY saved"))

    def remove(self, name: str) -> bool:
        with self._explained(), self._database:
            return (
                self._database.execute("DELETE FROM sessions WHERE name = ?", [name]).rowcount > 0
            )

    def prune(self, keep: int) -> None:
        with self._explained(), self._database:
            self._database.execute(_PRUNE, [keep, MAX_UNNAMED_BYTES])

    def _prepare(self) -> None:
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        check_version(version, VERSION, str(self.path))
        # A write-ahead log stays consistent through a power cut without a sync for each save.
        self._database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if not version:
            self._database.executescript(_SCHEMA)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StorageError(
                f"{self.path} cannot be used ({error}); mend that, or choose another --state."
            ) from error
