"""Where `play` left off, so that its next start goes on from there."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import structlog
from filelock import FileLock, Timeout

from bridge.storage.files import write_atomically

log = structlog.get_logger()


class Bookmark(msgspec.Struct):
    """The page's port and each opponent's session. The learners are in the saved sessions."""

    version: Literal[1] = 1
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 0
    chosen: dict[str, str] = {}
    """The last opponent, by the one that the command line named. Both are `Opponent.key`s."""
    sessions: dict[str, str] = {}
    """Session names, by `Opponent.key`."""


@dataclass(frozen=True)
class BookmarkFile:
    """A bookmark, and the file in which it is kept."""

    path: Path
    bookmark: Bookmark

    def save(self) -> None:
        """Writes the bookmark. If that fails, play goes on."""
        try:
            write_atomically(self.path, msgspec.json.encode(self.bookmark))
        except OSError as error:
            log.error("cannot note where play left off", file=str(self.path), reason=str(error))


@contextlib.contextmanager
def open_bookmark(folder: Path) -> Iterator[BookmarkFile]:
    """Holds the folder's first free bookmark, so that two `play`s never share a session."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for number in itertools.count(1):
        path = folder / f"play-{number}.json"
        try:
            lock = FileLock(path.with_suffix(".lock")).acquire(blocking=False)
        except Timeout:
            continue
        with lock:
            yield BookmarkFile(path, _read(path))
        return


def _read(path: Path) -> Bookmark:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Bookmark)
    except FileNotFoundError:
        return Bookmark()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        log.warning(
            "cannot tell where play left off; earlier opponents are in `tickbridge sessions list`",
            file=str(path),
            reason=str(error),
        )
        return Bookmark()
