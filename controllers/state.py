"""State as named arrays, which is all that saving and restoring need."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from controllers.errors import ControllerError
from controllers.problem import State

A = TypeVar("A", bound=NDArray[Any])


class Saveable(Protocol):
    def state(self) -> State: ...
    def restore(self, state: State) -> None: ...


def prefixed(prefix: str, state: State) -> State:
    return {f"{prefix}.{name}": array for name, array in state.items()}


def under(prefix: str, state: State) -> State:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in state.items() if name.startswith(start)}


class Stateful:
    """Saves and restores the arrays given to `keep`, whose first axis is the agent."""

    def __init__(self) -> None:
        self._arrays: State = {}
        self._bounds: dict[str, int] = {}
        self._parts: dict[str, Saveable] = {}

    def keep(self, name: str, array: A, *, below: int | None = None) -> A:
        """Adds an array, to be changed in place only.

        Kernels do not check indices, so an array that holds any must give their bound as `below`.
        """
        self._arrays[name] = array
        if below is not None:
            self._bounds[name] = below
        return array

    def keep_part(self, name: str, part: Saveable) -> None:
        self._parts[name] = part

    def state(self) -> State:
        """A copy of everything that the future depends on."""
        state = {name: array.copy() for name, array in self._arrays.items()}
        for name, part in self._parts.items():
            state |= prefixed(name, part.state())
        return state

    def restore(self, state: State) -> None:
        """Takes the state of as many agents, or of one, which is then copied to all."""
        for name, array in self._arrays.items():
            if not self._fits(name, state):
                raise ControllerError(
                    f"The saved array {name!r} does not fit this controller; "
                    "use the controller and parameters that it was saved with."
                )
            np.copyto(array, state[name])
        for name, part in self._parts.items():
            part.restore(under(name, state))

    def _fits(self, name: str, state: Mapping[str, NDArray[Any]]) -> bool:
        ours, saved = self._arrays[name], state.get(name)
        if saved is None or saved.dtype != ours.dtype:
            return False
        if saved.shape not in (ours.shape, (1, *ours.shape[1:])):
            return False
        bound = self._bounds.get(name)
        return bound is None or bool(((saved >= 0) & (saved < bound)).all())
