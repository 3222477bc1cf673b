"""The memory that Python shares with the shim, and its orders; shim/wire.h describes the same."""

import mmap
import struct
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

JOIN, LEAVE, REVIVE, COMMAND, PLACE, FOLLOW, PRINT = range(7)
PROP, HUD, SPAWN, REMOVE, RESTORE, IDLE, TRACE, LOOK, STEP, SHOW = range(7, 17)

MAX_SLOTS = 256
MAX_ENTITIES = 4096
MAX_EXPLOSIONS = 256
MAX_ROOMS = 256
MAX_SEATS = 32
"""The players of one room, each of whom has a bit of `seen_by`."""
MAX_RAYS = 1 << 14
MAX_HITS = 1 << 20
INVENTORY = 28
NO_ROOM = -1

ASKED, ANSWERED, ORDER_BYTES, PLAYER_COUNT, THING_COUNT = range(5)
ROOM_COUNT, SEAT_COUNT, RAY_COUNT = range(5, 8)
"""Places in the header."""

ORDER = struct.Struct("=3i")
PLACEMENT = struct.Struct("=5f")
CAMERA = struct.Struct("=if")
POINT = struct.Struct("=3f")
BOX = struct.Struct("=6f")
TRACE_SHAPE = struct.Struct("=6fi")


def record(*groups: tuple[str, DTypeLike]) -> np.dtype[np.void]:
    """A record laid out as C would. Each group is some fields' names and the type they share."""
    return np.dtype([(name, kind) for names, kind in groups for name in names.split()], align=True)


SEGMENT = record(("start end", "3f4"), ("skip", "i4"))
MOVE = record(("pitch yaw forward right up", "f4"), ("attack weapon", "i4"))
SEAT = record(("room index watching", "i4"))
RAY = record(("forward right up", "f4"), ("mask tilts", "i4"))
HIT = record(("fraction normal_z", "f4"), ("player model", "i2"), ("kind stuck", "u1"))
PLAYER = record(
    ("slot life", "i4"),
    ("x y z vx vy vz pitch yaw", "f4"),
    ("health", "i4"),
    ("on_ground crouched dead human spectator", "?"),
    ("frags armour weapon ammunition gun_frame attacker pickups", "i4"),
    ("seen_by", "u4"),
    ("inventory", ("i2", INVENTORY)),
)
THING = record(
    ("id owner", "i4"), ("x y z vx vy vz", "f4"), ("kind present room", "i4"), ("seen_by", "u4")
)
SHARED = record(
    ("header", "8i4"),
    ("moves", (MOVE, MAX_SLOTS + 1)),
    ("seats", (SEAT, MAX_SLOTS + 1)),
    ("rooms", ("f4", (MAX_ROOMS, 2, 3))),
    ("sighted", "64?"),
    ("rays", (RAY, MAX_RAYS)),
    ("orders", ("u1", 1 << 22)),
    ("players", (PLAYER, MAX_SLOTS)),
    ("things", (THING, MAX_ENTITIES + MAX_EXPLOSIONS)),
    ("hits", (HIT, MAX_HITS)),
)


class Tables:
    """The shared memory as arrays: the way to steer and read hundreds of players at once.

    A room is a box, and a seat puts a slot's player in one. After each frame a player who is
    `watching` casts the `rays`, and sets his bit of `seen_by` in whatever of his room is in his
    line of sight, if its kind is `sighted`.
    """

    def __init__(self, memory: mmap.mmap) -> None:
        shared: NDArray[Any] = np.frombuffer(memory, SHARED).reshape(())
        self.counts: NDArray[np.int32] = shared["header"]
        self.header = self.counts.data
        """The same as `counts`, and quicker to use outside a kernel."""
        self.moves: NDArray[Any] = shared["moves"]
        """Each slot's view and keys, held until they are written again."""
        self.seats: NDArray[Any] = shared["seats"]
        self.rooms: NDArray[np.float32] = shared["rooms"]
        self.sighted: NDArray[np.bool_] = shared["sighted"]
        self.rays: NDArray[Any] = shared["rays"]
        """Each ray's end, relative to the player."""
        self.orders = shared["orders"].data
        self.players: NDArray[Any] = shared["players"]
        self.things: NDArray[Any] = shared["things"]
        """Items, projectiles and explosions."""
        self.hits: NDArray[Any] = shared["hits"]
        """A trace's results or, after a frame, those of the rays by room, seat and ray."""
        self.seats["room"] = NO_ROOM


def order(kind: int, subject: int, payload: bytes = b"") -> bytes:
    """An order with its header."""
    return ORDER.pack(kind, subject, len(payload)) + payload


def text(value: str) -> bytes:
    """A C string, padded so that the next order is aligned."""
    data = value.encode("ascii", errors="replace")
    return data + bytes(4 - len(data) % 4)
