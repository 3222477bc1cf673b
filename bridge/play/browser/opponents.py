"""Whom the page may choose to play against."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from pathlib import Path

from bridge.daemon.server import Daemon, serve
from bridge.daemon.session import Session
from bridge.logs import printable
from bridge.play.sessions import OpponentSettings
from bridge.protocol.errors import Code
from bridge.storage.brain import Brain
from bridge.web.mind import Mind
from controllers import Spec
from controllers.loading.catalogue import find

DODGERS = "planner", "sarn-40", "sarn-hand", "q-learning", "strafe", "random", "idle"
"""The built-in controllers that are always in the list."""


@dataclass(frozen=True)
class Opponent:
    """An entry in the page's list."""

    label: str
    summary: str
    settings: OpponentSettings
    """For its daemon. Only the brain's own entry has a `brain`."""
    key: str
    """Equal for the same opponent in another start of `play`."""

    @property
    def from_file(self) -> bool:
        """Whether it starts from a brain, and not from nothing."""
        return bool(self.settings.brain or self.settings.controller.brain)


def opponents(settings: OpponentSettings, seed: int | None) -> list[Opponent]:
    """The command line's choice first, then the built-in controllers. `seed` is the user's own."""
    found, given = [], settings.controller
    for spec in dict.fromkeys([given, replace(given, brain=None, alias=None), *map(Spec, DODGERS)]):
        key = f"{spec} --actions {settings.actions}" + ("" if seed is None else f" --seed {seed}")
        if not spec.built_in:  # the same name means other code in another folder
            key += f" in {str(Path.cwd())!a}"
        if isinstance(spec.brain, Brain):
            key += f" from {spec.brain.header.revision}"
        own = replace(settings, controller=spec, brain=None)
        found.append(Opponent(printable(spec.label), _summary(spec), own, key))
    if brain := settings.brain:
        key = ascii(str(brain.resolve()))
        found.insert(0, Opponent(printable(brain.name), str(settings.controller), settings, key))
    return found


def _summary(spec: Spec) -> str:
    if spec.brain:
        return str(spec)
    built_in = find(spec.name)
    return built_in.summary.partition(";")[0] if built_in else "your plug-in"


@dataclass(frozen=True)
class Inspection:
    """A look inside a session, after its latest tick."""

    session: str
    ticks: int
    mind: Mind
    brain_file: Path | None
    """Where its learner is really being saved."""


class OpponentDaemon:
    """One opponent's daemon, as other threads may use it."""

    def __init__(self, daemon: Daemon) -> None:
        self.address = daemon.address
        self.inspection: Inspection | None = None
        self._sessions = daemon.sessions
        self._loop = asyncio.get_running_loop()
        self._failures: dict[str, str] = {}
        daemon.sessions.on_release.append(self._note_ending)

    def take_failure(self, session: str) -> str | None:
        """What a session's controller has raised, which the wire does not tell."""
        return self._failures.pop(session, None)

    def inspect(self, session: str) -> None:
        """Has `inspection` renewed between two ticks, on the thread that the controller acts on."""
        self._loop.call_soon_threadsafe(self._inspect, session)

    def _note_ending(self, session: Session) -> None:
        if session.ending and session.ending.reason == Code.CONTROLLER_FAILED:
            self._failures[session.name] = session.ending.detail

    def _inspect(self, name: str) -> None:
        lease, last = self._sessions.leases.get(name), self.inspection
        if lease and not (last and (last.session, last.ticks) == (name, lease.session.ticks)):
            session = lease.session
            brain_file = self._sessions.brain_file(session)
            self.inspection = Inspection(name, session.ticks, Mind.of(session), brain_file)


@contextlib.asynccontextmanager
async def serve_opponent(opponent: Opponent) -> AsyncIterator[OpponentDaemon]:
    """Serves one opponent on the running loop, for the length of the block."""
    async with serve(opponent.settings) as daemon:
        yield OpponentDaemon(daemon)
