"""One game and its players, as a task's methods see them."""

import math
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias, cast

import numpy as np

from bridge.tasks.errors import TaskError
from bridge.tasks.games import KEYS, NOBODY, PLAYER, RELEASED, Games
from bridge.tasks.rooms import HALF_WIDTH, Room
from quake2_quagent.frame import Thing
from quake2_quagent.kinds import ITEMS, KINDS, PLACEABLE, Category, Kind, kind_named
from quake2_quagent.level import ITEM_HEIGHT, REST_HEIGHT, Point
from quake2_quagent.plan import CELL, Plan
from quake2_quagent.server import FRAME_SECONDS, Server

MAX_ADDED_ITEMS = 64
MAX_HEALTH = 32_767
SAFE_DISTANCE = 300
"""A player spawns at least this far from all others, if he can."""

PointLike: TypeAlias = "Sequence[float] | Avatar | Thing"
"""(x, y), (x, y, z), or the place of a player or an item."""

# Its fields are read several times as fast as a numpy record's.
_RECORD = np.ctypeslib.as_ctypes_type(cast(Any, PLAYER))
_GIVEN = tuple(kind for kind in Kind if kind.title)


def _point(given: PointLike) -> Point:
    """Where the waist of a player who stood there would be."""
    if isinstance(given, Avatar):
        return given.position
    if isinstance(given, Thing):
        return given.x, given.y, given.z - ITEM_HEIGHT + REST_HEIGHT
    if len(given) not in (2, 3):
        raise TaskError(f"A point is (x, y), (x, y, z), a player or an item, not {given!r:.40}.")
    return given[0], given[1], given[2] if len(given) == 3 else REST_HEIGHT


def _field(name: str, meaning: str) -> Any:
    def refuse(*_: object) -> None:
        raise AttributeError(f"a player's {name} cannot be set; use place, set_health, arm or give")

    return property(operator.attrgetter(f"_record.{name}"), refuse, doc=meaning)


