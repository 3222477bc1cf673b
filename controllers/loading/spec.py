"""A controller as users name it: `sarn-80,aging=0.001` or `my.py:Dodger,caution=2`."""

import inspect
import pkgutil
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

from typing_extensions import override

from controllers.base import BatchController, Controller, Discretiser, Stimulant
from controllers.errors import ControllerError
from controllers.loading import adapters, catalogue
from controllers.loading.naming import Named, read_value, spell
from controllers.parameters import number, suggestion
from controllers.problem import Problem

ENTRY_POINTS = "tickbridge.controllers"
PERIODS = (0.01, 10.0)
NESTED = ("dodge", "opponent")
"""The parameters, of built-in controllers and of tasks, whose value is a controller."""

_SOCKETS = {"stimulant": Stimulant, "states": Discretiser}


class Learned(Protocol):
    """What a controller has learned before, such as a brain."""

    def start(self, controller: BatchController) -> None:
        """Makes a new controller a copy of it, which draws from its own seeds."""


@dataclass(frozen=True, eq=False)
class Spec(Named):
    """All that it takes to build a controller: its name, its parameters and what it starts from."""

    brain: Learned | None = None
    alias: Named | None = None
    """What the user called it, if that was a brain's file."""

    @property
    def label(self) -> str:
        """Its name in a table. In a stored file it is `str(spec)`, which never names a brain."""
        return label_of(self.alias or self)

    @property
    def built_in(self) -> bool:
        """Whether building this runs none but our own code, so that a file may name it."""
        return not any(self._foreign_code())

    @property
    def shared(self) -> bool:
        """Whether the agents of a run train one policy. This loads the code."""
        inner = (value for key, value in self._arguments().items() if key in NESTED)
        own = getattr(self._learner_class(), "shared", False)
        return own or any(isinstance(each, Spec) and each.shared for each in inner)

    @override
    def with_parameters(self, changes: Mapping[str, Any]) -> Self:
        alias = self.alias and self.alias.with_parameters(changes)
        return replace(super().with_parameters(changes), alias=alias)

    @override
    def with_texts(self, texts: Mapping[str, str]) -> Self:
        own = {key: read_value(text) for key, text in texts.items() if "." not in key}
        return super().with_texts(texts).with_parameters(own if catalogue.find(self.name) else {})

    def without_plug_ins(self) -> Self:
        """A built-in with its own parts in place of the user's."""
        foreign = {key.partition(".")[0] for key in self._foreign_code()}
        kept = (pair for pair in self.parameters if pair[0].partition(".")[0] not in foreign)
        return replace(self, parameters=tuple(kept))

    def same_as(self, other: "Spec") -> bool:
        """Whether both name the same controller, wherever a plug-in's file now lies."""
        return self._identity() == other._identity()

    def check(self) -> None:
        """Loads the code and checks the parameters' names, without building anything."""
        if built_in := self._catalogued():
            given = self._arguments()
            known = built_in.defaults(plugged=built_in.socket in given)
            for key in sorted(given.keys() - known):
                cure = suggestion(key, known, f"it takes {', '.join(known)}.")
                raise ControllerError(f"{self.name} has no parameter {key!r}; {cure}")
            for inner in given.keys() & NESTED:
                given[inner].check()
            if built_in is catalogue.ONNX:
                pkgutil.resolve_name("controllers.onnx_policy:open_model")(self.name)
            self.plug_in_classes()
            return
        try:
            adapters.bind(self._learner_class(), (None, None), self._arguments())
        except TypeError as error:
            raise ControllerError(
                f"{self.name} cannot be built ({error}); its __init__ must take "
                "(problem, seed) and the parameters given."
            ) from error

    def settled(self) -> Self:
        """Checked, and with its values spelled in one way, so that equal ones get one label."""
        self.check()
        return replace(self.typed_for(self._learner_class()), alias=self.alias)

    def plug_in_classes(self) -> list[type[Any]]:
        """The user's classes that this names."""
        if not self._catalogued():
            return [self._learner_class()]
        given = self._arguments()
        sockets = (
            adapters.load_class(given[key], _SOCKETS[key]) for key in given.keys() & _SOCKETS
        )
        inner = (given[key].plug_in_classes() for key in given.keys() & NESTED)
        return [*sockets, *(plug_in for classes in inner for plug_in in classes)]

    def lacks_state_hook(self, problem: Problem) -> bool:
        """Whether this is a plug-in controller that would forget all when it is saved."""
        if self._catalogued():
            return False
        plug_in = self._learner_class()
        if adapters.overrides(plug_in, "state") or issubclass(plug_in, Controller):
            return not adapters.overrides(plug_in, "state")
        try:
            return not self.build(problem, [0]).state()  # a batch may `keep` its arrays instead
        except Exception:  # it is made for another problem
            return False

    def build(
        self, problem: Problem, seeds: Sequence[int], *, frozen: bool = False
    ) -> BatchController:
        """The controller, with an agent for each seed."""
        self.check()
        arguments, seeds = self._arguments(), [int(seed) for seed in seeds]
        if built_in := self._catalogued():
            controller = built_in.build(self.name, problem, seeds, arguments)
        elif issubclass(plug_in := self._learner_class(), Controller):
            controller = adapters.Controllers(plug_in, problem, seeds, **arguments)
        else:
            batch = adapters.make(plug_in, problem, seeds, arguments)
            controller = adapters.CheckedBatch(batch, problem, seeds)
        period = read_value(spell(dict(self.parameters).get("period", controller.period)))
        controller.period, controller.frozen = number("period", period, *PERIODS), frozen
        if self.brain:
            self.brain.start(controller)
        return controller

    def _catalogued(self) -> catalogue.BuiltIn | None:
        return None if self.code else catalogue.find(self.name)

    def _learner_class(self) -> Any:
        if built_in := self._catalogued():
            return pkgutil.resolve_name(built_in.learner)
        known = [*catalogue.BUILT_INS, "FILE.brain", "FILE.onnx"]
        naming = {"group": ENTRY_POINTS, "built_in": known}
        return adapters.load_class(self.code or self.name, Controller, BatchController, **naming)

    def _arguments(self) -> dict[str, Any]:
        """The parameters for the constructor. A plug-in's need not know of `period`."""
        learner = self._learner_class()
        if self._catalogued():
            return with_controllers(dict(self.parameters), catalogue.keywords(learner))
        wanted, typed = inspect.signature(learner).parameters, self.typed_for(learner).parameters
        return {key: value for key, value in typed if key != "period" or key in wanted}

    def _foreign_code(self) -> Iterator[str]:
        """The parameters that name code or files of the user's, and "name" if the name does."""
        if not self._catalogued() or self.name.endswith(".onnx"):
            yield "name"
        for key, value in self.flattened():
            last = key.rpartition(".")[2]
            if isinstance(value, int | float):  # a plug-in may well take `states=20`
                continue
            if last in _SOCKETS or (last in NESTED and not _is_built_in(value)):
                yield key

    def _identity(self) -> dict[str, object]:
        folder = r"^.*[/\\](?=[^/\\]*\.(py:\w+|onnx)$)"
        pairs = ("", self.name), *self.flattened()
        return {key: read_value(re.sub(folder, "", spell(value))) for key, value in pairs}

    @override
    def _key(self) -> tuple[object, ...]:
        return *super()._key(), self.label, id(self.brain)


