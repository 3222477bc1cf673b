"""The layout that brains and saved sessions share. Reading it never runs code.

A line `tickbridge KIND VERSION CRC32`, a line of JSON, then arrays in the safetensors format.
"""

import re
import zlib
from typing import TypeVar

import msgspec
import safetensors.numpy

from bridge.errors import BridgeError
from controllers.problem import State

VERSION = 1

H = TypeVar("H")


class StorageError(BridgeError):
    """A stored file cannot be used. It has been left as it is."""


def check_version(version: int, newest: int, origin: str) -> None:
    if version > newest:
        raise StorageError(
            f"{origin} has format version {version}, and this tickbridge reads up to {newest}; "
            "upgrade tickbridge."
        )


def damaged(origin: str) -> StorageError:
    return StorageError(f"{origin} is damaged; restore it from a copy, or move it away.")


def pack(kind: str, header: object, arrays: State) -> bytes:
    body = msgspec.json.encode(header) + b"\n" + safetensors.numpy.save(arrays)
    return b"tickbridge %b %d %08x\n%b" % (kind.encode(), VERSION, zlib.crc32(body), body)


def unpack(kind: str, data: bytes, header: type[H], origin: str) -> tuple[H, State]:
    """`origin` names the data in errors."""
    start = re.match(rb"tickbridge %b (\d{1,9}) (.*)\n" % kind.encode(), data)
    if not start:
        raise StorageError(f"{origin} is not a tickbridge {kind}; check the name.")
    check_version(int(start[1]), VERSION, origin)
    body = data[start.end() :]
    if start[2] != b"%08x" % zlib.crc32(body) or int(start[1]) < 1:
        raise damaged(origin)
    line, _, arrays = body.partition(b"\n")
    try:
        return msgspec.json.decode(line, type=header), safetensors.numpy.load(arrays)
    except (ValueError, KeyError, safetensors.SafetensorError) as error:
        raise damaged(origin) from error
