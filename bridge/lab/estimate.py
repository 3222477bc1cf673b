"""Means over runs, with 95% intervals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit


@dataclass(frozen=True)
class Estimate:
    mean: float
    """NaN if there are no values."""
    margin: float
    """Half the width of Student's 95% interval; NaN if there are fewer than two values."""
    count: int

    @classmethod
    def of(cls, values: Iterable[float | None]) -> Self:
        """None and NaN stand for a run that has no such figure."""
        array = np.array(list(values), np.float64)
        array = array[~np.isnan(array)]
        count = len(array)
        if count < 2:
            return cls(float(array[0]) if count else math.nan, math.nan, count)
        margin = stdtrit(count - 1, 0.975) * array.std(ddof=1) / math.sqrt(count)
        return cls(float(array.mean()), float(margin), count)

    @property
    def low(self) -> float:
        return self.mean - self.margin

    @property
    def high(self) -> float:
        return self.mean + self.margin

    def __str__(self) -> str:
        if self.count < 2:
            return f"{self.mean:.3f}" if self.count else "-"
        return f"{self.mean:.3f}±{self.margin:.3f}"
