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
from bridge.storage.snapshot import Snapshot

VERSION = 1
SUFFIX = ".ticks"

_START = b"tickbridge recording "
_HEADING = re.compile(rb"(?:\xef\xbb\xbf)?%b(\d{1,9}) ?(.*)" % _START)
_CUT = b" [cut]"


@dataclass(frozen=True)
class Exchange:
    line_number: int
    """Of the reply."""
    message: bytes
    reply: bytes


def path_for(folder: Path, session: str) -> Path:
    return folder / (file_stem(session) + SUFFIX)


def append(path: Path, start: Snapshot | None, exchanges: Sequence[tuple[bytes, bytes]]) -> None:
    """Adds exchanges, after the heading of a new part if `start` is given."""
    with path.open("ab+") as file:
        if start is not None:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # the last writer was stopped in mid-line
                    file.write(_CUT + b"\n")
            file.write(b"%b%d %b\n" % (_START, VERSION, base64.b64encode(start.pack())))
        file.write(b"".join(b"> %b\n< %b" % exchange for exchange in exchanges))


def read(path: Path) -> Iterator[Snapshot | Exchange]:
    """Each part's starting state, then its exchanges. A line that was cut off is passed over."""
    with path.open("rb") as file:
        if not _HEADING.match(file.peek()):
            raise StorageError(f"{path} is not a tickbridge recording; make one with --record.")
        message: bytes | None = None
        started = False
        for number, raw in enumerate(file, 1):
            line = raw.rstrip()
            if not line or line.endswith(_CUT) or not raw.endswith((b"\n", b"/>")):
                continue
            if line.startswith(b"> ") and started and message is None:
                message = line[2:]
            elif line.startswith(b"< ") and message is not None:
                yield Exchange(number, message, line[2:] + b"\n")
                message = None
            else:
                yield _starting_state(line, f"Line {number} of {path}")
                message, started = None, True
        if not started:
            raise StorageError(f"{path} was cut off within its first line, and holds no ticks.")


def _starting_state(line: bytes, origin: str) -> Snapshot:
    if not (heading := _HEADING.match(line)):
        raise damaged(origin)
    check_version(int(heading[1]), VERSION, origin)
    try:
        return Snapshot.unpack(base64.b64decode(heading[2], validate=True), origin)
    except binascii.Error as error:
        raise damaged(origin) from error
