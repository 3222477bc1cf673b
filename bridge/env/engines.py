"""The table of engines. Each one's code is imported only when it is used."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from bridge.env.environment import Environment
from bridge.errors import BridgeError
from controllers.parameters import suggestion
from controllers.problem import Problem


@dataclass(frozen=True)
class Launch:
    """How engines are to be started on the machine that plays."""

    quake2_folder: Path | None = None
    ut2004_folder: Path | None = None
    speed: float = 1.0
    """UT2004's, in times real time."""
    real_time: bool = False
    """Whether to keep to the wall clock, so that people can join."""


class Playable(Protocol):
    """A task with its parameters settled."""

    @property
    def engine(self) -> str:
        """The name of the engine that runs it."""

    @property
    def problem(self) -> Problem:
        """What a controller of it is told."""

    def open(self, games: int, launch: Launch) -> Environment:
        """An environment of that many games."""


@dataclass(frozen=True)
class Engine:
    """What runs a game. The texts are the paths of functions."""

    name: str
    checker: str | None = None
    """Takes a `Launch`, and raises unless the engine works here."""
    arena: str | None = None
    """A module with `UNITS`, `check` and `open_physics`, if dodge runs on it in our process."""
    connector: str | None = None
    """Plays dodge against a daemon, for an engine that has the rules itself."""
    attack: str | None = None
    """Takes a `bridge.play.attack.Attack`, and lets a human be the attacker in dodge."""
    batches: bool = False
    """Whether each game depends on its own seed alone, so that runs may share an environment."""

    def check(self, launch: Launch) -> None:
        """Raises, with the cure, unless the engine can be started here."""
        if self.checker:
            pkgutil.resolve_name(self.checker)(launch)

    def load_arena(self) -> Any:
        """The module of its dodge arena."""
        if not self.arena:
            raise BridgeError(
                f"{self.name} has no arena that runs in this process; use {' or '.join(ARENAS)}, "
                "or tickbridge/Remote-v0 for an engine that connects."
            )
        return pkgutil.resolve_name(self.arena)


ENGINES = {
    engine.name: engine
    for engine in (
        Engine(
            "mock", arena="bridge.arena.mock", attack="bridge.play.attack:in_browser", batches=True
        ),
        Engine(
            "quake2",
            "bridge.arena.quake2:check_installed",
            arena="bridge.arena.quake2",
            attack="bridge.play.attack:in_quake2",
        ),
        Engine(
            "ut2004",
            "bridge.ut2004.engine:check",
            connector="bridge.ut2004.engine:connect",
            attack="bridge.play.attack:in_ut2004",
        ),
        Engine("gymnasium"),
    )
}
ARENAS = [name for name, engine in ENGINES.items() if engine.arena]


def find_engine(name: str) -> Engine:
    """The engine of that name."""
    if name not in ENGINES:
        cure = suggestion(str(name), ENGINES, f"use one of {', '.join(ENGINES)}.")
        raise BridgeError(f"There is no engine {name!r}; {cure}")
    return ENGINES[name]
