"""A controller as users name it: `sarn-80,aging=0.001` or `my.py:Dodger,caution=2`."""

import contextlib
import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from controllers.base import BatchController, Controller, Discretiser, Stimulant
from controllers.errors import ControllerError
from controllers.loading import adapters, catalogue
from controllers.parameters import number, suggestion
from controllers.problem import Problem

DEFAULT = "sarn-40"
ENTRY_POINTS = "tickbridge.controllers"
PERIODS = (0.01, 10.0)

Value = bool | int | float | str

_SOCKETS = {"stimulant": Stimulant, "states": Discretiser}


@dataclass(frozen=True)
class Spec:
    name: str
    parameters: tuple[tuple[str, Value], ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads the text alone: nothing is imported or run."""
        # A file's path may hold commas of its own.
        in_file = re.match(r"[^=]*\.py:\w+", text)
        name = in_file[0] if in_file else text.partition(",")[0]
        parameters: dict[str, Value] = {}
        for piece in filter(str.strip, text[len(name) :].split(",")):
            key, _, value = (part.strip() for part in piece.partition("="))
            if not key.isidentifier() or not value or key in parameters:
                raise ControllerError(
                    f"{piece!r} in {text!r} is no parameter; give each once, as name=value."
                )
            parameters[key] = _value(value)
        return cls(name.strip(), tuple(sorted(parameters.items())))

    def __str__(self) -> str:
        pairs = ((k, str(v).lower() if isinstance(v, bool) else v) for k, v in self.parameters)
        return ",".join([self.name, *(f"{key}={value}" for key, value in pairs)])

    @property
    def built_in(self) -> bool:
        """Whether building this runs none but our own code, so that a file may name it."""
        return catalogue.find(self.name) is not None and self == self.without_plug_ins()

    def without_plug_ins(self) -> Self:
        return replace(self, parameters=tuple(p for p in self.parameters if p[0] not in _SOCKETS))

    def same_as(self, other: "Spec") -> bool:
        """Whether both name the same controller, wherever a plug-in's file now lies."""
        return self._identity() == other._identity()

    def check(self) -> None:
        """Loads the code and checks the parameters' names, without building anything."""
        given = dict(self.parameters)
        if built_in := catalogue.find(self.name):
            known = built_in.defaults(plugged=built_in.socket in given)
            for key in sorted(given.keys() - known):
                cure = suggestion(key, known, f"it takes {', '.join(known)}.")
                raise ControllerError(f"{self.name} has no parameter {key!r}; {cure}")
            self.plug_in_classes()
            return
        (plug_in,) = self.plug_in_classes()
        try:
            adapters.bind(plug_in, (None, None), self._arguments(plug_in))
        except TypeError as error:
            raise ControllerError(
                f"{self.name} cannot be built ({error}); its __init__ must take "
                "(problem, seed) and the parameters given."
            ) from error

    def plug_in_classes(self) -> list[type[Any]]:
        """The user's classes that this names."""
        if catalogue.find(self.name):
            sockets = ((str(v), _SOCKETS[k]) for k, v in self.parameters if k in _SOCKETS)
            return [adapters.load_class(name, base) for name, base in sockets]
        naming = {"group": ENTRY_POINTS, "built_in": catalogue.BUILT_INS}
        return [adapters.load_class(self.name, Controller, BatchController, **naming)]

    def lacks_state_hook(self, problem: Problem) -> bool:
        """Whether this is a plug-in controller that would forget all when it is saved."""
        if catalogue.find(self.name):
            return False
        (plug_in,) = self.plug_in_classes()
        if adapters.overrides(plug_in, "state") or issubclass(plug_in, Controller):
            return not adapters.overrides(plug_in, "state")
        try:
            return not self.build(problem, [0]).state()  # a batch may `keep` its arrays instead
        except Exception:  # it is made for another problem
            return False

    def build(
        self, problem: Problem, seeds: Sequence[int], *, frozen: bool = False
    ) -> BatchController:
        """A batch with an independent agent for each seed."""
        self.check()
        given = dict(self.parameters)
        if built_in := catalogue.find(self.name):
            controller = built_in.build(self.name, problem, seeds, given)
        else:
            (plug_in,) = self.plug_in_classes()
            arguments = self._arguments(plug_in)
            if issubclass(plug_in, Controller):
                controller = adapters.Controllers(plug_in, problem, seeds, **arguments)
            else:
                batch = adapters.make(plug_in, problem, seeds, arguments)
                controller = adapters.CheckedBatch(batch, problem, seeds)
        controller.period = number("period", given.get("period", controller.period), *PERIODS)
        controller.frozen = frozen
        return controller

    def _arguments(self, plug_in: type[Any]) -> dict[str, Value]:
        """The parameters for a plug-in's constructor, which need not know of `period`."""
        wanted = inspect.signature(plug_in).parameters
        return {key: value for key, value in self.parameters if key != "period" or key in wanted}

    def _identity(self) -> list[Value]:
        parts = [self.name, *(part for pair in self.parameters for part in pair)]
        folder = r"^.*[/\\](?=[^/\\]*\.py:\w+$)"
        return [re.sub(folder, "", part) if isinstance(part, str) else part for part in parts]


def for_stored(stored: str, given: Spec | None, holder: str) -> Spec:
    """The controller to open stored state with. Only the user's own choice can name code."""
    spec = Spec.parse(stored)
    if given is not None and given.same_as(spec):
        return given
    if given is not None:
        raise ControllerError(
            f"{holder} was made with the controller {stored!r}, not {str(given)!r}; "
            "give that one instead."
        )
    if not spec.built_in:
        raise ControllerError(
            f"{holder} was made with the plug-in {stored!r}; "
            "if you trust that code, name it again with --controller."
        )
    return spec


def _value(text: str) -> Value:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)
