"""A task as users name it: `duel,opponent=veteran`, `gym:CartPole-v1` or `my.py:Task`."""

import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from bridge.env import Environment
from bridge.env.engines import Launch, Playable
from bridge.errors import BridgeError
from bridge.storage.resolving import with_brains
from controllers.loading import plugins
from controllers.loading.naming import Named
from controllers.loading.spec import label_of, with_controllers
from controllers.parameters import suggestion, whole

ENTRY_POINTS = "tickbridge.tasks"
GYMNASIUM = "gym:"
MAX_GAMES = 1_000_000

BUILT_INS = {"dodge": "bridge.arena.environment:Dodge"}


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
        spec.build()
        return spec

    def without_opponents(self) -> Self:
        """With every player a learner, unless the parameters say who plays."""
        given = {key.partition(".")[0] for key, _ in self.parameters}
        task: Any = self.build()
        if given & {"opponent", "learners"} or not hasattr(task, "learners"):
            return self
        return self.with_parameters({"learners": task.players})

    def task_class(self) -> Any:
        """The class that has the task's rules."""
        if self.code:
            return self.code
        if self.name.startswith(GYMNASIUM):
            return pkgutil.resolve_name("bridge.tasks.gymnasium:GymnasiumTask")
        if self.name in BUILT_INS:
            return pkgutil.resolve_name(BUILT_INS[self.name])
        return plugins.load(self.name, "task", group=ENTRY_POINTS, built_in=[*BUILT_INS, "gym:ID"])

    def build(self) -> Playable:
        """The task, with its parameters."""
        task_class: type[Playable] = self.task_class()
        make: Callable[..., Playable] = task_class
        given = dict(with_brains(self.typed_for(task_class)).parameters)
        if self.name.startswith(GYMNASIUM):
            return make(self.name.removeprefix(GYMNASIUM), **given)
        known = {p.name: p.default for p in inspect.signature(task_class).parameters.values()}
        given = with_controllers(given, known)
        for key in sorted(given.keys() - known):
            cure = suggestion(key, known, f"it takes {', '.join(known) or 'none'}.")
            raise BridgeError(f"The task {self.name} has no parameter {key!r}; {cure}")
        return make(**given)

    def open(self, games: int = 1, launch: Launch | None = None) -> Environment:
        """An environment of that many games."""
        return self.build().open(whole("games", games, 1, MAX_GAMES), launch or Launch())
