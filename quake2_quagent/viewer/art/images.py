"""The palette, and the client's image formats.

The client takes an image's size from a file of 256 colours, then draws the PNG beside it instead.
"""

import functools
import io
import itertools
import struct

from PIL import Image, ImageColor

Files = dict[str, bytes]
"""By path within the game's folder."""

DETAIL = 4
"""A PNG's pixels for each of the client's units."""

_TRANSPARENT = 255
_RAIL_TRAIL = slice(0x74, 0x7C)


def picture(name: str, image: Image.Image, detail: int = DETAIL) -> Files:
    """A picture or a skin. The client shows a pixel fully or not at all."""
    small = image.convert("RGBA").reduce(detail)
    indexed = _indexed(small)
    indexed.paste(_TRANSPARENT, mask=small.getchannel("A").point(lambda a: 255 * (a < 128)))
    return {f"{name}.pcx": _encode(indexed, "PCX"), f"{name}.png": _encode(image, "PNG")}


def texture(name: str, image: Image.Image) -> Files:
    """A wall's or a floor's image."""
    small = image.reduce(DETAIL)
    levels = [_indexed(small.reduce(1 << level)).tobytes() for level in range(4)]
    header = struct.Struct("<32s6I44x")
    offsets = itertools.accumulate(map(len, levels[:-1]), initial=header.size)
    wal = header.pack(name.encode(), *small.size, *offsets) + b"".join(levels)
    return {f"textures/{name}.wal": wal, f"textures/{name}.png": _encode(image, "PNG")}


@functools.cache
def _palette() -> Image.Image:
    """Particles have fixed indices: smoke is among the first 16, and sparks the last 48."""
    smoke = [(90 + 9 * step, 96 + 9 * step, 110 + 9 * step) for step in range(16)]
    cube = itertools.product(range(0, 256, 51), range(3, 256, 36), range(0, 256, 85))
    sparks = map(ImageColor.getrgb, ["#fff3c4", "#ffd166", "#ffab40", "#ff8a3d"] * 12)
    colours = [*smoke, *cube, *sparks]
    colours[_RAIL_TRAIL] = [(60 + 14 * step, 170 + 11 * step, 255) for step in range(8)]
    palette = Image.new("P", (1, 1))
    palette.putpalette([part for colour in colours for part in colour])
    return palette


def _indexed(image: Image.Image) -> Image.Image:
    return image.convert("RGB").quantize(palette=_palette(), dither=Image.Dither.NONE)


def _encode(image: Image.Image, kind: str) -> bytes:
    image.save(file := io.BytesIO(), kind, compress_level=1)
    return file.getvalue()
