"""A recording: a session's messages, as lines of text that are only ever appended.

Each connection adds a part: a heading with the starting state, then `> ` before each message
from the engine and `< ` before each reply.
"""

import base64
import binascii
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bridge.storage.container import StorageError, check_version, damaged
from bridge.storage.files import file_stem
from bridge.storage.schema import VERSION
from bridge.storage.snapshot import Snapshot

SUFFIX = ".ticks"

_START = b"tickbridge recording "
_HEADING = re.compile(rb"(?:\xef\xbb\xbf)?%b(\d{1,9}) ?(.*)" % _START)
_CUT = b" [cut]"


@dataclass(frozen=True)
class Exchange:
    """A message and its reply."""

    line_number: int
    """Of the reply."""
    message: bytes
    reply: bytes
    version: int
    """The format's, in the part that holds it."""


def path_for(folder: Path, session: str) -> Path:
    """Where a session is recorded."""
    return folder / (file_stem(session) + SUFFIX)


def append(path: Path, start: Snapshot | None, exchanges: Sequence[tuple[bytes, bytes]]) -> None:
    """Adds exchanges, after the heading of a new part if `start` is given."""
    with path.open("ab+") as file:
        if start is not None:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # the last writer was stopped in mid-line
                    file.write(_CUT + b"\n")
            state = base64.b64encode(b"".join(start.pack()))
            file.writelines([b"%b%d " % (_START, VERSION), state, b"\n"])
        file.write(b"".join(b"> %b\n< %b" % exchange for exchange in exchanges))


def read(path: Path) -> Iterator[Snapshot | Exchange]:
    """Each part's starting state, then its exchanges. A line that was cut off is passed over."""
    with path.open("rb") as file:
        if not _HEADING.match(file.peek()):
            raise StorageError(f"{path} is not a tickbridge recording; make one with --record.")
        message: bytes | None = None
        version = 0
        for number, raw in enumerate(file, 1):
            line = raw.rstrip()
            if not line or line.endswith(_CUT) or not raw.endswith((b"\n", b"/>")):
                continue
            if line.startswith(b"> ") and version and message is None:
                message = line[2:]
            elif line.startswith(b"< ") and message is not None:
                yield Exchange(number, message, line[2:] + b"\n", version)
                message = None
            else:
                version, start = _read_heading(line, f"Line {number} of {path}")
                yield start
                message = None
        if not version:
            raise StorageError(f"{path} was cut off within its first line, and holds no ticks.")


def _read_heading(line: bytes, origin: str) -> tuple[int, Snapshot]:
    if not (heading := _HEADING.match(line)):
        raise damaged(origin)
    check_version(int(heading[1]), VERSION, origin)
    try:
        return int(heading[1]), Snapshot.unpack(base64.b64decode(heading[2], validate=True), origin)
    except binascii.Error as error:
        raise damaged(origin) from error
