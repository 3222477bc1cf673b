"""State as named arrays, which is all that saving and restoring need."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from controllers.errors import ControllerError
from controllers.problem import State

A = TypeVar("A", bound=NDArray[Any])


GENERATOR = "random"
"""The name under which a controller keeps its random generator. A copy draws its own."""


class Saveable(Protocol):
    """Whatever can be saved as named arrays."""

    def state(self) -> State:
        """A copy of everything that the future depends on."""

    def restore(self, state: State) -> None:
        """Takes back what `state` gave."""


def prefixed(prefix: str, state: State) -> State:
    """The same arrays, named as those of a part."""
    return {f"{prefix}.{name}": array for name, array in state.items()}


def under(prefix: str, state: State) -> State:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in state.items() if name.startswith(start)}


def of_agent(state: State, agent: int, agents: int) -> State:
    """The state of one among several independent agents, as if it had been alone."""
    own: State = {}
    # Plug-ins for one agent are saved as PART.count, and PART.AGENT.NAME for each one's arrays.
    crowds = {name.removesuffix(".count") for name in state if name.endswith(".count")}
    crowds = {crowd for crowd in crowds if not state[f"{crowd}.count"].ndim}
    for crowd in crowds:
        own |= {f"{crowd}.count": np.array(1)}
        own |= prefixed(f"{crowd}.0", under(f"{crowd}.{agent}", state))
    for name, array in state.items():
        if not name.startswith(tuple(f"{crowd}." for crowd in crowds)):
            own[name] = array[agent : agent + 1] if array.shape[:1] == (agents,) else array
    return own


def restore_but_generators(saveable: Saveable, state: State) -> None:
    """Takes over what was learned, but goes on drawing from its own seeds."""
    fresh = {k: v for k, v in saveable.state().items() if k.rpartition(".")[2] == GENERATOR}
    saveable.restore(state)
    if fresh:
        saveable.restore(saveable.state() | fresh)


class Stateful:
    """Saves and restores the arrays given to `keep`, whose first axis is the agent."""

    shared = False
    """Whether all agents train one policy. Its state then fits any number of them: where that
    number differs, the arrays that have a row for each agent start afresh."""
    agents: int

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
        """Adds an object that saves itself."""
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
            if self._fits(name, state):
                np.copyto(array, state[name])
            elif not (self.shared and self._differs_in_rows(name, state)):
                raise ControllerError(
                    f"The saved array {name!r} does not fit this controller; "
                    "use the controller and parameters that it was saved with."
                )
        for name, part in self._parts.items():
            part.restore(under(name, state))

    def _differs_in_rows(self, name: str, state: State) -> bool:
        ours, saved = self._arrays[name].shape, np.shape(state.get(name, 0))
        return ours[:1] == (self.agents,) and saved[1:] == ours[1:] and saved not in ((), ours)

    def _fits(self, name: str, state: Mapping[str, NDArray[Any]]) -> bool:
        ours, saved = self._arrays[name], state.get(name)
        if saved is None or saved.dtype != ours.dtype:
            return False
        if saved.shape != ours.shape and (self.shared or saved.shape != (1, *ours.shape[1:])):
            return False
        bound = self._bounds.get(name)
        return bound is None or bool(((saved >= 0) & (saved < bound)).all())
