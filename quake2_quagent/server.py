"""The real Quake II as a blocking Python object: bots, commands, traces and frames.

Orders are queued, and travel with the next `step`, `look` or `trace` in one round trip.
"""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quake2_quagent.engine import wire
from quake2_quagent.engine.launcher import Engine
from quake2_quagent.engine.wire import Frame
from quake2_quagent.errors import Quake2Error
from quake2_quagent.level import Level, Point, arena

FRAME_SECONDS = 0.1
HUMAN_SLOTS = 4
MAX_BOTS = 256 - HUMAN_SLOTS
MAX_PROPS = 400
MAX_LAYOUT = 600  # it shares a packet with the frame

BOT_SKIN, ATTACKER_SKIN = "male/grunt", "male/attacker"

WALLS = 0x3
BARRIERS = 0x10003
"""Walls, and the invisible ones that only players meet."""
BODIES = 0x2000000

# The shim's buffers hold 4 MB.
_TRACES_AT_ONCE = 50_000
_MAX_QUEUED = 1 << 20
_NOWHERE = (0.0, 0.0, 0.0)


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
        self._free_slots = set(range(humans + 1, humans + bots + 1))
        self._orders = bytearray()
        self._frame_order = wire.order(wire.SHOW if real_time else wire.STEP, 0)
        self._due = 0.0
        self.engine = Engine(
            level,
            folder=folder,
            bots=bots,
            humans=humans,
            substeps=substeps,
            files=files or {},
            timeout=timeout,
        )
        self.port = self.engine.port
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
        self.engine.close()

    def join(self, name: str, at: Point, yaw: float = 0, *, skin: str = BOT_SKIN) -> int:
        """Adds a bot whose muzzle is centred, and gives its slot."""
        if not self._free_slots:
            raise Quake2Error("Quake II has no slot left for another bot.")
        self._free_slots.remove(slot := min(self._free_slots))
        name = name.replace("\\", "/")[:15]
        self._queue(wire.JOIN, slot, wire.text(f"\\name\\{name}\\skin\\{skin}\\hand\\2"))
        self.place(slot, at, yaw)
        return slot

    def leave(self, bot: int) -> None:
        self._queue(wire.LEAVE, bot)
        self._free_slots.add(bot)

    def command(self, player: int, line: str) -> None:
        """Runs a client command as a bot or a human. Cheats are open for this command alone."""
        self._queue(wire.COMMAND, player, wire.text(line))

    def arm(self, player: int) -> None:
        """Gives a rocket launcher that never runs out. It can fire ten frames later."""
        for line in "give Rocket Launcher", "give rockets 50", "use Rocket Launcher":
            self.command(player, line)

    def place(self, player: int, at: Point, yaw: float = 0, pitch: float = 0) -> None:
        """Puts a player down at rest, keys released. Bodies that overlap are stuck, not killed."""
        self._queue(wire.PLACE, player, wire.PLACEMENT.pack(*at, pitch, yaw))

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
        self._orders += wire.MOVE_ORDER.pack(
            wire.MOVE, bot, wire.MOVE_SIZE, pitch, yaw, forward, right, up, attack
        )

    def follow(self, human: int, target: int | None, distance: float = 96) -> None:
        """Shows a human the target from behind, or with None gives him back his own view."""
        self._queue(wire.FOLLOW, human, wire.CAMERA.pack(target or 0, distance))

    def tell(self, human: int, text: str) -> None:
        """Prints in the middle of a human's screen."""
        self._queue(wire.PRINT, human, wire.text(text))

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
        return wire.frame(self._call(self._frame_order))

    def look(self) -> Frame:
        """Carries out the queued orders without letting time pass. Health lags until a `step`."""
        return wire.frame(self._call(wire.order(wire.LOOK, 0)))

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

        Gives records of `fraction` (1 for a miss), `player` (his slot, or 0 for anything else),
        `stuck` (it started inside something), `normal_z` (1 for a level floor, 0 for a wall) and
        `model` (1 for the world, and n + 1 for the map's model *n, such as a door).
        """
        segments = np.empty(np.shape(ends)[0], wire.SEGMENT)
        segments["start"], segments["end"], segments["skip"] = starts, ends, skip
        shape, hits = wire.TRACE_SHAPE.pack(*box[0], *box[1], mask), b""
        for first in range(0, len(segments), _TRACES_AT_ONCE):
            some = segments[first : first + _TRACES_AT_ONCE]
            hits += self._call(wire.order(wire.TRACE, len(some), shape + some.tobytes()))
        return np.frombuffer(hits, wire.HIT)

    def _queue(self, kind: int, subject: int, payload: bytes = b"") -> None:
        self._orders += wire.order(kind, subject, payload)
        if len(self._orders) > _MAX_QUEUED:
            self._call(b"")

    def _call(self, last_order: bytes) -> bytes:
        orders, self._orders = self._orders + last_order, bytearray()
        return self.engine.call(orders)

    def _stir(self, seed: int) -> None:
        """The game's random numbers take no seed, but an idle weapon's animation draws them."""
        bot = self.join("seed", self.level.starts[0][0])
        self._queue(wire.IDLE, seed * 61 % 4093)  # 61 frames hold at least one draw
        self.leave(bot)
        self.look()


def diagnose(folder: Path | None = None) -> tuple[bool, str]:
    """Starts the engine to see whether it works here. Gives its place, or the cause and cure."""
    try:
        with Server(arena(), folder=folder) as server:
            server.step()
    except (Quake2Error, OSError) as error:
        return False, str(error)
    return True, f"Yamagi Quake II in {server.engine.installation.folder}"
