"""A task as users name it: `duel,opponent=veteran`, `gym:CartPole-v1` or `my.py:Task`."""

import inspect
import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from bridge.env import Environment
from bridge.env.engines import Launch, Playable
from bridge.errors import BridgeError
from bridge.storage.resolving import with_brains
from bridge.tasks.errors import TaskError, blame
from bridge.tasks.task import Task
from controllers import ControllerError
from controllers.loading import plugins
from controllers.loading.naming import Named
from controllers.loading.spec import label_of, with_controllers
from controllers.parameters import flag, suggestion, whole
from quake2_quagent.errors import Quake2Error

ENTRY_POINTS = "tickbridge.tasks"
GYMNASIUM = "gym:"
MAX_GAMES = 1_000_000

BUILT_INS = {
    "dodge": "bridge.arena.environment:Dodge",
    "aim": "bridge.tasks.aim:Aim",
    "gather": "bridge.tasks.gather:Gather",
    "navigate": "bridge.tasks.navigate:Navigate",
    "duel": "bridge.tasks.duel:Duel",
    "deathmatch": "bridge.tasks.deathmatch:Deathmatch",
}


@dataclass(frozen=True, eq=False)
class TaskSpec(Named):
    """All that it takes to make a task: its name or class, and its parameters."""

    @property
    def label(self) -> str:
        """Its name in a table."""
        return label_of(self)

    def settled(self) -> Self:
        """Checked, with its values spelled in one way and the brains that it names read."""
        spec = with_brains(self.typed_for(self.task_class()))
        _ = spec.build().problem
        return spec

    def without_opponents(self) -> Self:
        """With every player a learner, unless the parameters say who plays."""
        given = {key.partition(".")[0] for key, _ in self.parameters}
        task: Any = self.build()
        if given & {"opponent", "learners"} or getattr(task, "opponent", None) is None:
            return self
        return self.with_parameters({"learners": task.players})

    def task_class(self) -> Any:
        """The class that has the task's rules."""
        if self.code:
            return _checked(self.code, self.name)
        if self.name.startswith(GYMNASIUM):
            return pkgutil.resolve_name("bridge.tasks.gymnasium:GymnasiumTask")
        if self.name in BUILT_INS:
            return pkgutil.resolve_name(BUILT_INS[self.name])
        loaded = plugins.load(
            self.name, "task", group=ENTRY_POINTS, built_in=[*BUILT_INS, "gym:ID"]
        )
        return _checked(loaded, self.name)

    def build(self) -> Playable:
        """The task, with its parameters."""
        task_class: type[Playable] = self.task_class()
        make: Callable[..., Playable] = task_class
        given = dict(with_brains(self.typed_for(task_class)).parameters)
        if self.name.startswith(GYMNASIUM):
            return make(self.name.removeprefix(GYMNASIUM), **given)
        known = parameters_of(task_class)
        given = with_controllers(given, known)
        for key in sorted(given.keys() - known):
            cure = suggestion(key, known, f"it takes {', '.join(known) or 'none'}.")
            raise TaskError(f"The task {self.name} has no parameter {key!r}; {cure}")
        for key, value in given.items():
            _check_kind(key, value, known[key], _annotation(task_class, key))
        keywords = inspect.signature(task_class).parameters
        try:
            task = make(**{key: value for key, value in given.items() if key in keywords})
        except (BridgeError, ControllerError):
            raise
        except (ValueError, Quake2Error) as error:  # a parameter is out of its range
            raise TaskError(f"The task {self.label}: {str(error).rstrip('.')}.") from error
        except Exception as error:
            raise blame(error, task_class.__name__) from error
        vars(task).update({key: value for key, value in given.items() if key not in keywords})
        return task

    def open(self, games: int = 1, launch: Launch | None = None) -> Environment:
        """An environment of that many games."""
        return self.build().open(whole("games", games, 1, MAX_GAMES), launch or Launch())


def parameters_of(task_class: Any) -> dict[str, Any]:
    """A task's parameters and their defaults.

    They are those of its `__init__` or, without one, the numbers and texts in its body. Any `Task`
    also takes `seconds`, and one with an opponent takes `learners`.
    """
    keywords = inspect.signature(task_class).parameters.values()
    known = {p.name: p.default for p in keywords if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    if not issubclass(task_class, Task):
        return known
    if task_class.__init__ is object.__init__:
        bodies = (vars(base) for base in task_class.__mro__ if base not in Task.__mro__)
        names = (name for body in bodies for name in body if not name.startswith("_"))
        values = {name: getattr(task_class, name) for name in names}
        known = {
            name: value for name, value in values.items() if isinstance(value, int | float | str)
        }
    if task_class.opponent is not None:
        known.setdefault("opponent", task_class.opponent)
    if "opponent" in known:
        known.setdefault("learners", task_class.learners)
    return known | {"seconds": known.get("seconds", task_class.seconds)}


def _checked(loaded: Any, name: str) -> Any:
    if not (isinstance(loaded, type) and hasattr(loaded, "open")):
        raise TaskError(f"{name} must be a class derived from tickbridge.Task.")
    return loaded


def _annotation(task_class: Any, key: str) -> object:
    parameter = inspect.signature(task_class).parameters.get(key)
    return parameter and parameter.annotation


def _check_kind(key: str, value: object, default: object, annotation: object) -> None:
    """Refuses text where the default is a number, before the task's own code trips on it."""
    if isinstance(default, bool):
        flag(key, value)
    elif annotation in (int, "int") and not isinstance(value, int):
        raise TaskError(f"{key} must be a whole number, not {value!r}.")
    elif isinstance(default, int | float) and (
        not isinstance(value, int | float) or math.isnan(value)
    ):
        raise TaskError(f"{key} must be a number, not {value!r}.")
