"""The paper's pictures: a policy on its map, and the error by trial."""

from collections.abc import Mapping

import numpy as np
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.special import expit

from bridge.quagent.chart import ARROWS, BLOCKED, FRINGE, MOVES, TELEPORTER, UNKNOWN, PolicyChart
from quake2_quagent.plan import DATA, DROP, KRYPTONITE, WALL

_GROUND = {
    WALL: ("wall", "#4b5160"),
    FRINGE: ("fringe", "#b9ecb4"),
    DROP: ("cliff", "#e2574c"),
    BLOCKED: ("unreachable", "#f3b9a5"),
    TELEPORTER: ("teleporter", "#c9b3f5"),
    DATA: ("useful item", "#a8d4ff"),
    KRYPTONITE: ("harmful item", "#8e2a6b"),
    UNKNOWN: ("unknown", "#e4e6ea"),
}
_PATH = "#3b7dd8"
_UTILITY = LinearSegmentedColormap.from_list("utility", ["#c81e1e", "#c9a227", "#12803c"])
_STEEPNESS = 3  # spreads utilities between -1 and 1 over most of the colours
_MOST_NUMBERS = 150
_MOST_ARROWS = 200 * 200


def draw_chart(chart: PolicyChart, title: str = "") -> Figure:
    """Arrows coloured by the sigmoid of utility, over walls, fringe, cliffs and the path walked."""
    height, width = len(chart.map), len(chart.map[0])
    inches = min(0.9, max(8, min(16, max(height, width) / 5)) / max(height, width))
    size = max(width * inches, 4) + 1.8, max(height * inches, 2.5) + 1.5
    figure = Figure(size, dpi=120, layout="compressed")
    axes = figure.subplots()
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="x (units)", ylabel="y (units)")

    symbols = np.array([list(row) for row in chart.map])
    utilities = np.array(chart.utilities, float)
    colours = _UTILITY(expit(_STEEPNESS * utilities))[..., :3]
    ground = np.ones((height, width, 3)) if symbols.size <= _MOST_ARROWS else colours.copy()
    legend: list[Artist] = []
    for symbol, (label, colour) in _GROUND.items():
        if (symbols == symbol).any():
            ground[symbols == symbol] = to_rgb(colour)
            legend.append(Patch(color=colour, label=label))
    (west, north), step = chart.origin, chart.spacing
    x, y = np.meshgrid(west + step * np.arange(width), north - step * np.arange(height))
    edges = x.min() - step / 2, x.max() + step / 2, y.min() - step / 2, y.max() + step / 2
    axes.imshow(ground, extent=edges, interpolation="nearest")

    corner = x[chart.start] - 0.33 * step, y[chart.start] + 0.33 * step
    legend += axes.plot(*corner, marker="$S$", ls="", color="black", zorder=4, label="start")
    if chart.path:
        legend += axes.plot(*np.array(chart.path).T, color=_PATH, alpha=0.4, lw=1, label="path")
        legend += axes.plot(*chart.path[-1], "o", color=_PATH, mec="white", zorder=4, label="bot")
    if symbols.size <= _MOST_ARROWS:
        policy = np.array(chart.policy)
        for arrow, (down, right) in zip(ARROWS, MOVES, strict=True):
            here = policy == arrow
            axes.quiver(
                *(x[here], y[here], right, -down),
                color=np.where(np.isnan(utilities[here, None]), 0.5, colours[here]),
                units="xy",
                scale=1 / (0.55 * step),
                width=0.08 * step,
                headwidth=3.5,
                headlength=3,
                headaxislength=2.8,
                pivot="middle",
                zorder=3,
            )
    if symbols.size <= _MOST_NUMBERS and inches > 0.5:
        for cell in zip(*np.nonzero(np.isfinite(utilities)), strict=True):
            ink = "white" if ground[cell].mean() < 0.55 else "black"
            place = x[cell], y[cell] - 0.4 * step
            axes.text(*place, f"{utilities[cell]:.3f}", ha="center", va="center", size=8, c=ink)

    marks = np.array([-1, -0.5, 0, 0.5, 1])
    bar = figure.colorbar(ScalarMappable(cmap=_UTILITY), ax=axes, label="utility")
    bar.set_ticks(expit(_STEEPNESS * marks).tolist(), labels=[f"{mark:g}" for mark in marks])
    if legend:
        columns = 4 if size[0] < 9 else len(legend)
        figure.legend(handles=legend, loc="outside lower center", ncols=columns, frameon=False)
    return figure


def draw_errors(errors: Mapping[int, float], title: str = "") -> Figure:
    """The curve of the RMS error by trial."""
    figure = Figure((7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.plot(list(errors), list(errors.values()), color=_PATH, lw=1.2)
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="trials", ylabel="RMS error in utility", xlim=(0, None), ylim=(0, None))
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return figure
