"""Levels for the real engine: built from a floor plan, or read from a map that a user has."""

import functools
import re
import struct
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from quake2_quagent.errors import Quake2Error
from quake2_quagent.maps import bsp
from quake2_quagent.plan import CELL, DROP, ITEMS, WALL, Plan

Point = tuple[float, float, float]

REST_HEIGHT = 24.125
"""How far above the floor a standing player's origin is."""
ITEM_HEIGHT = 15.03125
"""Likewise, an item's."""
MAX_ITEMS = 600  # of the 1,024 entities that a map may start with
MAX_CELLS = 126  # the world ends at ±4096, and there is a wall all round
MAX_MAP_BYTES = 256 << 20
PIT_DEPTH = 192
ARENA_HALF_WIDTH = 2048
_MODELS_LUMP = 13


@dataclass(frozen=True)
class Level:
    """A map that Quake II can load."""

    name: str
    bsp: bytes
    starts: tuple[tuple[Point, float], ...]
    """Spawn points and their yaws, in the engine's coordinates."""
    shift: Point = (0.0, 0.0, 0.0)
    """The engine's coordinates less the plan's."""

    @property
    def bounds(self) -> tuple[Point, Point]:
        """The lowest and the highest corner of a box round the whole map."""
        at = bsp.HEADER.unpack_from(self.bsp)[2 + 2 * _MODELS_LUMP]
        corners = struct.unpack_from("<6f", self.bsp, at)
        return corners[:3], corners[3:]

    @classmethod
    def from_plan(cls, plan: Plan, *, name: str = "plan", height: int = 128) -> Self:
        """Builds the plan with its middle at the engine's origin."""
        if max(plan.width, plan.height) > MAX_CELLS:
            raise Quake2Error(
                f"{plan.name} is {plan.width} × {plan.height} cells and Quake II's limit is "
                f"{MAX_CELLS} × {MAX_CELLS}; shrink it or use --engine mock."
            )
        if len(items := plan.find("".join(ITEMS))) > MAX_ITEMS:
            raise Quake2Error(
                f"{plan.name} has {len(items)} items and the limit is {MAX_ITEMS}; remove some."
            )
        cells = plan.columns()
        solid = np.pad(np.dstack([cells != DROP, cells == WALL]), 1, constant_values=True)
        dx, dy = -(plan.width // 2) * CELL, -(plan.height // 2) * CELL
        grid = [
            range(dx - CELL, dx + (plan.width + 2) * CELL, CELL),
            range(dy - CELL, dy + (plan.height + 2) * CELL, CELL),
            [-PIT_DEPTH - CELL, -PIT_DEPTH, 0, height, height + CELL],
        ]
        starts = [(x + dx, y + dy, REST_HEIGHT) for x, y in map(plan.centre, plan.starts)]
        entities = '{ "classname" "worldspawn" }\n' + _entity("info_player_start", starts[0])
        for cell in items:
            x, y = plan.centre(cell)
            entities += _entity(ITEMS[plan[cell]].classname, (x + dx, y + dy, ITEM_HEIGHT))
        try:
            data = bsp.write_bsp(solid, grid, entities)
        except Quake2Error as error:
            raise Quake2Error(
                f"{plan.name} is too intricate for Quake II: {error}; "
                "simplify it or use --engine mock."
            ) from None
        return cls(name, data, tuple((start, 0.0) for start in starts), (dx, dy, 0))

    @classmethod
    def from_bsp(cls, data: bytes, source: str) -> Self:
        """`source` is the map's file name."""
        if len(data) < bsp.HEADER.size or data[:8] != struct.pack("<4si", bsp.MAGIC, bsp.VERSION):
            raise Quake2Error(f"{source} is not a Quake II map (IBSP version {bsp.VERSION}).")
        _, _, *directory = bsp.HEADER.unpack_from(data)
        lumps = list(zip(directory[::2], directory[1::2], strict=True))
        if not all(at >= 0 and 0 <= size <= len(data) - at for at, size in lumps):
            raise Quake2Error(f"{source} is cut short or damaged; copy it again.")
        try:
            starts = _spawn_points(read_entities(data))
        except ValueError:
            starts = ()
        if not starts:
            raise Quake2Error(f"{source} has no usable spawn point; add an info_player_start.")
        # The name goes on the engine's command line, where ; + and $ have meanings.
        return cls(re.sub(r"\W", "_", Path(source).stem, flags=re.ASCII)[:32], data, starts)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Reads a .bsp file."""
        if path.stat().st_size > MAX_MAP_BYTES:
            raise Quake2Error(f"{path} is larger than the limit of {MAX_MAP_BYTES >> 20} MB.")
        return cls.from_bsp(path.read_bytes(), str(path))

    @classmethod
    def from_game_data(cls, folder: Path, name: str) -> Self:
        """Finds a map such as q2dm1 in a Quake II folder or its baseq2: loose, or in a pack."""
        inner = f"maps/{name.lower().removesuffix('.bsp')}.bsp"
        for base in folder / "baseq2", folder:
            if (base / inner).is_file():
                return cls.read(base / inner)
            for pack in sorted(base.glob("*.[pP][aAkK][kK3]"), reverse=True):  # later ones win
                if data := _from_pack(pack, inner):
                    return cls.from_bsp(data, f"{pack}/{inner}")
        raise Quake2Error(f"{folder} holds no map {name!r}; give the folder with baseq2/pak0.pak.")


def load_level(source: str, game_data: Path | None = None) -> Plan | Level:
    """Whatever a user names as a map: a file, a shipped plan, or a map in his game data."""
    path = Path(source)
    if game_data and not path.is_file():
        return Level.from_game_data(game_data, source)
    return Level.read(path) if path.suffix.lower() == ".bsp" else Plan.load(source)


@functools.cache
def arena() -> Level:
    """A flat, empty square round (0, 0) with its floor at z = 0. Humans arrive in a corner."""
    side = 2 * ARENA_HALF_WIDTH // CELL
    return Level.from_plan(Plan(("." * side,) * side), name="arena", height=384)


def read_entities(data: bytes) -> list[dict[str, str]]:
    """The keys and values of each entity in a map's bytes."""
    _, _, at, size, *_ = bsp.HEADER.unpack_from(data)
    blocks = re.findall(r"\{([^{}]*)\}", data[at : at + size].decode("latin-1"))
    return [dict(re.findall(r'"([^"]*)"\s+"([^"]*)"', block)) for block in blocks]


def _entity(classname: str, origin: Point) -> str:
    return f'{{ "classname" "{classname}" "origin" "{" ".join(map(str, origin))}" }}\n'


def _spawn_points(entities: list[dict[str, str]]) -> tuple[tuple[Point, float], ...]:
    found: dict[str, list[tuple[Point, float]]] = {
        "info_player_start": [],
        "info_player_deathmatch": [],
    }
    for keys in entities:
        if (kind := keys.get("classname")) in found:
            x, y, z = map(float, keys.get("origin", "0 0 0").split())
            # The game lifts an arriving player by 10, clear of any pad.
            found[kind].append(((x, y, z + 10), float(keys.get("angle", 0))))
    return tuple(start for starts in found.values() for start in starts)


def _from_pack(pack: Path, inner: str) -> bytes | None:
    try:
        if pack.suffix.lower() == ".pk3":
            with zipfile.ZipFile(pack) as archive:
                for entry in archive.infolist():
                    if entry.filename.lower() == inner and entry.file_size <= MAX_MAP_BYTES:
                        return archive.read(entry)
            return None
        with pack.open("rb") as file:
            _, at, size = struct.unpack("<4s2I", file.read(12))
            file.seek(at)
            for name, at, length in struct.iter_unpack("<56s2I", file.read(min(size, 1 << 22))):
                if name.partition(b"\0")[0].lower() == inner.encode():
                    file.seek(at)
                    return file.read(min(length, MAX_MAP_BYTES))
            return None
    except (struct.error, zipfile.BadZipFile):
        raise Quake2Error(f"{pack} is damaged; copy it again.") from None
