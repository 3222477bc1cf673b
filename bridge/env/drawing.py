"""Pictures of a game from above."""

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from bridge.env.environment import Image

Point = tuple[float, float]

FLOOR, WALL, TEXT = "#1f242b", "#66707d", "#f2f4f6"
LEARNER, OPPONENT, PROJECTILE, GOOD = "#4da3ff", "#ff5d5d", "#ffc043", "#52d681"

_LONGER_SIDE = 512
_BLOCK = 16  # video encoders want sides that are multiples of this
_CAPTION = 32
_FONT = ImageFont.load_default(15)


class TopDown:
    """A picture of the ground between two corners, drawn in the game's units with y upwards."""

    def __init__(self, low: Point, high: Point) -> None:
        spans = np.subtract(high, low)
        self._scale = _LONGER_SIDE / spans.max()
        width, height = (np.ceil(spans * self._scale / _BLOCK - 1e-9) * _BLOCK).astype(int).tolist()
        self._centre = (np.add(high, low) / 2).tolist()
        self._middle = width / 2, _CAPTION + height / 2
        self._image = Pillow.new("RGB", (width, _CAPTION + height), FLOOR)
        self._pen = ImageDraw.Draw(self._image)

    def box(self, low: Point, high: Point, colour: str) -> None:
        """Fills the rectangle between two corners."""
        (left, bottom), (right, top) = self._pixel(low), self._pixel(high)
        self._pen.rectangle((left, top, right, bottom), colour)

    def disc(self, centre: Point, radius: float, colour: str, *, hollow: bool = False) -> None:
        """Draws a circle, never too small to see."""
        (x, y), size = self._pixel(centre), max(3.0, radius * self._scale)
        corners = x - size, y - size, x + size, y + size
        self._pen.ellipse(corners, None if hollow else colour, colour, 2)

    def line(self, start: Point, end: Point, colour: str, width: int = 2) -> None:
        """Draws a line, `width` pixels wide."""
        self._pen.line((self._pixel(start), self._pixel(end)), colour, width)

    def label(self, centre: Point, text: str, colour: str = TEXT) -> None:
        """Writes a few letters at a place."""
        self._pen.text(self._pixel(centre), text, colour, _FONT, "mm")

    def finish(self, caption: str) -> Image:
        """The picture, under one line of text."""
        self._pen.rectangle((0, 0, self._image.width, _CAPTION - 1), "black")
        self._pen.text((8, _CAPTION / 2), caption, TEXT, _FONT, "lm")
        return np.array(self._image)

    def _pixel(self, point: Point) -> Point:
        return (
            self._middle[0] + (point[0] - self._centre[0]) * self._scale,
            self._middle[1] - (point[1] - self._centre[1]) * self._scale,
        )
