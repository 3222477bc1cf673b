"""The look of every figure."""

import io
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

from bridge.lab.estimate import Estimate
from bridge.logs import printable

PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#7b3fa0", "#8c564b", "#a3a500", "#d6204b", "#00a5b5", "#253c78"),
)
INK, GREY = "#222222", "#8d8d8d"

_COLOURS = {
    "idle": INK,
    "random": GREY,
    "sarn-40": PALETTE[0],
    "q-learning": PALETTE[1],
    "sarn-hand": PALETTE[2],
    "sarn-80": PALETTE[3],
    "sarn-120": PALETTE[4],
    "strafe": PALETTE[7],
    "planner": PALETTE[6],
    "ppo": PALETTE[9],
}

_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler("color", PALETTE),
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "lines.linewidth": 1.6,
    "lines.markersize": 3.5,
    # So that text stays text, which can be searched and edited.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


def colours(controllers: Iterable[str]) -> dict[str, str]:
    """A built-in controller always has the same colour; the others get the ones left over."""
    names = list(dict.fromkeys(controllers))
    spare = [colour for colour in PALETTE if colour not in _COLOURS.values()]
    spare += [
        colour for name, colour in _COLOURS.items() if name not in names and colour in PALETTE
    ]
    others = [name for name in names if name not in _COLOURS]
    return _COLOURS | {name: spare[i % len(spare)] for i, name in enumerate(others)}


def literal(text: str, longest: int = 60) -> str:
    """A user's text as a label: neither mathematics nor endless."""
    text = printable(text)
    if len(text) > longest:
        text = f"{text[:20]}…{text[21 - longest :]}"
    return text.replace("$", r"\$")


class Chart:
    """A figure with a grid of panels. Draw within `with`, then take `png` or `images`."""

    images: dict[str, bytes]
    """The file of each format."""

    def __init__(
        self,
        rows: int = 1,
        columns: int = 1,
        *,
        height: float = 3.4,
        formats: Sequence[str] = ("png",),
        **grid: Any,
    ) -> None:
        self._layout = rows, columns, height, grid
        self._formats = formats
        self._style = matplotlib.rc_context(_SETTINGS)

    @property
    def png(self) -> bytes:
        """The figure as a PNG."""
        return self.images["png"]

    def __enter__(self) -> list[Axes]:
        self._style.__enter__()
        rows, columns, height, grid = self._layout
        self.figure = Figure((8.6, height), dpi=120, layout="constrained")
        return list(self.figure.subplots(rows, columns, squeeze=False, **grid).flat)

    def legend(self, title: str | None = None) -> None:
        """One for all the panels, to their right."""
        lines = {
            str(artist.get_label()): artist
            for axes in self.figure.axes
            for artist in axes.lines
            if not str(artist.get_label()).startswith("_child")
        }
        self.figure.legend(lines.values(), lines, loc="outside right upper", title=title)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self.images = {name: render(self.figure, name) for name in self._formats}
        finally:
            self._style.__exit__(None, None, None)


def band(axes: Axes, x: ArrayLike, estimates: Sequence[Estimate], **line: Any) -> None:
    """A line through the means, in a band for their 95% intervals."""
    means, margins = np.array([(e.mean, e.margin) for e in estimates]).reshape(-1, 2).T
    (drawn,) = axes.plot(x, means, **line)
    colour = drawn.get_color()
    axes.fill_between(x, means - margins, means + margins, color=colour, alpha=0.15, linewidth=0)


def render(figure: Figure, file_format: str = "png") -> bytes:
    """As a file of that format."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a user's name in another script
        figure.savefig(file, format=file_format)
    return file.getvalue()
