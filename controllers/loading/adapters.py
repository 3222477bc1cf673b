"""Runs users' plug-ins as batches, and checks all that they return."""

import dataclasses
import inspect
import operator
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from typing_extensions import override

from controllers.base import BatchController, Controller, Discretiser, PlugIn, Stimulant
from controllers.errors import ControllerError
from controllers.loading import plugins
from controllers.parameters import plain, whole
from controllers.problem import Actions, Floats, Integers, Problem, State, Status
from controllers.state import prefixed

P = TypeVar("P", bound=PlugIn)

MAX_SIZE = 1_000_000


class PlugInError(ControllerError):
    """A plug-in broke its contract."""


def load_class(name: object, *bases: type, **naming: Any) -> Any:
    """The plug-in that is given or named, which must derive from one of `bases`."""
    kind = bases[0].__name__.lower()
    loaded = name if isinstance(name, type) else plugins.load(str(name), kind, **naming)
    if not (isinstance(loaded, type) and issubclass(loaded, bases)):
        raise ControllerError(
            f"{name} must be a class derived from controllers.{bases[0].__name__}."
        )
    if overrides(loaded, "state") != overrides(loaded, "restore"):
        raise ControllerError(f"{name} must define both state() and restore(), or neither.")
    return loaded


def overrides(plug_in: type, method: str) -> bool:
    """Whether a plug-in has a method of its own in place of its base's."""
    base = BatchController if issubclass(plug_in, BatchController) else PlugIn
    return getattr(plug_in, method) is not getattr(base, method)


def bind(
    plug_in: type[Any], first: Sequence[object], parameters: dict[str, Any]
) -> inspect.BoundArguments:
    """The arguments for a plug-in's `__init__`, or a TypeError that says why there are none."""
    signature = inspect.signature(plug_in)
    if dataclasses.is_dataclass(plug_in) and "problem" not in signature.parameters:
        return signature.bind(**parameters)
    if overrides(plug_in, "__init__"):
        return signature.bind(*first, **parameters)
    for name in parameters:
        if not hasattr(plug_in, name):
            raise TypeError(f"it has no parameter or attribute {name!r}")
    return signature.bind(*first)


def make(plug_in: type[Any], problem: Problem, seed: Any, parameters: dict[str, Any]) -> Any:
    """An instance whose base is set up, whether or not its own `__init__` sees to that."""
    arguments, instance = bind(plug_in, (problem, seed), parameters), object.__new__(plug_in)
    base: Any = BatchController if isinstance(instance, BatchController) else PlugIn
    base.__init__(instance, problem, seed)
    plug_in.__init__(instance, *arguments.args, **arguments.kwargs)
    if not overrides(plug_in, "__init__"):
        vars(instance).update(parameters)
    return instance


def _index(value: Any, count: int, plug_in: object) -> int:
    try:
        index = operator.index(plain(value))  # type: ignore[arg-type]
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
        self, plug_in: type[P], problem: Problem, seeds: Sequence[int], /, **parameters: Any
    ) -> None:
        self.members: list[P] = [make(plug_in, problem, seed, parameters) for seed in seeds]

    def state(self) -> State:
        """Each instance's arrays, under its number."""
        state: State = {"count": np.array(len(self.members))}
        for agent, member in enumerate(self.members):
            # Through the class, since "state" is a likely name for an attribute.
            state |= prefixed(str(agent), _numeric_copy(type(member).state(member), member))
        return state

    def restore(self, state: State) -> None:
        """Takes the state of as many instances, or of one, which is then copied to all."""
        states: dict[str, State] = {}
        for key, array in state.items():
            agent, _, name = key.partition(".")
            states.setdefault(agent, {})[name] = array
        copies = np.array_equal(state.get("count", 0), 1)
        for index, member in enumerate(self.members):
            if own := states.get("0" if copies else str(index)):
                member.restore({name: array.copy() for name, array in own.items()})


