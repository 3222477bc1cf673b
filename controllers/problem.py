"""All that a controller is told about its world."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from controllers.errors import ControllerError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Records = NDArray[Any]
Record = Any
"""One row of `Records`. In a kernel, its fields are attributes."""
State = dict[str, NDArray[Any]]

DODGE_INPUTS = ("p", "t", "y", "z")


class Status(IntEnum):
    """Where an agent's observation stands in its episode."""

    STEP = 0
    FIRST = 1
    """An episode starts, or ticks were lost: the reward and `did` mean nothing."""
    TERMINATED = 2
    """The last observation. Its reward counts, and the action that answers it is ignored."""
    TRUNCATED = 3
    """Likewise, but the episode was cut short."""


@dataclass(frozen=True)
class Problem:
    low: tuple[float, ...]
    high: tuple[float, ...]
    """Each input's usual range. Observations may lie outside it."""
    actions: int
    reward_scale: float = 1.0
    """The size of a large reward or penalty."""
    reward_neutral: float = 0.0
    """The reward that is neither good nor bad."""
    names: tuple[str, ...] = ()
    """The inputs' names, where they have any."""

    @property
    def inputs(self) -> int:
        return len(self.low)

    def require_dodge_inputs(self, controller: str) -> None:
        if self.names[:4] != DODGE_INPUTS or self.inputs < 4 or self.actions < 3:
            raise ControllerError(
                f"{controller} needs the dodge task's inputs (p, t, y, z); "
                "for other problems use sarn-40, planner or a plug-in."
            )
