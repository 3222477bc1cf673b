"""Many games in one map: each floor plan becomes a walled room of it."""

import functools
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bridge.tasks.errors import TaskError
from quake2_quagent.errors import Quake2Error
from quake2_quagent.level import MAX_CELLS, REST_HEIGHT, Level, Point, load_level
from quake2_quagent.plan import CELL, ITEMS, WALKABLE, WALL, Plan
from quake2_quagent.server import Server
from quake2_quagent.standing import resting_places

HEIGHT = 192
HALF_WIDTH = 16
"""Of a player's box."""
_DEEPEST, _HIGHEST = -4096, 4096


@dataclass(frozen=True)
class Room:
    """Where one game is played. Points are in its own coordinates, as a task knows them."""

    level: Plan | Level
    spawn_points: tuple[Point, ...]
    offset: tuple[float, float] = (0.0, 0.0)
    """The engine's x and y less the room's."""

    @functools.cached_property
    def bounds(self) -> tuple[Point, Point]:
        """Its lowest and its highest corner."""
        if isinstance(self.level, Level):
            return self.level.bounds
        return (0, 0, _DEEPEST), (self.level.width * CELL, self.level.height * CELL, _HIGHEST)

    @functools.cached_property
    def floor(self) -> list[tuple[float, float]]:
        """The middles of the cells that can be walked on; none in a .bsp."""
        plan = self.level
        return [plan.centre(cell) for cell in plan.find(WALKABLE)] if isinstance(plan, Plan) else []

    @functools.cached_property
    def box(self) -> tuple[Point, Point]:
        """Its corners in the engine's coordinates, with the near part of its walls."""
        (x0, y0, z0), (x1, y1, z1) = map(self.in_engine, self.bounds)
        return (x0 - 24, y0 - 24, z0), (x1 + 24, y1 + 24, z1)

    @functools.cached_property
    def _open_cells(self) -> set[tuple[int, int]]:
        """Counted along x and y."""
        assert isinstance(self.level, Plan)
        return {(x, y) for x, y in np.argwhere(self.level.columns() != WALL).tolist()}

    def in_engine(self, point: Point) -> Point:
        """A point in the engine's coordinates."""
        return point[0] + self.offset[0], point[1] + self.offset[1], point[2]

    def standing_point(self, given: Sequence[float]) -> Point:
        """An (x, y) or (x, y, z) as a point. No game may reach outside its room."""
        x, y, z = map(float, given if len(given) == 3 else (*given, REST_HEIGHT))
        if isinstance(self.level, Plan):
            west, east = (x - HALF_WIDTH) // CELL, (x + HALF_WIDTH) // CELL
            south, north = (y - HALF_WIDTH) // CELL, (y + HALF_WIDTH) // CELL
            corners = {(west, south), (west, north), (east, south), (east, north)}
            inside = corners <= self._open_cells and REST_HEIGHT - 1 <= z <= HEIGHT - 32
        else:
            inside = all(
                a < at < b
                for a, at, b in zip(self.bounds[0], (x, y, z), self.bounds[1], strict=True)
            )
        if not inside:
            raise TaskError(
                f"({x:g}, {y:g}, {z:g}) is outside the level, or a player would touch a wall."
            )
        return x, y, z

    def settled(self, server: Server, players: int) -> "Room":
        """With a .bsp's spawn points where players come to rest, less those where none can."""
        if isinstance(self.level, Plan):
            return self
        places = resting_places(server, self.spawn_points).tolist()
        room = replace(self, spawn_points=_apart([p for p in places if math.isfinite(p[2])]))
        room.require_spawn_points(players)
        return room

    def require_spawn_points(self, players: int) -> None:
        """Raises unless each player can have one."""
        if (count := len(self.spawn_points)) < players:
            mark = "an S" if isinstance(self.level, Plan) else "an info_player_deathmatch"
            raise TaskError(
                f"The level {self.level.name} has {count} usable spawn point{'s' * (count != 1)} "
                f"for {players} player{'s' * (players != 1)}; add {mark} for each, "
                "or set the task's spawn_points."
            )


