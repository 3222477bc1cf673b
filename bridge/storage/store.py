"""Saved sessions, in a folder that several daemons may share.

They are rows of one SQLite file. A large one lies in a file beside it, so that writing it keeps no
other waiting.
"""

import contextlib
import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from bridge.storage.container import StorageError, check_version
from bridge.storage.files import draft_of, file_stem, write_atomically
from bridge.storage.schema import VERSION
from bridge.storage.snapshot import Snapshot

FILE_NAME = "sessions.sqlite"
LARGE = 2_000_000
"""The bytes from which a session has a file of its own."""
MAX_UNNAMED_BYTES = 1 << 30
HANDOVER = 3.0
"""The seconds to wait for a daemon that may be saving a session for the last time."""

_ROWS_A_STATEMENT = 100
# Version 1 lacked `holders`, and every row held its snapshot.
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS sessions (
    name TEXT PRIMARY KEY, ticks INTEGER, kept INTEGER, finished INTEGER, saved REAL,
    size INTEGER, snapshot BLOB
);
CREATE INDEX IF NOT EXISTS unnamed ON sessions (finished, saved DESC, size) WHERE NOT kept;
CREATE TABLE IF NOT EXISTS holders (name TEXT PRIMARY KEY, daemon TEXT) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""
# Finished sessions are counted apart, so that a batch of them never pushes out a paused game.
_SURPLUS = """
SELECT name FROM (
    SELECT rowid AS id, row_number() OVER newest AS place, sum(size) OVER newest - size AS newer
    FROM sessions WHERE NOT kept WINDOW newest AS (PARTITION BY finished ORDER BY saved DESC)
) JOIN sessions ON sessions.rowid = id
WHERE (place > ? OR newer > ?) AND name NOT IN (SELECT name FROM holders)
"""


class InUseError(StorageError):
    """A running daemon holds the session."""


def state_folder(given: str | os.PathLike[str] | None = None) -> Path:
    """The folder that is given, or else the user's own."""
    chosen = given or os.environ.get("TICKBRIDGE_STATE")
    return Path(chosen) if chosen else platformdirs.user_state_path("tickbridge", appauthor=False)


def _insert(database: sqlite3.Connection, start: str, rows: Sequence[tuple[object, ...]]) -> None:
    """Many rows a statement, since `executemany` would wait for the GIL again after each."""
    for first in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[first : first + _ROWS_A_STATEMENT]
        places = ", ".join(f"({', '.join('?' * len(row))})" for row in some)
        database.execute(f"{start} VALUES {places}", [value for row in some for value in row])


