"""Solids with flat faces, and the client's model format (MD2). x is ahead, y left and z up.

The levels have no lights, so shading is painted on: a skin has a row for each paint, from dark to
bright, and each face takes a single pixel of it.
"""

import functools
import itertools
import math
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor, ImageDraw

from quake2_quagent.viewer.art.images import DETAIL, Files, picture

X, Y, Z = range(3)


class Paint(Enum):
    """The colours that a face can have."""

    SHELL = "#f4f6fa"
    ACCENT = "#2fd0c0"
    STEEL = "#7c8aa3"
    DARK = "#232b3b"
    SHADOW = "#1b2332"
    ORANGE = "#ff8a3d"
    WOOD = "#c8955a"
    GOLD = "#ffcc33"
    CREAM = "#fff4d6"
    BLUE = "#4a90f0"
    EYE = "#9ffcff"
    POISON = "#6dff5c"
    FLAME = "#ffd166"
    RED = "#e0485a"


SKIN = "models/paint"

_GLOWING = Paint.EYE, Paint.POISON, Paint.FLAME
_ROWS = {paint: row for row, paint in enumerate(Paint)}
_SKIN_SIDE = 32
_ICON_SIDE = 24
_LIGHT = np.array([0.4, 0.42, 0.81])
_UPWARD = 5  # in the client's table of normals; it leaves the painted shade nearly as it is


@dataclass(frozen=True, eq=False)
class Mesh:
    """One or more solids. Adding two meshes gives both."""

    points: NDArray[np.float64]
    faces: tuple[tuple[Paint, tuple[int, ...]], ...]
    """Each is convex, with its corners anticlockwise as seen from outside."""

    def __add__(self, other: "Mesh") -> "Mesh":
        shift = len(self.points)
        faces = ((paint, tuple(n + shift for n in corners)) for paint, corners in other.faces)
        return Mesh(np.vstack([self.points, other.points]), (*self.faces, *faces))

    def moved(self, x: float = 0, y: float = 0, z: float = 0) -> Self:
        """A copy, shifted."""
        return replace(self, points=self.points + np.array([x, y, z]))

    def scaled(self, factors: ArrayLike) -> Self:
        """A copy, stretched from the origin by one factor, or by one for each axis."""
        return replace(self, points=self.points * np.asarray(factors, float))

    def turned(self, axis: int, degrees: float) -> Self:
        """A copy, rotated anticlockwise about `X`, `Y` or `Z`."""
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        plane, points = [(axis + 1) % 3, (axis + 2) % 3], self.points.copy()
        points[:, plane] = points[:, plane] @ np.array([[cos, sin], [-sin, cos]])
        return replace(self, points=points)


def union(meshes: Iterable[Mesh]) -> Mesh:
    """All the meshes as one."""
    return functools.reduce(Mesh.__add__, meshes)


def lathe(paint: Paint, profile: Sequence[tuple[float, float]], sides: int = 10) -> Mesh:
    """Spins rows of (height, radius), lowest first, round the z axis."""
    angles = [math.tau * (side + 0.5) / sides for side in range(sides)]
    rings = [[(r * math.cos(a), r * math.sin(a), z) for a in angles] for z, r in profile]
    return _loft(paint, rings)


def ball(paint: Paint, radius: float) -> Mesh:
    """A faceted sphere round the origin."""
    latitudes = np.radians([-75, -45, -15, 15, 45, 75])
    return lathe(paint, [(radius * math.sin(a), radius * math.cos(a)) for a in latitudes])


def block(paint: Paint, length: float, width: float, height: float, bevel: float = 0) -> Mesh:
    """A box round the origin."""

    def ring(z: float, inset: float) -> list[tuple[float, float, float]]:
        x, y, cut = length / 2 - inset, width / 2 - inset, bevel - inset / 2
        corner = [(x, y - cut), (x - cut, y)] if bevel else [(x, y)]
        half = corner + [(-a, b) for a, b in reversed(corner)]
        return [(sign * a, sign * b, z) for sign in (1, -1) for a, b in half]

    top = height / 2
    levels = [(-top, bevel), (bevel - top, 0), (top - bevel, 0), (top, bevel)]
    return _loft(paint, [ring(*level) for level in dict.fromkeys(levels)])


