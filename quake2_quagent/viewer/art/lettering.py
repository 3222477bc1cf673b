"""Text and panels, drawn with Pillow's own font. Lengths are the client's units."""

import functools
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from quake2_quagent.viewer.art.images import DETAIL

PANEL, KEY, TEXT, MUTED = "#121826", "#2c374e", "#f4f6fa", "#9aa8c2"
ACCENT, WARM, ALARM = "#4fe0d0", "#ffab5c", "#ff6b6b"


class Canvas:
    """A picture, transparent or of one colour. The client wants an even width."""

    def __init__(self, width: int, height: int, colour: str = f"{PANEL}00") -> None:
        self.image = Image.new("RGBA", ((width + width % 2) * DETAIL, height * DETAIL), colour)
        self._draw = ImageDraw.Draw(self.image)

    def box(
        self, x: float, y: float, width: float, height: float, colour: str, radius: float = 0
    ) -> None:
        """Fills a rectangle, whose corners may be round."""
        corners = x * DETAIL, y * DETAIL, (x + width) * DETAIL - 1, (y + height) * DETAIL - 1
        self._draw.rounded_rectangle(corners, radius * DETAIL, colour)

    def write(
        self, x: float, y: float, text: str, size: float, colour: str = TEXT, anchor: str = "lm"
    ) -> None:
        """Draws a line of text. `anchor` is Pillow's: by default, the middle of its left edge."""
        self._draw.text((x * DETAIL, y * DETAIL), text, colour, _font(size), anchor)


def width_of(text: str, size: float) -> float:
    """The width of a line of text."""
    return _font(size).getlength(text) / DETAIL


def shortened(text: str, size: float, width: float) -> str:
    """The text, without its middle if it is wider than `width`: names often differ at the end."""
    kept, short = min(len(text), round(width)) // 2, text
    while kept and width_of(short, size) > width:
        short, kept = f"{text[:kept]}…{text[-kept:]}", kept - 1
    return short


def label(text: str, width: int, height: int, colour: str = TEXT) -> Image.Image:
    """Text in the middle of a dark plate."""
    canvas = Canvas(width, height)
    canvas.box(0, 0, width, height - 2, PANEL, radius=4)
    canvas.write(width / 2, height / 2 - 1, text, min(height / 2, 14), colour, "mm")
    return canvas.image


def key_strip(keys: Sequence[tuple[str, str]]) -> Image.Image:
    """A row of keys, each with what it does."""
    size = 7
    canvas = Canvas(round(sum(width_of(key + use, size) + 18 for key, use in keys)) + 2, 17)
    canvas.box(0, 0, canvas.image.width / DETAIL, 17, PANEL, radius=4)
    x = 4.0
    for key, use in keys:
        canvas.box(x, 3, width_of(key, size) + 6, 11, KEY, radius=2)
        canvas.write(x + 3, 8.5, key, size)
        canvas.write(x + width_of(key, size) + 9.5, 8.5, use, size, MUTED)
        x += width_of(key + use, size) + 18
    return canvas.image


def glyph(character: str, colour: str) -> Image.Image:
    """A character widened to suit the client's square cell, and outlined to show on anything."""
    side = 8 * DETAIL
    width = round(max(5.5, width_of(character, 7.5) + 1) * DETAIL)
    image = Image.new("RGBA", (width, side), f"{PANEL}00")
    draw, at, font = ImageDraw.Draw(image), (width / 2, 6 * DETAIL), _font(7.5)
    draw.text(at, character, PANEL, font, "ms", stroke_width=DETAIL * 3 // 4)
    draw.text(at, character, colour, font, "ms")
    return image.resize((side, side), Image.Resampling.BILINEAR)


def digit(character: str, colour: str) -> Image.Image:
    """One of the status bar's large figures, outlined to show on anything."""
    image = Canvas(16, 24).image
    at, font = (8 * DETAIL, 12 * DETAIL), _font(23)
    draw = ImageDraw.Draw(image)
    draw.text(at, character, PANEL, font, "mm", stroke_width=DETAIL * 3 // 2)
    draw.text(at, character, colour, font, "mm", stroke_width=1)
    return image


@functools.cache
def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * DETAIL)
