"""The layout that brains and saved sessions share. Reading it never runs code.

A line `tickbridge KIND VERSION CRC32`, a line of JSON, then arrays in the safetensors format.
"""

import re
import struct
import zlib
from typing import TypeVar

import msgspec
import numpy as np
import safetensors.numpy

from bridge.errors import BridgeError
from bridge.storage.schema import MIGRATIONS, VERSION
from controllers.problem import State

H = TypeVar("H")

Chunks = list[bytes | memoryview]
"""The pieces of a file, in order."""

_WORTH_JOINING = 1_000_000
"""Bytes. Each chunk's checksum hands the GIL over, which on a busy loop costs more than a copy."""
_DTYPES = {np.dtype(np.bool_): "BOOL"} | {
    np.dtype(f"{kind}{size}"): f"{kind.upper()}{8 * size}"
    for kind, sizes in (("f", (2, 4, 8)), ("i", (1, 2, 4, 8)), ("u", (1, 2, 4, 8)))
    for size in sizes
}


class StorageError(BridgeError):
    """A stored file cannot be used. It has been left as it is."""


def check_version(version: int, newest: int, origin: str) -> None:
    """Refuses what a newer release has written."""
    if version > newest:
        raise StorageError(
            f"{origin} has format version {version}, and this tickbridge reads up to {newest}; "
            "upgrade tickbridge."
        )


def damaged(origin: str) -> StorageError:
    """The error for stored data that is not as it was written."""
    return StorageError(f"{origin} is damaged; restore it from a copy, or move it away.")


def pack(kind: str, header: object, arrays: State) -> Chunks:
    """The file's pieces. Those of a large one share the arrays' memory."""
    body: Chunks = [msgspec.json.encode(header) + b"\n", *_safetensors(arrays)]
    if sum(map(len, body)) < _WORTH_JOINING:
        body = [b"".join(body)]
    checksum = 0
    for chunk in body:
        checksum = zlib.crc32(chunk, checksum)
    return [b"tickbridge %b %d %08x\n" % (kind.encode(), VERSION, checksum), *body]


def unpack(kind: str, data: bytes, header: type[H], origin: str) -> tuple[H, State]:
    """The header and arrays, migrated to the present version. `origin` names the data in errors."""
    start = re.match(rb"tickbridge %b (\d{1,9}) (.*)\n" % kind.encode(), data)
    if not start:
        raise StorageError(f"{origin} is not a tickbridge {kind}; check the name.")
    version = int(start[1])
    check_version(version, VERSION, origin)
    if start[2] != b"%08x" % zlib.crc32(memoryview(data)[start.end() :]):
        raise damaged(origin)
    try:
        end = data.index(b"\n", start.end())
        fields = msgspec.json.decode(data[start.end() : end])
        arrays = safetensors.numpy.load(data[end + 1 :])
        for earlier in range(version, VERSION):
            MIGRATIONS[kind][earlier](fields, arrays)
        return msgspec.convert(fields, header), arrays
    except (ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
        raise damaged(origin) from error


def _safetensors(arrays: State) -> Chunks:
    """The library would copy every array twice, and hold up all other threads meanwhile."""
    index, offset = {}, 0
    buffers: Chunks = []
    for name, array in arrays.items():
        array = array.astype(array.dtype.newbyteorder("<"), copy=False)
        offsets = offset, (offset := offset + array.nbytes)
        index[name] = {"dtype": _DTYPES[array.dtype], "shape": array.shape, "data_offsets": offsets}
        buffers.append(array.ravel().view(np.uint8).data)
    text = msgspec.json.encode(index)
    return [struct.pack("<Q", len(text)), text, *buffers]
