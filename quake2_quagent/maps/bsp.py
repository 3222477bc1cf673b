"""Writes a Quake II map (IBSP 38) for a world of solid and open blocks on a grid."""

import itertools
import struct
from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from quake2_quagent.errors import Quake2Error
from quake2_quagent.maps.rectangles import rectangles

HEADER = struct.Struct("<4si38i")
MAGIC, VERSION = b"IBSP", 38
TEXTURES = FLOOR, CEILING, WALL, SHADED_WALL, PIT = tuple(
    f"tickbridge/{name}" for name in ("floor", "ceiling", "wall", "shaded", "pit")
)
"""Each is textures/NAME.wal for the client, at one texel a unit. PIT is all below z = 0."""

MAX_BRUSHES = 8192
MAX_FACES = 32767  # the client reads their numbers as signed
MAX_VERTICES = 65536
_FACE_SIDE = 192  # the client cannot light a larger face

T = TypeVar("T")
Box = tuple[tuple[int, int], ...]
"""For each axis, a range of grid indices."""
Bounds = dict[tuple[int, int], int]
"""For an axis and a side (0 low, 1 high), the node whose plane bounds a box there."""


def write_bsp(solid: NDArray[np.bool_], grid: Sequence[Sequence[int]], entities: str) -> bytes:
    """`solid` is indexed [x, y, z] and solid all round; `grid` has each axis's coordinates."""
    return _Writer(solid, grid).finish(entities)


