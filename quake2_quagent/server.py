"""The real Quake II as a blocking Python object: bots, items, commands, traces and frames.

Orders are queued, and travel with the next `step`, `look` or `trace` in one round trip.
"""

import math
import struct
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quake2_quagent.engine import wire
from quake2_quagent.engine.launcher import EngineProcess
from quake2_quagent.errors import Quake2Error
from quake2_quagent.frame import Frame
from quake2_quagent.kinds import AMMUNITION, PLACEABLE, WEAPONS, Kind, kind_named
from quake2_quagent.level import Level, Point, arena

FRAME_SECONDS = 0.1
HUMAN_SLOTS = 4
MAX_BOTS = wire.MAX_SLOTS - HUMAN_SLOTS
MAX_PROPS = 400
MAX_LAYOUT = 600  # it shares a packet with the frame

BOT_SKIN, ATTACKER_SKIN = "male/grunt", "male/attacker"

WALLS = 0x3
BARRIERS = 0x10003
"""Walls, and the invisible ones that only players meet."""
BODIES = 0x2000000
THINGS = 0x40000000
"""Items and projectiles. A trace meets them as a line, whatever its box."""

ENDLESS = 2**30 + 2**15 - 1
"""Ammunition for decades, whose low 16 bits, which are all that the game shows, start high."""

# The shim's orders hold 4 MB.
_TRACES_AT_ONCE = 50_000
_MAX_QUEUED = 1 << 20
_NOWHERE = (0.0, 0.0, 0.0)
_MOVE = struct.Struct("=5f2i")
_PLAYER_BYTES, _THING_BYTES = wire.PLAYER.itemsize, wire.THING.itemsize