class Avatar:
    """A player of one game. His fields show the latest frame, and change through his methods."""

    x: float = _field("x", "East, in units; a floor plan's cell has 64.")
    y: float = _field("y", "North.")
    z: float = _field("z", "The height of his waist, which is 24 above the floor.")
    vx: float = _field("vx", "Velocity, in units a second.")
    vy: float = _field("vy", "Velocity, in units a second.")
    vz: float = _field("vz", "Velocity, in units a second.")
    yaw: float = _field("yaw", "Where he faces, in degrees anticlockwise from east.")
    pitch: float = _field("pitch", "In degrees; positive looks down.")
    on_ground: bool = _field("on_ground", "Whether he stands on something.")
    crouched: bool = _field("crouched", "Whether he crouches.")
    health: int = _field("health", "100 at the start, and 0 when dead.")
    armour: int = _field("armour", "0 at the start.")
    weapon: int = _field("weapon", "The `Kind` in his hands.")
    ammunition: int = _field("ammunition", "What is left for that weapon.")
    reload: float = _field("reload", "The seconds until it can fire.")
    dead: bool = _field("dead", "Whether he is dead.")
    frags: int = _field("frags", "His kills less his suicides, in this episode.")
    deaths: int = _field("deaths", "In this episode, suicides too.")
    scored: int = _field("scored", "The change in `frags` in the latest frame.")
    died: bool = _field("died", "Whether he died in the latest frame.")
    damage_taken: int = _field("damage_taken", "Health and armour lost in the latest frame.")
    damage_dealt: int = _field("damage_dealt", "The `damage_taken` of others whom he hit last.")
    attacker: int = _field("attacker", "The `index` of whoever hit him in that frame, or -1.")
    pickups: int = _field("pickups", "How many items he took in the latest frame.")
    slot: int = _field("slot", "His number on `game.server`.")

    def __init__(self, game: "Game", games: Games, index: int) -> None:
        self.index = index
        """His place in `game.players`."""
        self._game = game
        self._record = _RECORD.from_buffer(games.players[game.number, index : index + 1])
        self._keys = games.key_values[game.number, index]

    @property
    def position(self) -> Point:
        """(x, y, z)."""
        return self._record.x, self._record.y, self._record.z

    def distance_to(self, point: PointLike) -> float:
        """How far a point, a player or a thing is, as seen from above."""
        x, y, _ = _point(point)
        return math.hypot(x - self.x, y - self.y)

    def place(self, at: PointLike, yaw: float | None = None) -> None:
        """Puts him at rest at a point, with a level view."""
        room, record = self._game.room, self._record
        point, yaw = room.standing_point(_point(at)), record.yaw if yaw is None else yaw
        self._game.server.place(record.slot, room.in_engine(point), yaw)
        self._note_placement(point, yaw)

    def respawn(self) -> None:
        """Starts him afresh on a spawn point, dead or not. This alone does not call `spawn`."""
        game, record = self._game, self._record
        point, yaw = game.free_spawn_point(self), game.rng.uniform(0, 360)
        game.server.revive(record.slot, game.room.in_engine(point), yaw)
        self._note_placement(point, yaw)
        record.health, record.armour, record.dead = 100, 0, False
        record.weapon, record.ammunition, record.crouched = Kind.BLASTER, 0, False

    def arm(self, weapon: Kind | str, ammunition: int = 50) -> None:
        """Gives him a weapon, such as "railgun", and draws it, which takes over a second."""
        self._game.server.arm(self.slot, weapon, min(operator.index(ammunition), MAX_HEALTH))

    def give(self, item: Kind | str) -> None:
        """Acts as if he had picked up a weapon, ammunition, armour or a power-up."""
        self.command(f"give {kind_named(item, _GIVEN, 'item to give').title}")

    def set_health(self, health: float) -> None:
        """Sets a living player's health, which may exceed 100. At 0 or less he dies, a suicide."""
        if not self._record.dead:
            self._record.health = health = max(0, min(round(health), MAX_HEALTH))
            self.command(f"give health {health}" if health else "kill")

    def press(self, **keys: float) -> None:
        """Sets keys by the names in `Games.keys`. Where nobody controls him, they stay so."""
        for key, value in keys.items():
            if key not in KEYS:
                raise TaskError(f"There is no key {key!r}; use {', '.join(KEYS)}.")
            self._keys[KEYS.index(key)] = value

    def command(self, line: str) -> None:
        """Runs one of the game's client commands as him, cheats included."""
        self._game.server.command(self._record.slot, line)

    def _note_placement(self, point: Point, yaw: float) -> None:
        record = self._record
        record.x, record.y, record.z, record.yaw, record.pitch = *point, yaw, 0
        record.vx = record.vy = record.vz = 0
        self._keys[:] = RELEASED