class Store:
    """The sessions in a folder, for any thread. A name is held by one store at a time."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._locks, self._large = folder / "daemons", folder / "large"
        self._id = f"{os.getpid()}-{secrets.token_hex(4)}"
        self._alive = self._lock_of(self._id)
        self._turn = threading.Lock()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._locks.mkdir(exist_ok=True)
        # SQLite does not wait for its turn to switch a new file's journal.
        with FileLock(self._locks / "opening"), self._explained():
            self._database = sqlite3.connect(
                self.path, check_same_thread=False, cached_statements=16
            )
            try:
                self._prepare()
            except BaseException:
                self._database.close()
                raise
            self._alive.acquire()

    def close(self) -> None:
        """Lets go of the file, and of every name."""
        self._database.close()
        self._alive.release()
        self._lock_path(self._id).unlink(missing_ok=True)

    def claim(self, name: str) -> None:
        """Holds a name until `save` releases it, unless another daemon does."""
        deadline = time.monotonic() + HANDOVER
        while holder := self._try_claim(name):
            if time.monotonic() > deadline:
                raise InUseError(
                    f"The session {name!r} is connected to the daemon with process id "
                    f"{holder.partition('-')[0]}"
                )
            time.sleep(0.05)

    def save(self, snapshots: Collection[Snapshot], released: Collection[str] = ()) -> None:
        """Saves some sessions and holds their names, and then lets go of some names."""
        rows = [self._row(snapshot) for snapshot in snapshots]
        with self._transaction() as database:
            _insert(database, "REPLACE INTO sessions", rows)
            _insert(database, "INSERT OR IGNORE INTO holders", [(row[0], self._id) for row in rows])
            freed = ((name, self._id) for name in released)
            database.executemany("DELETE FROM holders WHERE name = ? AND daemon = ?", freed)

    def load(self, name: str) -> Snapshot | None:
        """The session of that name, if there is one."""
        with self._transaction() as database:
            query = "SELECT snapshot FROM sessions WHERE name = ?"
            row = database.execute(query, [name]).fetchone()
        if not row:
            return None
        with self._explained():
            data = self._file_of(name).read_bytes() if row[0] is None else row[0]
        return Snapshot.unpack(data, f"The saved session {name!r}")

    def names(self) -> dict[str, float]:
        """When each session was last saved, the oldest first."""
        with self._transaction() as database:
            return dict(database.execute("SELECT name, saved FROM sessions ORDER BY saved"))

    def remove(self, name: str) -> bool:
        """Deletes a session that no daemon holds, and says whether there was one."""
        self.claim(name)
        with self._transaction() as database:
            database.execute("DELETE FROM holders WHERE name = ?", [name])
            return self._delete(name)

    def prune(self, keep: int) -> list[str]:
        """Deletes the oldest unnamed sessions, and gives their names."""
        with self._transaction() as database:
            surplus = database.execute(_SURPLUS, [keep, MAX_UNNAMED_BYTES]).fetchall()
            return [name for (name,) in surplus if self._delete(name)]

    def _prepare(self) -> None:
        database = self._database
        (version,) = database.execute("PRAGMA user_version").fetchone()
        check_version(version, VERSION, str(self.path))
        if version < VERSION:
            database.executescript(_SCHEMA)
        # A write-ahead log stays consistent through a power cut without a sync for each save.
        database.execute("PRAGMA synchronous = NORMAL")
        holders = {daemon for (daemon,) in database.execute("SELECT DISTINCT daemon FROM holders")}
        for daemon in holders | {path.stem for path in self._locks.glob("*.lock")}:
            if not self._runs(daemon):
                with contextlib.suppress(sqlite3.OperationalError), database:  # a full disk
                    database.execute("DELETE FROM holders WHERE daemon = ?", [daemon])
                self._lock_path(daemon).unlink(missing_ok=True)

    def _try_claim(self, name: str) -> str | None:
        """The daemon that stands in the way, if any."""
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            row = database.execute("SELECT daemon FROM holders WHERE name = ?", [name]).fetchone()
            if row and row[0] != self._id and self._runs(row[0]):
                return str(row[0])
            # On a full disk play goes on, and the name is held from its first save.
            with contextlib.suppress(sqlite3.OperationalError), database:
                database.execute("REPLACE INTO holders VALUES (?, ?)", [name, self._id])
        return None

    def _runs(self, daemon: str) -> bool:
        try:
            with self._lock_of(daemon).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _lock_path(self, daemon: str) -> Path:
        return self._locks / f"{file_stem(daemon)}.lock"

    def _lock_of(self, daemon: str) -> FileLock:
        return FileLock(self._lock_path(daemon), thread_local=False)

    def _file_of(self, name: str) -> Path:
        return self._large / f"{file_stem(name)}.session"

    def _row(self, snapshot: Snapshot) -> tuple[str, int, bool, bool, float, int, bytes | None]:
        progress, setup, chunks = snapshot.progress, snapshot.progress.setup, snapshot.pack()
        size = sum(map(len, chunks))
        if size >= LARGE:
            with self._explained():
                self._large.mkdir(exist_ok=True)
                write_atomically(self._file_of(setup.name), *chunks)
        data = b"".join(chunks) if size < LARGE else None
        return setup.name, progress.ticks, setup.kept, progress.finished, time.time(), size, data

    def _delete(self, name: str) -> bool:
        deleted = self._database.execute("DELETE FROM sessions WHERE name = ?", [name]).rowcount
        for path in (file := self._file_of(name)), draft_of(file):  # kill -9 may leave a draft
            path.unlink(missing_ok=True)
        return deleted > 0

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._turn, self._explained(), self._database:
            yield self._database

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StorageError(
                f"{self.path} cannot be used ({error}); mend that, or choose another --state."
            ) from error