def _is_built_in(value: object) -> bool:
    return isinstance(value, str) and Spec.parse(value).built_in


def label_of(named: Named) -> str:
    """A name with its parameters, in which a brain goes by its file."""
    aliases = {k: v.alias for k, v in named.parameters if isinstance(v, Spec) and v.alias}
    return str(named.with_parameters(aliases))


def with_controllers(parameters: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The same parameters, with a `Spec` for each controller and its dotted ones inside it."""
    arguments = dict(parameters)
    for key in defaults.keys() & NESTED:
        inside = [name for name in arguments if name.startswith(f"{key}.")]
        if inside or key in arguments:
            changes = {name.removeprefix(f"{key}."): arguments.pop(name) for name in inside}
            texts = {name: value for name, value in changes.items() if isinstance(value, str)}
            arguments[key] = Spec.of(arguments.get(key, defaults[key]), **changes).with_texts(texts)
    return arguments


def default_for(problem: Problem) -> Spec:
    """The controller for a user who names none."""
    return Spec("planner" if problem.is_dodge else "ppo")


def for_stored(stored: str, given: Spec | None, holder: str, *, overriding: bool = False) -> Spec:
    """The controller to open stored state with. Only the user's own choice can name code.

    Parameters that the user leaves out are the stored ones; with `overriding`, others may differ.
    """
    spec = Spec.parse(stored)
    if given is None and spec.built_in:
        return spec
    if given is not None:
        ours, theirs = given._identity(), spec._identity()
        code = {"" if key == "name" else key for key in spec._foreign_code()} | {""}
        if any(
            ours[key] != theirs.get(key) for key in (code & ours.keys() if overriding else ours)
        ):
            raise ControllerError(
                f"{holder} was made with the controller {stored!r}, not {str(given)!r}; "
                "give that one instead."
            )
        if code <= ours.keys():
            return given.with_parameters({k: v for k, v in spec.parameters if k not in ours})
    raise ControllerError(
        f"{holder} was made with the plug-in {stored!r}; "
        "if you trust that code, name it again with --controller."
    )