def load_pool(levels: Any, spawn_points: Any, players: int, task: str) -> tuple[Room, ...]:
    """A room for each of a task's levels, not yet in any map."""
    listed = levels if isinstance(levels, list | tuple) else [levels]
    pool = []
    for source in listed:
        level = _load(source, task)
        if isinstance(level, Level):
            room = Room(level, _apart([point for point, _ in level.starts]))
        else:
            room = Room(level, tuple((*level.centre(cell), REST_HEIGHT) for cell in level.starts))
        if spawn_points is not None:
            room = replace(room, spawn_points=_chosen_points(room, spawn_points, task))
        room.require_spawn_points(players)
        pool.append(room)
    if not pool or (len(pool) > 1 and any(isinstance(room.level, Level) for room in pool)):
        raise TaskError(f"{task}.level must be one level, or a list of floor plans.")
    return tuple(pool)


@functools.lru_cache(maxsize=8)
def lay_out(pool: tuple[Room, ...], most_games: int) -> tuple[Level, tuple[Room, ...], int]:
    """A map, its rooms, and how many games it holds, which may be fewer than were asked for."""
    if isinstance(pool[0].level, Level):
        return pool[0].level, pool, 1
    for halvings in range(most_games.bit_length()):
        games = math.ceil(most_games / 2**halvings)
        # With spare rooms, a game that draws its next level has a choice.
        copies = games if len(pool) == 1 else math.ceil(2 * games / len(pool))
        try:
            return *_tile(pool * copies), games
        except Quake2Error:
            continue
    try:
        return *_tile(pool), 1
    except Quake2Error as error:
        if len(pool) == 1:
            raise TaskError(str(error).replace(" or use --engine mock", "")) from None
        raise TaskError(
            f"The {len(pool)} levels do not fit in one map of {MAX_CELLS} × {MAX_CELLS} cells, "
            "with their walls and items; use fewer or smaller ones."
        ) from None


def item_count(room: Room) -> int:
    """At most how many items a room starts with."""
    if isinstance(room.level, Plan):
        return len(room.level.find("".join(ITEMS)))
    return room.level.bsp.count(b'"classname"')


def _tile(rooms: tuple[Room, ...]) -> tuple[Level, tuple[Room, ...]]:
    plans = [room.level for room in rooms if isinstance(room.level, Plan)]
    width, height = max(p.width for p in plans) + 1, max(p.height for p in plans) + 1
    fewest_columns = math.ceil(len(plans) / max(1, (MAX_CELLS + 1) // height))
    square = min(math.ceil(len(plans) ** 0.5), (MAX_CELLS + 1) // width)
    columns = max(fewest_columns, square)
    lines = [""] * (math.ceil(len(plans) / columns) * height - 1)
    corners = []
    for number, plan in enumerate(plans):
        top, left = number // columns * height, number % columns * width
        for row, line in enumerate(plan.rows, top):
            lines[row] = lines[row].ljust(left, WALL) + line
        corners.append((left * CELL, (len(lines) - top - plan.height) * CELL))
    whole = Plan(tuple(line.ljust(columns * width - 1, WALL) for line in lines), plans[0].name)
    level = Level.from_plan(whole, height=HEIGHT)
    return level, tuple(
        replace(room, offset=(x + level.shift[0], y + level.shift[1]))
        for room, (x, y) in zip(rooms, corners, strict=True)
    )


def _load(source: object, task: str) -> Plan | Level:
    if isinstance(source, Plan | Level):
        return source
    if isinstance(source, str) and "\n" in source:
        return Plan.parse(source, f"{task}.level")
    if isinstance(source, str | os.PathLike):
        return load_level(os.fspath(source))
    raise TaskError(f"{task}.level must be a floor plan's text, or the path of a plan or a .bsp.")


def _chosen_points(room: Room, points: Any, task: str) -> tuple[Point, ...]:
    try:
        return _apart([room.standing_point(point) for point in points])
    except (TypeError, ValueError):
        raise TaskError(f"{task}.spawn_points must be a list of (x, y) or (x, y, z).") from None


def _apart(points: Sequence[Sequence[float]]) -> tuple[Point, ...]:
    """The points, but for those at which a player would overlap one at an earlier point."""
    kept: list[Point] = []
    for x, y, z in points:
        if all(max(abs(x - a), abs(y - b)) > 2 * HALF_WIDTH or abs(z - c) > 56 for a, b, c in kept):
            kept.append((x, y, z))
    return tuple(kept)
