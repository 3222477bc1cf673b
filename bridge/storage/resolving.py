"""Lets a brain stand wherever a controller is named."""

import os
from dataclasses import replace
from pathlib import Path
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
    named = Spec("brain", (), None, given) if isinstance(given, Brain) else Spec.of(given)
    named = named.with_parameters(parameters)
    if isinstance(given, Brain):
        brain = given
    elif named.name.endswith(SUFFIX):
        brain = Brain.read(Path(named.name))
    else:
        return with_brains(named).settled()
    changes = dict(named.parameters)
    if "agent" in changes:
        brain = brain.agent(changes.pop("agent"))
    learner = Spec.of(changes.pop("code", None) or _own_name(brain, named.name), **changes)
    return replace(from_brain(brain, learner), alias=Named(named.name, named.parameters))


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
        is_brain = isinstance(value, Brain) or str(value).partition(",")[0].endswith(SUFFIX)
        if is_brain and key in parameters and key.rpartition(".")[2] in NESTED:
            inside = [name for name in parameters if name.startswith(f"{key}.")]
            changes = {name.removeprefix(f"{key}."): parameters.pop(name) for name in inside}
            parameters[key] = resolve_controller(value, **changes)
    return replace(named, parameters=tuple(parameters.items()))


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