class Controllers(BatchController):
    """A user's `Controller`, once for each agent."""

    def __init__(
        self,
        plug_in: type[Controller],
        problem: Problem,
        seeds: Sequence[int],
        /,
        **parameters: Any,
    ) -> None:
        super().__init__(problem, seeds)
        if getattr(plug_in, "shared", False):
            raise PlugInError(
                f"{plug_in.__name__} serves one agent, and so cannot be shared; "
                "derive it from BatchController."
            )
        crowd = Crowd(plug_in, problem, seeds, **parameters)
        self.keep_part("agent", crowd)
        self.members = crowd.members
        self.period, self.version = self.members[0].period, plug_in.version

    @override
    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        # Copied, because a plug-in may well hold on to what it is given.
        performed = did.tolist() if self.problem.one_choice else did.copy()
        rows = zip(observations.copy(), rewards.tolist(), status.tolist(), strict=True)
        for agent, (observation, reward, stage) in enumerate(rows):
            member = self.members[agent]
            member.did, member.frozen, member.period = performed[agent], self.frozen, self.period
            if stage < Status.TERMINATED:
                action = member.act(observation, 0.0 if stage == Status.FIRST else reward)
                self.actions[agent] = self._checked(action, member)
            else:
                member.end_episode(observation, reward, stage == Status.TRUNCATED)
                self.actions[agent] = 0
        return self.actions

    def _checked(self, action: object, member: Controller) -> object:
        problem = self.problem
        if problem.one_choice:
            return _index(action, problem.discrete[0], member)
        if (actions := problem.read_actions([action], 1)) is None:
            raise PlugInError(
                f"{type(member).__name__} returned {action!r:.60}; "
                f"it must return {problem.describe_action()}."
            )
        return actions[0]


class CheckedBatch(BatchController):
    """A user's `BatchController`, given arrays of its own and held to its contract."""

    def __init__(self, plug_in: BatchController, problem: Problem, seeds: Sequence[int]) -> None:
        super().__init__(problem, seeds)
        self._plug_in = plug_in
        self.period, self.shared, self.version = plug_in.period, plug_in.shared, plug_in.version

    @override
    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        self._plug_in.frozen, self._plug_in.period = self.frozen, self.period
        chosen = self._plug_in.act(observations.copy(), rewards.copy(), did.copy(), status.copy())
        if (actions := self.problem.read_actions(chosen, self.agents)) is None:
            raise PlugInError(
                f"{type(self._plug_in).__name__} must return {self.agents} action(s), "
                f"each {self.problem.describe_action()}."
            )
        self.actions = actions
        return actions

    @override
    def state(self) -> State:
        return _numeric_copy(type(self._plug_in).state(self._plug_in), self._plug_in)

    @override
    def restore(self, state: State) -> None:
        self._plug_in.restore({name: array.copy() for name, array in state.items()})

    @override
    def insight(self, agent: int = 0) -> State:
        return _numeric_copy(self._plug_in.insight(agent), self._plug_in)


class Stimulants(Crowd[Stimulant]):
    """A user's `Stimulant`, once for each agent."""

    def __init__(self, problem: Problem, seeds: Sequence[int], name: object) -> None:
        super().__init__(load_class(name, Stimulant), problem, seeds)
        size = whole(f"The size of {name}", getattr(self.members[0], "size", None), 1, MAX_SIZE)
        self.stimuli = np.zeros((len(seeds), size))

    def update(self, observations: Floats, status: Integers) -> None:
        """Asks each instance about its agent's observation."""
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
    """A user's `Discretiser`, once for each agent."""

    def __init__(self, problem: Problem, seeds: Sequence[int], name: object) -> None:
        super().__init__(load_class(name, Discretiser), problem, seeds)
        self.size = whole(
            f"The size of {name}", getattr(self.members[0], "size", None), 1, MAX_SIZE
        )
        self.indices = np.zeros(len(seeds), np.int64)

    def update(self, observations: Floats, status: Integers) -> None:
        """Asks each instance about its agent's observation."""
        for agent, member in enumerate(self.members):
            if status[agent] == Status.FIRST:
                member.reset()
            self.indices[agent] = _index(
                member.index(observations[agent].copy()), self.size, member
            )
