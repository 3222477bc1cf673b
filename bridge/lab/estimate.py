"""Means over runs, with 95% intervals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit


@dataclass(frozen=True)
class Estimate:
    """A mean of independent values, and how far it may be off."""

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
        """The interval's lower end."""
        return self.mean - self.margin

    @property
    def high(self) -> float:
        """The interval's upper end."""
        return self.mean + self.margin

    def __str__(self) -> str:
        return format(self)

    def __format__(self, options: str) -> str:
        """With three decimals, or one from 10 up. The option "+" asks for a sign."""
        decimals = 1 if abs(self.mean) >= 10 else 3
        mean = f"{self.mean:{options}.{decimals}f}" if self.count else "-"
        return f"{mean}±{self.margin:.{decimals}f}" if self.count > 1 else mean
