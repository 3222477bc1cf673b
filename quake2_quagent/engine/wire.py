"""The records that Python and the shim exchange; shim/wire.h holds the same."""

import struct
from typing import NamedTuple

import numpy as np

JOIN, LEAVE, COMMAND, PLACE, MOVE, FOLLOW, PRINT, PROP, HUD = range(9)
IDLE, TRACE, LOOK, STEP, SHOW = range(9, 14)

COUNT = struct.Struct("=i")
ORDER = struct.Struct("=3i")
MOVE_ORDER = struct.Struct("=3i5fi")  # header and payload at once: this one is sent every frame
MOVE_SIZE = MOVE_ORDER.size - ORDER.size
PLACEMENT = struct.Struct("=5f")
CAMERA = struct.Struct("=if")
POINT = struct.Struct("=3f")
TRACE_SHAPE = struct.Struct("=6fi")
SEGMENT = np.dtype([("start", "f4", 3), ("end", "f4", 3), ("skip", "i4")])
HIT = np.dtype(
    [("fraction", "f4"), ("normal_z", "f4"), ("player", "i4"), ("stuck", "i4"), ("model", "i4")]
)
_PLAYER = struct.Struct("=2i8fi5?3x")
_ROCKET = struct.Struct("=2i6f")


class Player(NamedTuple):
    slot: int
    life: int
    """Changes whenever the slot's player joins or respawns."""
    x: float
    y: float
    z: float
    vx: float
    vy: float
    vz: float
    pitch: float
    """Degrees; positive looks down."""
    yaw: float
    health: int
    on_ground: bool
    crouched: bool
    dead: bool
    human: bool
    spectator: bool


class Rocket(NamedTuple):
    id: int
    """Counts up from 1 and is never reused."""
    owner: int
    """The shooter's slot."""
    x: float
    y: float
    z: float
    vx: float
    vy: float
    vz: float


class Frame(NamedTuple):
    players: dict[int, Player]
    """By slot."""
    rockets: list[Rocket]


def order(kind: int, subject: int, payload: bytes = b"") -> bytes:
    return ORDER.pack(kind, subject, len(payload)) + payload


def text(value: str) -> bytes:
    """A C string, padded so that the next order is aligned."""
    data = value.encode("ascii", errors="replace")
    return data + bytes(4 - len(data) % 4)


def frame(reply: bytes) -> Frame:
    new = tuple.__new__  # a third of the cost of a named tuple's constructor
    end = COUNT.size + COUNT.unpack_from(reply)[0] * _PLAYER.size
    players = {row[0]: new(Player, row) for row in _PLAYER.iter_unpack(reply[COUNT.size : end])}
    return new(Frame, (players, [new(Rocket, row) for row in _ROCKET.iter_unpack(reply[end:])]))
