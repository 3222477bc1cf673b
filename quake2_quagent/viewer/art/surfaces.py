"""A level's textures: a tiled floor and low walls, under a ceiling painted as the evening sky."""

import re
import struct

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from quake2_quagent.level import Level
from quake2_quagent.maps import bsp
from quake2_quagent.plan import CELL
from quake2_quagent.viewer.art.images import DETAIL, Files, texture

_TEXINFO = struct.Struct("40x32s4x")
_TILE = CELL * DETAIL
_SKY, _HORIZON = "#1d2c4d", "#8f86a8"
_WALL_HEIGHT, _SKY_HEIGHT = 128, 384
"""A wall's pattern ends at the first. The arena's walls go on, as sky, to the second."""


def files(level: Level) -> Files:
    """An image for each texture that the level names."""
    open_air = level.name == "arena"
    # A map of the game's own has lights, so it gets a pale tile throughout.
    images = dict.fromkeys(_texture_names(level), _tile("#b4bfd4", "#8e9bb5")) | {
        bsp.FLOOR: _floor(),
        bsp.CEILING: Image.new("RGB", (_TILE, _TILE), _SKY),
        bsp.WALL: _wall("#5f7194", "#546586", open_air),
        bsp.SHADED_WALL: _wall("#4d5d7d", "#445371", open_air),
        bsp.PIT: _tile("#10141f", "#2a1d24"),
    }
    return {
        path: data for name, image in images.items() for path, data in texture(name, image).items()
    }


def _texture_names(level: Level) -> set[str]:
    at, size = bsp.HEADER.unpack_from(level.bsp)[12:14]
    records = _TEXINFO.iter_unpack(level.bsp[at : at + size - size % _TEXINFO.size])
    names = (name.partition(b"\0")[0].decode("latin-1") for (name,) in records)
    return {name for name in names if re.fullmatch(r"[\w+-]+(/[\w+-]+)*", name, re.ASCII)}


def _tile(colour: str, seam: str) -> Image.Image:
    tile = Image.new("RGB", (_TILE, _TILE), colour)
    ImageDraw.Draw(tile).rectangle(
        (0, 0, _TILE - 1, _TILE - 1), outline=seam, width=DETAIL * 3 // 4
    )
    return tile


def _floor() -> Image.Image:
    """A chequer of the plan's cells."""
    floor = Image.new("RGB", (2 * _TILE, 2 * _TILE))
    for x, y in np.ndindex(2, 2):
        floor.paste(_tile("#333f55" if x == y else "#2f3a4f", "#46566f"), (x * _TILE, y * _TILE))
    return floor


def _wall(colour: str, seam: str, open_air: bool) -> Image.Image:
    wall = Image.new("RGB", (_TILE, _SKY_HEIGHT * DETAIL), colour)
    top = (_SKY_HEIGHT - _WALL_HEIGHT) * DETAIL
    if open_air:
        glow = np.linspace(0, 1, top)[:, None, None] ** 2
        sky = (1 - glow) * ImageColor.getrgb(_SKY) + glow * ImageColor.getrgb(_HORIZON)
        wall.paste(Image.fromarray(sky.repeat(_TILE, axis=1).round().astype(np.uint8)))
    draw = ImageDraw.Draw(wall)
    draw.rectangle((0, top, _TILE - 1, wall.height), outline=seam, width=DETAIL)
    for low, high, band in (
        (0, 10, "#263044"),
        (108, 111, "#58c4c0"),
        (120, _WALL_HEIGHT, "#263044"),
    ):
        draw.rectangle((0, wall.height - high * DETAIL, _TILE, wall.height - low * DETAIL), band)
    return wall
