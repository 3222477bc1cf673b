"""Lets a brain stand wherever a controller is named."""

import os
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from bridge.storage.brain import Brain
from controllers import ControllerError, Spec
from controllers.loading.naming import Named
from controllers.loading.spec import NESTED, for_stored

N = TypeVar("N", bound=Named)

ControllerLike = str | os.PathLike[str] | type[Any] | Spec | Brain
"""A name with parameters, a brain or its file, or a class."""

SUFFIX = ".brain"


def resolve_controller(given: ControllerLike, /, **parameters: Any) -> Spec:
    """The controller that a user has named, checked, and with any brains read.

    After `FILE.brain`, `agent=N` picks one of several independent agents, `code=` names a plug-in's
    class, and other parameters override the brain's own.
    """
    if isinstance(given, Brain):  # it has no file to go by, and two must not get one name
        return _called(Named(f"brain-{given.digest()[:8]}").with_parameters(parameters), given)
    named = Spec.of(given, **parameters)
    if names_brain(named):
        return _called(Named(named.name, named.parameters), Brain.read(named.name))
    return with_brains(named).settled()


def names_brain(given: object) -> bool:
    """Whether what stands for a controller is a brain, or a brain's file."""
    if isinstance(given, str | os.PathLike | Spec):
        return Spec.of(given).name.endswith(SUFFIX)
    return isinstance(given, Brain)


def from_brain(brain: Brain, given: Spec | None = None) -> Spec:
    """The brain's controller, starting from it. `given` names a plug-in or overrides parameters."""
    spec = for_stored(brain.header.controller, given, "The brain", overriding=True).settled()
    if spec.built_in:
        _check_overrides(spec, brain)
    return replace(spec, brain=brain)


def with_brains(named: N) -> N:
    """Reads the brains given for parameters such as `opponent`, so that they can travel."""
    parameters = dict(named.parameters)
    for key, value in named.parameters:
        if key in parameters and key.rpartition(".")[2] in NESTED and names_brain(value):
            inside = [name for name in parameters if name.startswith(f"{key}.")]
            changes = {name.removeprefix(f"{key}."): parameters.pop(name) for name in inside}
            parameters[key] = resolve_controller(value, **changes)
    return replace(named, parameters=tuple(parameters.items()))


def _called(alias: Named, brain: Brain) -> Spec:
    """A brain's controller, under the name and with the parameters that the user gave."""
    changes = dict(alias.parameters)
    agent, code = changes.pop("agent", None), changes.pop("code", None)
    learner = Spec.of(code or _own_name(brain, alias.name), **changes)
    spec = from_brain(brain if agent is None else brain.agent(agent), learner)
    if agent is not None and spec.shared:
        raise ControllerError(f"All agents of {alias.name} share one policy; leave out agent=.")
    return replace(spec, alias=alias)


def _own_name(brain: Brain, file: str) -> str:
    stored = Spec.parse(brain.header.controller)
    if not Spec(stored.name).built_in:
        raise ControllerError(
            f"{file} was made with the plug-in {stored.name!r}; "
            f"if you trust that code, name it: {file},code={stored.name}"
        )
    return stored.name


def _check_overrides(spec: Spec, brain: Brain) -> None:
    """Refuses a parameter that decides the starting arrays, as the brain's replace them."""
    stored, problem = Spec.parse(brain.header.controller), brain.header.problem
    for key, value in set(spec.flattened()) - set(stored.parameters):
        before, after = (
            each.build(problem, [0]).state()
            for each in (stored, stored.with_parameters({key: value}))
        )
        if before.keys() != after.keys() or not all(
            np.array_equal(before[name], after[name], equal_nan=True) for name in before
        ):
            raise ControllerError(
                f"{key} was settled when the brain was made ({stored}), and cannot be changed; "
                "leave it out, or train a new brain."
            )