class _Writer:
    """Halves the world until each part is all open or all solid."""

    def __init__(self, solid: NDArray[np.bool_], grid: Sequence[Sequence[int]]) -> None:
        self.solid, self.grid = solid, grid
        self.changes = [np.diff(solid, axis=axis) for axis in range(3)]
        self.planes: dict[tuple[int, int, int], int] = {}
        self.texinfo: dict[tuple[int, str], int] = {(2, FLOOR): 0}
        self.vertices: dict[tuple[int, ...], int] = {}
        self.edges: dict[tuple[int, int], int] = {(0, 0): 0}
        self.surface_edges: list[int] = []
        self.nodes: list[list[int]] = []
        self.leaves = [[1, -1, 0, *[0] * 10]]  # the engine wants a solid leaf first
        self.brush_sides: list[tuple[int, int]] = []
        self.faces: list[tuple[int, bytes]] = []  # with its node, in the order of the leaves
        self.world = tuple((0, size) for size in solid.shape)
        self.divide(self.world, {})

    def divide(self, box: Box, bounds: Bounds) -> int:
        """Gives the number of the box's node, or -1 less that of its leaf."""
        split = self.choose_split(box)
        if split is None:
            self.add_leaf(box, bounds)
            return -len(self.leaves)
        axis, at = split
        node = len(self.nodes)
        self.nodes.append([])
        low, high = box[axis]
        front = self.divide(_with(box, axis, (at, high)), bounds | {(axis, 0): node})
        back = self.divide(_with(box, axis, (low, at)), bounds | {(axis, 1): node})
        self.nodes[node] = [self.plane(axis, at), front, back, *self.extent(box)]
        return node

    def choose_split(self, box: Box) -> tuple[int, int] | None:
        """Floors and ceilings first, then the longest wall near the middle."""
        best, best_score = None, 0.0
        for axis in 2, 0, 1:
            low, high = box[axis]
            if high - low < 2:
                continue
            between = self.changes[axis][_slices(_with(box, axis, (low, high - 1)))]
            counts = between.sum(axis=_OTHER_AXES[axis]).tolist()
            for at, count in enumerate(counts, low + 1):
                score = count / between.size * len(counts) * min(at - low, high - at) ** 0.25
                if score > best_score:
                    best, best_score = (axis, at), score
            if best and axis == 2:
                break
        return best

    def add_leaf(self, box: Box, bounds: Bounds) -> None:
        if self.solid[box[0][0], box[1][0], box[2][0]]:
            brush = len(self.brush_sides) // 6
            _check(brush + 1, MAX_BRUSHES, "solid blocks")
            for axis, (low, high) in enumerate(box):
                self.brush_sides += (self.plane(axis, low, -1), 0), (self.plane(axis, high), 0)
            self.leaves.append([1, -1, 0, *self.extent(box), 0, 0, brush, 1])
        else:
            first = len(self.faces)
            for (axis, side), node in bounds.items():
                self.faces += ((node, face) for face in self.side_faces(box, axis, side))
            self.leaves.append([0, 0, 1, *self.extent(box), first, len(self.faces) - first, 0, 0])

    def side_faces(self, box: Box, axis: int, side: int) -> Iterator[bytes]:
        """Faces for wherever an open box touches solid on one side."""
        at = box[axis][side]
        beyond = self.solid[_slices(_with(box, axis, (at - 1 + side, at + side)))].squeeze(axis)
        u, v = _OTHER_AXES[axis]
        below = self.grid[2][box[2][0]] < 0
        texture = PIT if below else (WALL, SHADED_WALL, CEILING if side else FLOOR)[axis]
        for u0, v0, u1, v1 in rectangles(beyond):
            us = _pieces(self.grid[u][box[u][0] + u0], self.grid[u][box[u][0] + u1])
            vs = _pieces(self.grid[v][box[v][0] + v0], self.grid[v][box[v][0] + v1])
            for (a, b), (c, d) in itertools.product(us, vs):
                corners = [[a, c], [a, d], [b, d], [b, c]]
                for corner in corners:
                    corner.insert(axis, self.grid[axis][at])
                if side != (axis == 1):  # clockwise, as seen from the open side
                    corners.reverse()
                first = self.add_outline(corners)
                info = _number(self.texinfo, (axis, texture))
                plane = self.plane(axis, at)
                yield struct.pack("<Hhihh4Bi", plane, side, first, 4, info, 0, 255, 255, 255, -1)

    def add_outline(self, corners: list[list[int]]) -> int:
        ring = [_number(self.vertices, tuple(corner)) for corner in corners]
        for a, b in zip(ring, ring[1:] + ring[:1], strict=True):
            edge = _number(self.edges, (min(a, b), max(a, b)))
            self.surface_edges.append(edge if a < b else -edge)
        return len(self.surface_edges) - len(ring)

    def plane(self, axis: int, at: int, sign: int = 1) -> int:
        return _number(self.planes, (axis, sign, self.grid[axis][at]))

    def extent(self, box: Box) -> list[int]:
        return [self.grid[axis][box[axis][side]] for side in (0, 1) for axis in range(3)]

    def finish(self, entities: str) -> bytes:
        _check(len(self.faces), MAX_FACES, "faces")
        _check(len(self.vertices), MAX_VERTICES, "corners")
        # The file keeps each node's faces together; leaves find theirs through a table.
        owners = np.array([node for node, _ in self.faces])
        order = np.argsort(owners, kind="stable")
        counts = np.bincount(owners, minlength=len(self.nodes))
        nodes = np.column_stack([self.nodes, counts.cumsum() - counts, counts]).tolist()
        brushes = range(len(self.brush_sides) // 6)
        lumps = [
            entities.encode() + b"\0",
            b"".join(_plane_record(*plane) for plane in self.planes),
            np.array(list(self.vertices), "<f4").tobytes(),
            b"",  # visibility: everything sees everything
            b"".join(struct.pack("<3i6h2H", *node) for node in nodes),
            b"".join(_texinfo_record(*info) for info in self.texinfo),
            b"".join(self.faces[face][1] for face in order),
            b"",  # lighting: full brightness
            b"".join(struct.pack("<i8h4H", *leaf) for leaf in self.leaves),
            np.argsort(order).astype("<u2").tobytes(),
            np.array(brushes, "<u2").tobytes(),
            np.array(list(self.edges), "<u2").tobytes(),
            np.array(self.surface_edges, "<i4").tobytes(),
            struct.pack("<9f3i", *self.extent(self.world), 0, 0, 0, 0, 0, len(self.faces)),
            b"".join(struct.pack("<3i", 6 * brush, 6, 1) for brush in brushes),
            np.array(self.brush_sides, "<u2").tobytes(),
            b"",
            bytes(16),  # two areas without portals
            b"",
        ]
        body, directory = bytearray(), []
        for lump in lumps:
            directory += [HEADER.size + len(body), len(lump)]
            body += lump + bytes(-len(lump) % 4)
        return HEADER.pack(MAGIC, VERSION, *directory) + body


_OTHER_AXES = (1, 2), (0, 2), (0, 1)


def _with(box: Box, axis: int, span: tuple[int, int]) -> Box:
    return (*box[:axis], span, *box[axis + 1 :])


def _slices(box: Box) -> tuple[slice, ...]:
    return tuple(itertools.starmap(slice, box))


def _number(table: dict[T, int], key: T) -> int:
    return table.setdefault(key, len(table))


def _pieces(low: int, high: int) -> list[tuple[int, int]]:
    return list(itertools.pairwise([*range(low, high, _FACE_SIDE), high]))


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Quake2Error(f"it needs more than the engine's limit of {limit:,} {what}")


def _plane_record(axis: int, sign: int, at: int) -> bytes:
    normal = [sign * (axis == other) for other in range(3)]
    # Types 0 to 2 promise a positive normal.
    return struct.pack("<4fi", *normal, sign * at, axis if sign > 0 else axis + 3)


def _texinfo_record(axis: int, texture: str) -> bytes:
    u, v = _OTHER_AXES[axis]
    across, down = [i == u for i in range(4)], [-(i == v) for i in range(4)]
    return struct.pack("<8f2i32si", *across, *down, 0, 0, texture.encode(), -1)