class Game:
    """One copy of a task's world. Its coordinates are those of its floor plan, or of its .bsp."""

    room: Room

    def __init__(self, games: Games, number: int, server: Server, seed: int) -> None:
        self.number = number
        self.server = server
        """The engine, which may hold other games too and has coordinates of its own."""
        self.rng = np.random.default_rng(seed)
        """The source of all chance, if episodes are to repeat."""
        self.frames = 0
        """How many have run since the episode's first observation."""
        self.players = [Avatar(self, games, index) for index in range(games.players.shape[1])]
        self.player = self.players[0]
        """The first player, who is a learner."""
        self._games = games
        self._added = 0

    @property
    def time(self) -> float:
        """The seconds since the episode began."""
        return round(self.frames * FRAME_SECONDS, 1)

    @property
    def plan(self) -> Plan | None:
        """This episode's floor plan; None in a .bsp."""
        return self.room.level if isinstance(self.room.level, Plan) else None

    @property
    def spawn_points(self) -> tuple[Point, ...]:
        """Where players may start."""
        return self.room.spawn_points

    @property
    def goal(self) -> Point | None:
        """A point of the task's choice, which `senses.Goal` senses and pictures show."""
        x, y, z = self._games.goals[self.number].tolist()
        return None if math.isnan(x) else (x, y, z)

    @goal.setter
    def goal(self, point: "PointLike | None") -> None:
        self._games.goals[self.number] = math.nan if point is None else _point(point)

    @property
    def items(self) -> list[Thing]:
        """All that could be picked up in the latest frame, and what was taken and will return."""
        if self._games.things["kind"][self.number, 0]:
            return self._things(ITEMS)
        # The episode has had no frame yet, so the engine must be asked.
        ((x0, y0, _), (x1, y1, _)), (east, north) = self.room.box, self.room.offset
        return [
            item._replace(x=item.x - east, y=item.y - north, owner=NOBODY)
            for item in self.server.look().items
            if x0 <= item.x <= x1 and y0 <= item.y <= y1
        ]

    @property
    def projectiles(self) -> list[Thing]:
        """All that flies. The `owner` is the shooter's place in `players`."""
        return self._things([Category.PROJECTILE])

    @property
    def explosions(self) -> list[Thing]:
        """What burst in the latest frame."""
        return self._things([Category.EXPLOSION])

    def random_point(self) -> Point:
        """Somewhere to stand: anywhere on a floor plan's floor, or a spawn point of a .bsp."""
        cell, across, up = self.rng.random(3).tolist()
        if not (floor := self.room.floor):
            return self.spawn_points[int(cell * len(self.spawn_points))]
        (x, y), leeway = floor[int(cell * len(floor))], CELL - 2 * HALF_WIDTH - 1
        return x + (across - 0.5) * leeway, y + (up - 0.5) * leeway, REST_HEIGHT

    def free_spawn_point(self, player: Avatar) -> Point:
        """A random one at a safe distance from the other living players, or else the farthest."""
        others = [other.position for other in self.players if not (other.dead or other is player)]
        points = self.spawn_points
        gaps = [min([SAFE_DISTANCE, *(math.dist(at, o) for o in others)]) for at in points]
        widest = max(gaps)
        best = [at for at, gap in zip(points, gaps, strict=True) if gap == widest]
        return best[int(self.rng.random() * len(best))]

    def add_item(self, item: Kind | str, at: PointLike) -> None:
        """Lays down an item, such as "large_health", where a player could stand.

        Once taken, it returns by the game's own clock: health and weapons after 30 seconds.
        """
        kind, (x, y, z) = kind_named(item, PLACEABLE, "item"), self.room.standing_point(_point(at))
        if self._added == MAX_ADDED_ITEMS:
            raise TaskError(f"A game holds at most {MAX_ADDED_ITEMS} added items; remove some.")
        self._added += 1
        self.server.add_item(kind, self.room.in_engine((x, y, z - REST_HEIGHT + ITEM_HEIGHT)))

    def remove(self, thing: Thing) -> None:
        """Takes an item or a projectile out of this episode."""
        self._added = max(0, self._added - (thing.kind.category in ITEMS))
        self.server.remove(thing.id)

    def begin(self, room: Room) -> None:
        """Clears all away for a new episode in that room. The environment calls this."""
        self.room, self.frames, self.goal, self._added = room, 0, None, 0
        self._games.offsets[self.number] = room.offset
        self._games.things[self.number].view(np.uint8).fill(0)
        self.server.restore(*room.box)
        for player in self.players:
            record = player._record
            record.dead, record.died, record.attacker = True, False, NOBODY
            record.frags = record.deaths = record.scored = record.pickups = 0
            record.damage_dealt = record.damage_taken = 0
        for player in self.players:
            player.respawn()

    def _things(self, categories: Sequence[Category]) -> list[Thing]:
        rows = self._games.things[self.number]
        return [
            Thing(id, owner, x, y, z, vx, vy, vz, KINDS[kind], present)
            for x, y, z, vx, vy, vz, _, id, kind, category, owner, _, present in rows[
                : rows["kind"].argmin()
            ].tolist()
            if category in categories
        ]
