"""What the engine shows after a frame: players, projectiles, items and explosions."""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from quake2_quagent.engine import wire
from quake2_quagent.kinds import ITEMS, KINDS, Category, Kind


class Player(NamedTuple):
    """A bot or a human."""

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
    frags: int
    """Kills less suicides, since he joined."""
    armour: int
    weapon: int
    """The `Kind` in his hands."""
    ammunition: int
    """What is left for that weapon."""


class Rocket(NamedTuple):
    """A rocket in flight."""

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


class Thing(NamedTuple):
    """A projectile, an item or an explosion. It starts with the fields of a `Rocket`."""

    id: int
    owner: int
    x: float
    y: float
    z: float
    vx: float
    vy: float
    vz: float
    kind: Kind
    present: bool
    """False for an item that has been taken and has not yet returned."""


class Frame:
    """The whole game at one moment. It unpacks into `players, rockets`."""

    __slots__ = "_things", "players", "rockets"

    def __init__(self, players: memoryview, things: memoryview) -> None:
        new = tuple.__new__  # a third of the cost of a named tuple's constructor
        self.players = {row[0]: new(Player, row) for row in _PLAYER.iter_unpack(players)}
        """By slot."""
        self._things = rows = [*_THING.iter_unpack(things)] if things else []
        self.rockets = [new(Rocket, row[:8]) for row in rows if row[8] == _ROCKET] if rows else []

    def __iter__(self) -> Iterator[Any]:
        return iter((self.players, self.rockets))

    @property
    def projectiles(self) -> list[Thing]:
        """Everything that flies: rockets, blaster bolts, grenades and the BFG's ball."""
        return self._select(Category.PROJECTILE)

    @property
    def items(self) -> list[Thing]:
        """Everything to pick up, whether it is there at the moment or not."""
        return self._select(*ITEMS)

    @property
    def explosions(self) -> list[Thing]:
        """What burst in this frame."""
        return self._select(Category.EXPLOSION)

    def _select(self, *categories: Category) -> list[Thing]:
        things = (Thing._make((*row[:8], KINDS[row[8]], bool(row[9]))) for row in self._things)
        return [thing for thing in things if thing.kind.category in categories]


_ROCKET = Kind.ROCKET.value
_PLAYER = struct.Struct(f"=2i8fi5?3x4i{16 + 2 * wire.INVENTORY}x")
_THING = struct.Struct("=2i6f2i8x")
