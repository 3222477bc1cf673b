"""All that a controller is told about its world."""

import operator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from controllers.errors import ControllerError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Actions = NDArray[Any]
"""An action for each row: whole numbers where there is one discrete part, else a row of parts."""
Records = NDArray[Any]
Record = Any
"""One row of `Records`. In a kernel, its fields are attributes."""
State = dict[str, NDArray[Any]]

DODGE_INPUTS = ("p", "t", "y", "z")

_SCALES = ("low", "high", "reward_scale", "reward_neutral")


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
    """All that a controller is told: the observations, the action's parts and the reward's scale.

    An action has discrete parts, each an index below its size, and then continuous parts, each from
    -1 to 1. `Problem(low, high, (3, 2), continuous=1)` has actions such as `[2, 0, -0.25]`.
    """

    low: tuple[float, ...]
    high: tuple[float, ...]
    """Each input's usual range. Observations may lie outside it."""
    actions: int | tuple[int, ...] = ()
    """How many there are to choose from; or, for several discrete parts, the size of each."""
    reward_scale: float = 1.0
    """The size of a large reward or penalty."""
    reward_neutral: float = 0.0
    """The reward that is neither good nor bad."""
    names: tuple[str, ...] = ()
    """The inputs' names, where they have any."""
    continuous: int = 0
    """The number of continuous parts."""
    action_names: tuple[str, ...] = ()
    """The parts' names, where they have any."""

    def __post_init__(self) -> None:
        sizes = tuple(map(operator.index, np.ravel(self.actions).tolist()))
        settled = {
            "low": tuple(map(float, self.low)),
            "high": tuple(map(float, self.high)),
            "actions": sizes[0] if len(sizes) == 1 else sizes,
            "names": tuple(self.names),
            "continuous": operator.index(self.continuous),
            "action_names": tuple(self.action_names),
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)
        if min(sizes, default=1) < 1 or self.continuous < 0 or not (sizes or self.continuous):
            raise ControllerError("An action needs at least one part, and each part a choice.")

    @property
    def inputs(self) -> int:
        """The length of an observation."""
        return len(self.low)

    @property
    def discrete(self) -> tuple[int, ...]:
        """The size of each discrete part."""
        return self.actions if isinstance(self.actions, tuple) else (self.actions,)

    @cached_property
    def parts(self) -> int:
        """The number of an action's parts, of both kinds."""
        return len(self.discrete) + self.continuous

    @cached_property
    def one_choice(self) -> bool:
        """Whether an action is one discrete part, and so is given as a plain number."""
        return self.parts == 1 and not self.continuous

    @property
    def is_dodge(self) -> bool:
        """Whether the inputs and actions are those of the dodge task."""
        return self.names[:4] == DODGE_INPUTS and self.one_choice and self.discrete[0] >= 3

    def fits(self, other: "Problem") -> bool:
        """Whether what was learned on one holds on the other. Names count where both have them."""
        return not self.contrast(other)

    def contrast(self, other: "Problem") -> str:
        """The first way in which the other differs, in words for a message; empty if in none."""
        for aspect in "inputs", "actions", "continuous", "names", "action_names", *_SCALES:
            ours, theirs = getattr(self, aspect), getattr(other, aspect)
            if ours != theirs and (not aspect.endswith("names") or (ours and theirs)):
                return f"{aspect} {ours!s:.60}, not {theirs!s:.60}"
        return ""

    def idle_actions(self, rows: int) -> Actions:
        """Zeros, in the shape and type that the actions of this many rows have."""
        shape = (rows,) if self.one_choice else (rows, self.parts)
        return np.zeros(shape, np.float64 if self.continuous else np.int64)

    def read_actions(self, given: object, rows: int) -> Actions | None:
        """A copy of someone's actions in their proper form, or None if they are not valid.

        Continuous parts are cut to their range, as sampled ones often overshoot it.
        """
        try:
            array = np.asarray(given)
        except ValueError:
            return None
        if self.continuous == self.parts == 1 and array.shape == (rows,):
            array = array[:, None]
        if array.shape != ((rows,) if self.one_choice else (rows, self.parts)):
            return None
        if array.dtype.kind in "biu" and not self.continuous:
            actions = array.astype(np.int64, order="C")
            if rows == 1:  # so few numbers are checked much sooner without numpy
                chosen = actions.ravel().tolist()
                return actions if all(map(operator.contains, self._ranges, chosen)) else None
            # Seen as unsigned, negative ones are huge.
            return None if np.count_nonzero(actions.view(np.uint64) >= self._sizes) else actions
        if array.dtype.kind not in "biuf" or self.one_choice or not np.isfinite(array).all():
            return None
        indices, reals = array[:, : len(self._sizes)], array[:, len(self._sizes) :]
        if ((indices < 0) | (indices >= self._sizes) | (indices % 1 != 0)).any():
            return None
        actions = self.idle_actions(rows)
        actions[:] = np.concatenate([indices, reals.clip(-1, 1)], axis=1)
        return actions

    @cached_property
    def _ranges(self) -> tuple[range, ...]:
        return tuple(map(range, self.discrete))

    @cached_property
    def _sizes(self) -> NDArray[np.uint64]:
        return np.array(self.discrete, np.uint64)

    def describe_action(self) -> str:
        """What one action must be, in words for a message."""
        parts = [f"a whole number from 0 to {size - 1}" for size in self.discrete]
        if self.continuous:
            parts.append(f"{self.continuous} number(s) from -1 to 1")
        return parts[0] if self.parts == 1 else f"a list of {self.parts}: " + ", then ".join(parts)

    def choices(self, controller: str) -> int:
        """The number of actions, for a controller that takes one discrete part and no other."""
        if not self.one_choice:
            raise ControllerError(
                f"{controller} takes one discrete action, and this problem has "
                f"{len(self.discrete)} discrete and {self.continuous} continuous part(s); "
                "use ppo or a plug-in."
            )
        return self.discrete[0]

    def require_dodge_inputs(self, controller: str) -> None:
        """Refuses any other problem than dodge, in the name of a controller made for that."""
        if not self.is_dodge:
            raise ControllerError(
                f"{controller} needs the dodge task's inputs (p, t, y, z); "
                "for other problems use ppo, sarn-40, planner or a plug-in."
            )