class Server:
    """A dedicated server on one level. Use it in a `with` block, from one thread at a time.

    In lockstep, frames run as fast as they are asked for and nobody can join. With `real_time`,
    `step` keeps to ten frames a second, and humans can join at UDP `port` on loopback.
    `files` are added to the data folder. A bot's frame of movement is cut into `substeps`.
    """

    def __init__(
        self,
        level: Level,
        *,
        bots: int = 2,
        real_time: bool = False,
        seed: int = 0,
        substeps: int = 4,
        files: Mapping[str, bytes] | None = None,
        folder: Path | None = None,
        timeout: float = 30,
    ) -> None:
        if not 0 < bots <= MAX_BOTS or substeps < 1 or 100 % substeps:
            raise ValueError(f"bots must be 1 to {MAX_BOTS}, and substeps must divide 100")
        humans = HUMAN_SLOTS if real_time else 0
        self.level = level
        self.real_time = real_time
        self._slots = range(1, humans + bots + 1)
        self._bot_slots = self._slots[humans:]
        self._free_slots = set(self._bot_slots)
        self._orders = bytearray()
        self._frame_order = wire.order(wire.SHOW if real_time else wire.STEP, 0)
        self._due = 0.0
        self.engine = EngineProcess(
            level,
            folder=folder,
            bots=bots,
            humans=humans,
            substeps=substeps,
            files=files or {},
            timeout=timeout,
        )
        self.port = self.engine.port
        self.tables = tables = self.engine.tables
        """Moves and frames as whole arrays, for use round `begin_step` and `end_step`."""
        self._moves, self._players, self._things = (
            table.view(np.uint8).data for table in (tables.moves, tables.players, tables.things)
        )
        try:
            self._stir(seed)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the engine and removes its files."""
        self.engine.close()

    def join(self, name: str, at: Point, yaw: float = 0, *, skin: str = BOT_SKIN) -> int:
        """Adds a bot whose muzzle is centred, and gives its slot."""
        if not self._free_slots:
            raise Quake2Error("Quake II has no slot left for another bot.")
        _check_finite(*at, yaw)
        self._free_slots.remove(slot := min(self._free_slots))
        name = name.replace("\\", "/")[:15]
        self._queue(wire.JOIN, slot, wire.text(f"\\name\\{name}\\skin\\{skin}\\hand\\2"))
        self.place(slot, at, yaw)
        return slot

    def leave(self, bot: int) -> None:
        """Removes a bot, and frees its slot."""
        if bot not in self._bot_slots or bot in self._free_slots:
            raise ValueError(f"{bot!r} is not the slot of a bot that has joined")
        self._queue(wire.LEAVE, bot)
        self._free_slots.add(bot)
        self.seat(bot, wire.NO_ROOM)

    def revive(self, player: int, at: Point, yaw: float = 0) -> None:
        """Starts a player afresh, dead or not, with 100 health and a blaster. Frags are kept."""
        _check_finite(*at, yaw)
        self._queue(wire.REVIVE, self._checked(player))
        self.place(player, at, yaw)

    def command(self, player: int, line: str) -> None:
        """Runs a client command as a bot or a human. Cheats are open for this command alone."""
        self._queue(wire.COMMAND, self._checked(player), wire.text(line))

    def arm(
        self, player: int, weapon: Kind | str = Kind.ROCKET_LAUNCHER, ammunition: int = ENDLESS
    ) -> None:
        """Gives a weapon with that much ammunition, and draws it, which takes over a second."""
        weapon = kind_named(weapon, WEAPONS, "weapon")
        if weapon in AMMUNITION:
            self.command(player, f"give {weapon.title}")
            self.command(player, f"give {AMMUNITION[weapon].title} {ammunition:d}")
        self.command(player, f"use {weapon.title}")

    def place(self, player: int, at: Point, yaw: float = 0, pitch: float = 0) -> None:
        """Puts a player down at rest, keys released. Bodies that overlap are stuck, not killed."""
        _check_finite(*at, pitch, yaw)
        self._queue(wire.PLACE, self._checked(player), wire.PLACEMENT.pack(*at, pitch, yaw))
        self.move(player, pitch, yaw)

    def move(
        self,
        bot: int,
        pitch: float,
        yaw: float,
        forward: float = 0,
        right: float = 0,
        up: float = 0,
        attack: bool = False,
    ) -> None:
        """Sets a bot's view in degrees and its keys in units a second, until they are set again."""
        offset = self._checked(bot) * _MOVE.size
        _MOVE.pack_into(self._moves, offset, pitch, yaw, forward, right, up, attack, 0)

    def add_item(self, kind: Kind | str, at: Point) -> None:
        """Lays down an item, 30 units high, that can be picked up from the next frame but one.

        It falls to the floor, and the game removes one that starts in a wall.
        """
        kind = kind_named(kind, PLACEABLE, "item")
        _check_finite(*at)
        self._queue(wire.SPAWN, kind, wire.POINT.pack(*at) + wire.text(kind.classname))

    def remove(self, thing: int) -> None:
        """Removes the item or projectile with that `id`. `restore` brings back the level's own."""
        if thing < 1:
            raise ValueError(f"{thing!r} is not the id of an item or a projectile")
        self._queue(wire.REMOVE, thing)

    def restore(self, low: Point, high: Point) -> None:
        """Leaves a box as the level began, doors and lifts too: no added item, no projectile."""
        self._queue(wire.RESTORE, 0, wire.BOX.pack(*low, *high))

    def watch(
        self, rooms: int, seats: int, rays: NDArray[np.void], sighted: Iterable[Kind]
    ) -> None:
        """Makes each frame bring rays and lines of sight, as `wire.Tables` describes."""
        if not (0 < rooms <= wire.MAX_ROOMS and 0 < seats <= wire.MAX_SEATS):
            raise ValueError(f"there are at most {wire.MAX_ROOMS} rooms of {wire.MAX_SEATS} seats")
        if len(rays) > wire.MAX_RAYS or rooms * seats * len(rays) > wire.MAX_HITS:
            raise ValueError(f"at most {wire.MAX_RAYS} rays a seat, and {wire.MAX_HITS} in all")
        tables = self.tables
        tables.seats[:] = wire.NO_ROOM, 0, False
        tables.counts[[wire.ROOM_COUNT, wire.SEAT_COUNT, wire.RAY_COUNT]] = rooms, seats, len(rays)
        tables.rays[: len(rays)] = rays
        tables.sighted[:] = np.isin(np.arange(len(tables.sighted)), list(sighted))

    def seat(self, player: int, room: int, index: int = 0, *, watching: bool = False) -> None:
        """Counts a player as one of a room's, or with `wire.NO_ROOM` as none's."""
        rooms, seats = self.tables.counts[[wire.ROOM_COUNT, wire.SEAT_COUNT]]
        if (room != wire.NO_ROOM or watching) and not (0 <= room < rooms and 0 <= index < seats):
            raise ValueError(f"there is no seat {index} in room {room}")
        self.tables.seats[self._checked(player)] = room, index, watching

    def follow(self, human: int, target: int | None, distance: float = 96) -> None:
        """Shows a human the target from behind, or with None gives him back his own view."""
        target = 0 if target is None else self._checked(target)
        self._queue(wire.FOLLOW, self._checked(human), wire.CAMERA.pack(target, distance))

    def tell(self, human: int, text: str) -> None:
        """Prints in the middle of a human's screen."""
        self._queue(wire.PRINT, self._checked(human), wire.text(text))

    def show_hud(self, layout: str) -> None:
        """Replaces every human's status bar with a program in the game's layout language."""
        if len(layout) > MAX_LAYOUT:
            raise ValueError(f"a layout has at most {MAX_LAYOUT} characters")
        self._queue(wire.HUD, 0, wire.text(layout))

    def show_prop(self, number: int, model: str | None, at: Point = _NOWHERE) -> None:
        """Shows a model that nothing collides with, or with None hides that prop."""
        if not 0 <= number < MAX_PROPS:
            raise ValueError(f"props are numbered below {MAX_PROPS}")
        self._queue(wire.PROP, number, wire.POINT.pack(*at) + wire.text(model or ""))

    def step(self, *, wait: bool = True) -> Frame:
        """Runs one frame; in real time, once it is due, unless the caller keeps the clock."""
        if self.real_time and wait:
            now = time.monotonic()
            self._due = max(self._due + FRAME_SECONDS, now)
            time.sleep(self._due - now)
        self._send(self._frame_order)
        self.engine.wait()
        return self.frame()

    def begin_step(self) -> None:
        """Starts a frame and returns at once, so that several servers can work side by side."""
        self._send(self._frame_order)

    def end_step(self) -> None:
        """Waits for that frame, which is then in `tables`."""
        self.engine.wait()

    def idle(self, frames: int) -> None:
        """Lets time pass for all but the players' movement."""
        self._queue(wire.IDLE, frames)

    def look(self) -> Frame:
        """Carries out the queued orders without letting time pass. Health lags until a `step`."""
        self._call(wire.order(wire.LOOK, 0))
        return self.frame()

    def frame(self) -> Frame:
        """The latest frame, without asking the engine."""
        header = self.tables.header
        return Frame(
            self._players[: header[wire.PLAYER_COUNT] * _PLAYER_BYTES],
            self._things[: header[wire.THING_COUNT] * _THING_BYTES],
        )

    def trace(
        self,
        starts: ArrayLike,
        ends: ArrayLike,
        *,
        skip: ArrayLike = 0,
        mask: int = WALLS | BODIES,
        box: tuple[Point, Point] = (_NOWHERE, _NOWHERE),
    ) -> NDArray[np.void]:
        """Sweeps a point or a box along rows of (x, y, z), each ignoring the slot in `skip`.

        Gives records of `fraction` (1 for a miss), `kind` (the `Kind` that was hit), `player`
        (his slot, or 0 for anything else), `stuck` (it started inside something), `normal_z` (1 for
        a level floor, 0 for a wall) and `model` (1 for the world, and n + 1 for the map's model *n,
        such as a door).
        """
        skip = np.asarray(skip)
        if skip.size and not 0 <= skip.min() <= skip.max() <= len(self._slots):
            raise ValueError(f"skip takes slots from 1 to {len(self._slots)}, or 0 for nobody")
        segments = np.empty(np.shape(ends)[0], wire.SEGMENT)
        segments["start"], segments["end"], segments["skip"] = starts, ends, skip
        shape = wire.TRACE_SHAPE.pack(*box[0], *box[1], mask)
        hits = np.empty(len(segments), wire.HIT)
        for first in range(0, len(segments), _TRACES_AT_ONCE):
            some = segments[first : first + _TRACES_AT_ONCE]
            self._call(wire.order(wire.TRACE, len(some), shape + some.tobytes()))
            hits[first : first + len(some)] = self.tables.hits[: len(some)]
        return hits

    def _checked(self, slot: int) -> int:
        if not 0 < slot < self._slots.stop:
            raise ValueError(f"{slot!r} is no player's slot; they go from 1 to {len(self._slots)}")
        return slot

    def _queue(self, kind: int, subject: int, payload: bytes = b"") -> None:
        self._orders += wire.order(kind, subject, payload)
        if len(self._orders) > _MAX_QUEUED:
            self._call(b"")

    def _send(self, last_order: bytes) -> None:
        orders, self._orders = self._orders + last_order, bytearray()
        self.engine.send(orders)

    def _call(self, last_order: bytes) -> None:
        self._send(last_order)
        self.engine.wait()

    def _stir(self, seed: int) -> None:
        """The game's random numbers take no seed, but an idle weapon's animation draws them."""
        bot = self.join("seed", self.level.starts[0][0])
        self.idle(seed * 61 % 4093)  # 61 frames hold at least one draw
        self.leave(bot)
        self.look()


def _check_finite(*numbers: float) -> None:
    if not math.isfinite(sum(numbers)):
        raise ValueError(f"places and angles must be finite, not {numbers}")


def diagnose(folder: Path | None = None) -> tuple[bool, str]:
    """Starts the engine to see whether it works here. Gives its place, or the cause and cure."""
    try:
        with Server(arena(), folder=folder) as server:
            server.step()
    except (Quake2Error, OSError) as error:
        return False, str(error)
    return True, f"Yamagi Quake II in {server.engine.installation.folder}"
