"""Runs users' plug-ins as batches, and checks all that they return."""

import operator
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from controllers import plugins
from controllers.base import BatchController, Controller, Discretiser, PlugIn, Stimulant
from controllers.errors import ControllerError
from controllers.parameters import whole
from controllers.problem import Floats, Integers, Problem, State, Status
from controllers.state import prefixed

P = TypeVar("P", bound=PlugIn)

MAX_SIZE = 1_000_000


class PlugInError(ControllerError):
    """A plug-in broke its contract."""


def load_class(name: str, *bases: type, **naming: Any) -> Any:
    """Loads a plug-in that must derive from one of `bases`."""
    loaded = plugins.load(str(name), bases[0].__name__.lower(), **naming)
    if not (isinstance(loaded, type) and issubclass(loaded, bases)):
        raise ControllerError(
            f"{name} must be a class derived from controllers.{bases[0].__name__}."
        )
    return loaded


def _index(value: Any, count: int, plug_in: object) -> int:
    try:
        index = operator.index(value.item() if isinstance(value, np.generic) else value)
    except TypeError:
        index = -1
    if not 0 <= index < count:
        raise PlugInError(
            f"{type(plug_in).__name__} returned {value!r:.60}; "
            f"it must return a whole number from 0 to {count - 1}."
        )
    return index


def _numeric_copy(state: Any, plug_in: object) -> State:
    if isinstance(state, dict):
        arrays = {name: np.array(value, order="C") for name, value in state.items()}
        if all(
            isinstance(name, str) and array.dtype.kind in "biuf" and array.itemsize <= 8
            for name, array in arrays.items()
        ):
            return arrays
    raise PlugInError(
        f"{type(plug_in).__name__}.state() must return a dict from names to arrays of real numbers."
    )


class Crowd(Generic[P]):
    """An instance of a plug-in for each agent."""

    def __init__(
        self, plug_in: type[P], problem: Problem, seeds: Sequence[int], **parameters: Any
    ) -> None:
        self.members = [plug_in(problem, seed, **parameters) for seed in seeds]

    def state(self) -> State:
        state: State = {}
        for agent, member in enumerate(self.members):
            state |= prefixed(str(agent), _numeric_copy(member.state(), member))
        return state

    def restore(self, state: State) -> None:
        states: dict[str, State] = {}
        for key, array in state.items():
            agent, _, name = key.partition(".")
            states.setdefault(agent, {})[name] = array
        for index, member in enumerate(self.members):
            if own := states.get("0" if states.keys() == {"0"} else str(index)):
                member.restore({name: array.copy() for name, array in own.items()})


class Controllers(BatchController):
    def __init__(
        self,
        plug_in: type[Controller],
        problem: Problem,
        seeds: Sequence[int],
        /,
        **parameters: Any,
    ) -> None:
        super().__init__(problem, seeds)
        crowd = Crowd(plug_in, problem, seeds, **parameters)
        self.keep_part("agent", crowd)
        self.members = crowd.members
        self.period = self.members[0].period

    def act(
        self, observations: Floats, rewards: Floats, did: Integers, status: Integers
    ) -> Integers:
        # Copied, because a plug-in may well hold on to its observation.
        rows = zip(
            observations.copy(), rewards.tolist(), did.tolist(), status.tolist(), strict=True
        )
        for agent, (observation, reward, performed, stage) in enumerate(rows):
            member = self.members[agent]
            member.did, member.frozen, member.period = performed, self.frozen, self.period
            if stage < Status.TERMINATED:
                action = member.act(observation, 0.0 if stage == Status.FIRST else reward)
                self.actions[agent] = _index(action, self.problem.actions, member)
            else:
                member.end_episode(observation, reward, stage == Status.TRUNCATED)
                self.actions[agent] = 0
        return self.actions


class CheckedBatch(BatchController):
    """Stands between the daemon and a user's own batch controller."""

    def __init__(self, plug_in: BatchController, problem: Problem, seeds: Sequence[int]) -> None:
        super().__init__(problem, seeds)
        self._plug_in = plug_in
        self.period = plug_in.period

    def act(
        self, observations: Floats, rewards: Floats, did: Integers, status: Integers
    ) -> Integers:
        self._plug_in.frozen, self._plug_in.period = self.frozen, self.period
        actions = np.asarray(self._plug_in.act(observations, rewards, did, status))
        if (
            actions.shape != self.actions.shape
            or actions.dtype.kind not in "biu"
            or not 0 <= actions.min() <= actions.max() < self.problem.actions
        ):
            raise PlugInError(
                f"{type(self._plug_in).__name__} must return {self.agents} whole numbers "
                f"from 0 to {self.problem.actions - 1}."
            )
        self.actions[:] = actions
        return self.actions

    def state(self) -> State:
        return _numeric_copy(self._plug_in.state(), self._plug_in)

    def restore(self, state: State) -> None:
        self._plug_in.restore({name: array.copy() for name, array in state.items()})

    def insight(self, agent: int = 0) -> State:
        return _numeric_copy(self._plug_in.insight(agent), self._plug_in)


class Stimulants(Crowd[Stimulant]):
    def __init__(self, problem: Problem, seeds: Sequence[int], name: str) -> None:
        super().__init__(load_class(name, Stimulant), problem, seeds)
        size = whole(f"The size of {name}", getattr(self.members[0], "size", None), 1, MAX_SIZE)
        self.stimuli = np.zeros((len(seeds), size))

    def update(self, observations: Floats, status: Integers) -> None:
        for agent, member in enumerate(self.members):
            if status[agent] == Status.FIRST:
                member.reset()
            stimuli = np.asarray(member.stimuli(observations[agent].copy()), np.float64)
            if stimuli.shape != self.stimuli.shape[1:] or not np.isfinite(stimuli).all():
                raise PlugInError(
                    f"{type(member).__name__} must return {member.size} finite numbers."
                )
            self.stimuli[agent] = stimuli.clip(-1, 1)


class Discretisers(Crowd[Discretiser]):
    def __init__(self, problem: Problem, seeds: Sequence[int], name: str) -> None:
        super().__init__(load_class(name, Discretiser), problem, seeds)
        self.size = whole(
            f"The size of {name}", getattr(self.members[0], "size", None), 1, MAX_SIZE
        )
        self.indices = np.zeros(len(seeds), np.int64)

    def update(self, observations: Floats, status: Integers) -> None:
        for agent, member in enumerate(self.members):
            if status[agent] == Status.FIRST:
                member.reset()
            self.indices[agent] = _index(
                member.index(observations[agent].copy()), self.size, member
            )