def skin(name: str, changes: Mapping[Paint, str] | None = None) -> Files:
    """The paints, some of them perhaps in other colours."""
    pixels = np.zeros((_SKIN_SIDE, _SKIN_SIDE, 3))
    for paint, row in _ROWS.items():
        pixels[2 * row : 2 * row + 2] = _shades(paint, (changes or {}).get(paint, paint.value))
    return picture(name, Image.fromarray(pixels.astype(np.uint8)), detail=1)


def icon(name: str, mesh: Mesh) -> Files:
    """A picture of a mesh from its left side, for the status bar."""
    side, flat = _ICON_SIDE * DETAIL, mesh.points[:, [X, Z]] * (1, -1)
    flat -= (flat.min(axis=0) + flat.max(axis=0)) / 2
    flat = side / 2 + flat * 0.45 * side / np.abs(flat).max()
    draw = ImageDraw.Draw(image := Image.new("RGBA", (side, side), f"{Paint.DARK.value}00"))
    for paint, face in sorted(mesh.faces, key=lambda face: mesh.points[list(face[1]), Y].mean()):
        colour = _shades(paint, paint.value)[_shade(mesh.points[list(face)])]
        draw.polygon(flat[list(face)].ravel().tolist(), tuple(map(int, colour)))
    return picture(f"pics/{name}", image)


def md2(frames: Sequence[Mesh], skins: Sequence[str] = (SKIN,)) -> bytes:
    """An animated model. The frames differ only in their points; the first decides the shading."""
    first = frames[0]
    spots, triangles, fans = bytearray(), bytearray(), bytearray()
    for face, (paint, anticlockwise) in enumerate(first.faces):
        corners = anticlockwise[::-1]
        spot = _shade(first.points[list(anticlockwise)]), 2 * _ROWS[paint] + 1
        spots += struct.pack("<2h", *spot)
        for pair in itertools.pairwise(corners[1:]):
            triangles += struct.pack("<6h", corners[0], *pair, face, face, face)
        fans += struct.pack("<i", -len(corners))
        for corner in corners:
            fans += struct.pack("<2fi", spot[0] / _SKIN_SIDE, spot[1] / _SKIN_SIDE, corner)
    fans += bytes(4)
    names = b"".join(struct.pack("64s", f"{name}.pcx".encode()) for name in skins)
    packed = {frame: _frame(frame) for frame in set(frames)}
    lumps = names, spots, triangles, b"".join(packed[frame] for frame in frames), fans
    header = struct.Struct("<4s16i")
    counts = len(skins), len(first.points), len(first.faces), len(triangles) // 12, len(fans) // 4
    offsets = itertools.accumulate(map(len, lumps), initial=header.size)
    sizes = _SKIN_SIDE, _SKIN_SIDE, len(packed[first])
    return header.pack(b"IDP2", 8, *sizes, *counts, len(frames), *offsets) + b"".join(lumps)


def _loft(paint: Paint, rings: Sequence[Sequence[tuple[float, float, float]]]) -> Mesh:
    sides = len(rings[0])
    top = sides * (len(rings) - 1)
    faces = [tuple(reversed(range(sides))), tuple(range(top, top + sides))]
    for low, side in itertools.product(range(0, top, sides), range(sides)):
        a, b = low + side, low + (side + 1) % sides
        faces.append((a, b, b + sides, a + sides))
    return Mesh(np.array(rings, float).reshape(-1, 3), tuple((paint, face) for face in faces))


def _shades(paint: Paint, colour: str) -> NDArray[np.float64]:
    darkest = (0.95, 0.8, 0.6) if paint in _GLOWING else (0.46, 0.48, 0.58)
    return np.linspace(darkest, 1, _SKIN_SIDE) * ImageColor.getrgb(colour)


def _shade(corners: NDArray[np.float64]) -> int:
    normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    facing = normal @ _LIGHT / (np.linalg.norm(normal) or 1)
    return round(float(np.interp(facing, (-0.9, 0.8), (1, _SKIN_SIDE - 1))))


def _frame(mesh: Mesh) -> bytes:
    low = mesh.points.min(axis=0)
    step = np.maximum(np.ptp(mesh.points, axis=0), 1e-3) / 255
    points = np.full((len(mesh.points), 4), _UPWARD, np.uint8)
    points[:, :3] = np.rint((mesh.points - low) / step)
    return struct.pack("<6f16x", *step, *low) + points.tobytes()
