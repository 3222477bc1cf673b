"""Steers a bot from a thread other than the event loop's, by blocking calls."""

import asyncio
import math
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from enum import Enum, auto
from typing import Any, TypeVar

from bridge.errors import BridgeError
from bridge.quagent.chart import MOVES, Point
from bridge.quagent.client import Quagent, QuagentError
from quake2_quagent.protocol import ITEMS, MOVERS, WORLD, Sighting

T = TypeVar("T")

SIGHT = 200
_CLOSE_ENOUGH = 3
_TOUCHING = 20  # half a body's width, and a little
_CLEARANCE = 21
_CORRECTIONS = 3
_WAITS_FOR_BODY = 10
_WAIT_SECONDS = 0.2
_LEAST_TELEPORT = 48  # between where a walk should have ended and where it did


class Teleported(BridgeError):
    """A walk has ended somewhere else than along its line."""


class Crossing(Enum):
    """How a move from one state to the next came out."""

    MADE = auto()
    BLOCKED = auto()
    CLIFF = auto()
    """The bot was stopped with nothing in front of it."""
    TELEPORTED = auto()


class Pilot:
    """Every walk is aimed from where the host says that the bot is, so errors never add up."""

    def __init__(self) -> None:
        self.path: list[Point] = []
        """Where each walk has ended."""
        self.height = 0.0
        """The bot's z, where the last walk ended."""
        self._yaw = 0.0
        self._touching: dict[int, str] = {}
        """What stopped the last walk, by side: 1 is left, 0 straight ahead and -1 right."""
        self._attached: tuple[Quagent, asyncio.AbstractEventLoop] | None = None
        self._pending: Future[Any] = Future()
        self._released = False

    def attach(self, bot: Quagent) -> None:
        """Call this on the bot's event loop."""
        self._attached, self._released = (bot, asyncio.get_running_loop()), False

    def release(self) -> None:
        """Makes the call under way, and all later ones, raise `CancelledError`."""
        self._released = True
        self._pending.cancel()

    @property
    def position(self) -> Point:
        """Where the bot was last seen."""
        return self.path[-1]

    def locate(self) -> Point:
        """Asks the host where the bot is."""
        self._on_loop(self._locate)
        return self.position

    def go_to(self, goal: Point) -> bool:
        """Walks in a straight line, and tells whether the bot got there. May raise `Teleported`."""
        return self._on_loop(lambda bot: self._go_to(bot, goal))

    def follow(self, route: Sequence[Point]) -> Crossing:
        """Walks from point to point, as far as it can."""
        return Crossing.MADE if all(map(self.go_to, route)) else Crossing.BLOCKED

    def cross(self, action: int, goal: Point, leeway: float) -> Crossing:
        """Walks along an axis to `goal`.

        A ray is thinner than a body. So the bot steps round a corner that it brushes, up to
        `leeway` off the goal's line. It makes do with standing as near as a wall lets it.
        """
        down, right = MOVES[action]
        ahead, left = (right, -down), (down, right)

        def gap(direction: Point) -> float:
            (x, y), (east, north) = self.position, direction
            return east * (goal[0] - x) + north * (goal[1] - y)

        def shift(direction: Point, distance: float) -> bool:
            (x, y), (east, north) = self.position, direction
            return self.go_to((x + east * distance, y + north * distance))

        arrived = shift(ahead, gap(ahead))
        if not arrived and list(self._touching) in ([1], [-1]):
            (side,) = self._touching
            shift(left, -side * min(_CLEARANCE, leeway - side * gap(left)))
            arrived = shift(ahead, gap(ahead))
        if not arrived and not self._touching:
            return Crossing.CLIFF
        if not arrived and gap(ahead) > _TOUCHING:
            return Crossing.BLOCKED
        if abs(offset := gap(left)) > _CLOSE_ENOUGH:
            spare = self.room()[(action - (1 if offset > 0 else -1)) % len(MOVES)] - _CLEARANCE
            shift(left, math.copysign(min(abs(offset), max(spare, 0)), offset))
        return Crossing.MADE

    def room(self) -> list[float]:
        """How far away the wall is for each action. Whatever else is in the way may move."""

        async def look(bot: Quagent) -> list[float]:
            quarters = round(self._yaw / 90)
            await self._face(bot, 90 * quarters)
            rays = await _rays(bot, 4)
            hits = [rays[(1 - action - quarters) % 4] for action in range(len(MOVES))]
            return [math.hypot(hit.dx, hit.dy) if hit.name == WORLD else math.inf for hit in hits]

        return self._on_loop(look)

    def items(self) -> list[tuple[str, Point]]:
        """The name and place of each item in sight."""
        (x, y), seen = self.position, self._on_loop(lambda bot: bot.radius(SIGHT))
        return [(item.name.lower(), (x + item.dx, y + item.dy)) for item in seen]

    def pick_up(self, name: str) -> bool:
        """Takes an item, and tells whether one was within reach."""
        return self._on_loop(lambda bot: bot.pickup(name))

    def _on_loop(self, errand: Callable[[Quagent], Coroutine[Any, Any, T]]) -> T:
        if self._attached is None:
            raise BridgeError("This world needs a bot; run it through bridge.quagent.background.")
        bot, loop = self._attached
        pending = asyncio.run_coroutine_threadsafe(errand(bot), loop)
        self._pending = pending
        if self._released:
            pending.cancel()
        return pending.result()

    async def _locate(self, bot: Quagent) -> None:
        where = await bot.where()
        self._yaw, self.height = where.yaw, where.z
        self.path.append((where.x, where.y))

    async def _face(self, bot: Quagent, yaw: float) -> None:
        turn = math.remainder(yaw - self._yaw, 360)
        if abs(turn) > 0.01:
            await bot.turn(turn)
            self._yaw = yaw

    async def _go_to(self, bot: Quagent, goal: Point) -> bool:
        walks = waits = 0
        while (gap := math.dist(self.position, goal)) > _CLOSE_ENOUGH:
            if walks == _CORRECTIONS:  # some hosts measure a walk only roughly
                return gap <= _TOUCHING
            x, y = self.position
            await self._face(bot, math.degrees(math.atan2(goal[1] - y, goal[0] - x)))
            covered = await bot.walk(gap)
            await self._locate(bot)
            due = x + (goal[0] - x) * covered / gap, y + (goal[1] - y) * covered / gap
            if math.dist(self.position, due) > _LEAST_TELEPORT:
                raise Teleported(f"The bot was teleported from ({due[0]:.0f}, {due[1]:.0f}).")
            if covered >= gap - _CLOSE_ENOUGH:
                walks += 1
                continue
            await self._feel(bot)
            if covered > _CLOSE_ENOUGH and not self._touching:
                walks += 1  # a rough walk or a drop's edge: the next one tells which
                continue
            # The host has already waited for a door or a lift.
            if set(self._touching.values()) <= {WORLD, *MOVERS} or waits == _WAITS_FOR_BODY:
                return False
            waits += 1
            await asyncio.sleep(_WAIT_SECONDS)
        return True

    async def _feel(self, bot: Quagent) -> None:
        """The diagonal rays leave the body at its front corners."""
        rays = await _rays(bot, 8)
        self._touching = {
            side: ray.name
            for side in (1, 0, -1)
            if (ray := rays[side]).name not in ITEMS and max(abs(ray.dx), abs(ray.dy)) <= _TOUCHING
        }


async def _rays(bot: Quagent, count: int) -> list[Sighting]:
    rays = await bot.rays(count)
    if len(rays) != count:
        raise QuagentError(f"The host sent {len(rays)} rays for {count}; check that it is sound.")
    return rays
