"""The items that lie about."""

import itertools
import math
from collections import defaultdict, deque
from dataclasses import dataclass, field

from quake2_quagent.host.world import HostedWorld
from quake2_quagent.level import Point

_SQUARE = 256


@dataclass(eq=False)
class Item:
    """One thing that a bot can pick up."""

    name: str
    at: Point
    fresh: bool = True
    """Never picked up, so it is in its own place and has not yet had its effect."""
    key: int = field(default_factory=itertools.count().__next__)


class LooseItems:
    """Filed by square of the floor, so that a search costs what is near and no more."""

    def __init__(self, world: HostedWorld, respawn_ticks: float | None) -> None:
        self._world = world
        self._respawn_ticks = respawn_ticks
        self._squares: defaultdict[tuple[int, int], list[Item]] = defaultdict(list)
        self._returning: deque[tuple[float, Item]] = deque()
        self._now = 0

    def put(self, item: Item) -> None:
        """Lays an item down at its place."""
        self._square(item.at).append(item)
        self._world.show_item(item.key, item.name, item.at)

    def take(self, item: Item) -> None:
        """Lifts an item. With respawning, a fresh one is replaced later."""
        self._square(item.at).remove(item)
        self._world.show_item(item.key, None, item.at)
        if item.fresh and self._respawn_ticks is not None:
            self._returning.append((self._now + self._respawn_ticks, Item(item.name, item.at)))

    def near(self, at: Point, radius: float) -> list[Item]:
        """Nearest first."""
        x, y, _ = at
        found = [
            (distance, item.key, item)
            for column in range(int((x - radius) // _SQUARE), int((x + radius) // _SQUARE) + 1)
            for row in range(int((y - radius) // _SQUARE), int((y + radius) // _SQUARE) + 1)
            for item in self._squares.get((column, row), ())
            if (distance := math.dist(at, item.at)) <= radius
        ]
        return [item for _, _, item in sorted(found)]

    def tick(self) -> None:
        """Lets a tick pass, and brings back the items that are due."""
        self._now += 1
        while self._returning and self._returning[0][0] <= self._now:
            self.put(self._returning.popleft()[1])

    def _square(self, at: Point) -> list[Item]:
        return self._squares[int(at[0] // _SQUARE), int(at[1] // _SQUARE)]
