"""Named numbers over the course of a session, in constant memory."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from controllers.problem import State
from controllers.state import prefixed, under

POINTS = 40
"""Once a curve has this many, each two become one."""
SHORT_POINTS = 10
MAX_NAMES = 64
FINAL_SHARE = 0.1


class ScoreCurves:
    """For each name, a sum and a count in each stretch of `span` ticks."""

    def __init__(self) -> None:
        self.span = 1
        self._ticks = 0
        self._sums: dict[str, list[list[float]]] = {}

    def add(self, name: str, total: float, count: float = 1.0) -> None:
        """Counts some values, given by their sum, in the present stretch."""
        if name in self._sums or len(self._sums) < MAX_NAMES:
            points = self._sums.setdefault(name, [])
            while len(points) <= self._ticks // self.span:
                points.append([0.0, 0.0])
            points[-1][0] += total
            points[-1][1] += count

    def advance(self) -> None:
        """Moves on by a tick."""
        self._ticks += 1
        if self._ticks >= POINTS * self.span:
            self.span *= 2
            for points in self._sums.values():
                points[:] = [_sum(points[i : i + 2]) for i in range(0, len(points), 2)]

    def means(self) -> dict[str, float]:
        """Each name's mean since the start."""
        means = {name: _mean(points) for name, points in self._sums.items()}
        return {name: mean for name, mean in means.items() if mean is not None}

    def final(self, name: str) -> float | None:
        """A name's mean in the last tenth or so of its curve."""
        points = self._sums.get(name, [])
        return _mean(points[-math.ceil(FINAL_SHARE * len(points)) :])

    def curve(self, name: str) -> tuple[float | None, ...]:
        """A name's mean in each stretch, or None where it had no value."""
        return tuple(_mean([point]) for point in self._sums.get(name, []))

    def clear(self) -> None:
        """Forgets all."""
        self.span, self._ticks, self._sums = 1, 0, {}

    def state(self) -> State:
        """The clock, and each name's sums and counts."""
        sums = {name: np.array(points) for name, points in self._sums.items()}
        return {"clock": np.array([self._ticks, self.span]), **prefixed("sums", sums)}

    def restore(self, state: State) -> None:
        """Takes back what `state` gave."""
        self._ticks, self.span = state["clock"].tolist()
        self._sums = {name: sums.tolist() for name, sums in sorted(under("sums", state).items())}


def shortened(curve: Sequence[float | None]) -> list[float]:
    """The same curve in ten points at most, without its gaps."""
    points = [point for point in curve if point is not None]
    size, count = len(points), min(len(points), SHORT_POINTS)
    return [
        rounded(fmean(points[i * size // count : (i + 1) * size // count])) for i in range(count)
    ]


def rounded(value: float) -> float:
    """To three decimals, or to three digits where those would show too little."""
    return round(value, 3) if abs(value) >= 0.1 else float(f"{value:.3g}")


def _sum(points: list[list[float]]) -> list[float]:
    return [sum(total for total, _ in points), sum(count for _, count in points)]


def _mean(points: list[list[float]]) -> float | None:
    total, count = _sum(points)
    return total / count if count else None
