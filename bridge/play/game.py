"""The game behind the page: one duel after another, run only while somebody plays."""

import contextlib
import math
import queue
import time
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NoReturn

from bridge.arena.experiment import Experiment
from bridge.client.link import Link
from bridge.client.session import hello_from
from bridge.daemon.server import Daemon
from bridge.errors import BridgeError
from bridge.play import commands
from bridge.play.duel import Duel, Scene
from bridge.play.opponents import opponents, session_name

# Time without a player would pad the fitness and the recording.
UNWATCHED = 1.0
"""The game stops this many seconds after a page last looked at it."""
QUIET = 20.0
"""It also stops after this many game seconds without a shot."""

_WAKE_EVERY = 0.05


class Phase(StrEnum):
    STARTING = "starting"
    RUNNING = "running"
    PAUSED = "paused"
    WAITING = "waiting"
    """For the next shot."""


@dataclass(frozen=True)
class View:
    phase: Phase
    opponent: int
    scene: Scene | None = None


class Game:
    """`run` takes a thread for itself. Any other thread may call `look` and `obey`."""

    def __init__(self, daemon: Daemon, experiment: Experiment, *, automatic: bool = False) -> None:
        self.experiment = experiment
        self.opponents = opponents(daemon.sessions.settings)
        self._daemon = daemon
        self._commands: queue.SimpleQueue[commands.Command] = queue.SimpleQueue()
        self._view = View(Phase.STARTING, 0)
        self._looked_at = -math.inf
        self._automatic = automatic
        self._paused = False
        self._active_at = 0.0

    def look(self) -> View:
        self._looked_at = time.monotonic()
        return self._view

    def obey(self, command: commands.Command) -> None:
        self._commands.put(command)

    def run(self) -> NoReturn:
        """Plays until the thread is interrupted."""
        opponent = 0
        while True:
            self._view = View(Phase.STARTING, opponent)
            with self._connect(opponent) as link:
                duel = Duel(self.experiment, link)
                try:
                    opponent = self._play(duel, opponent)
                except (KeyboardInterrupt, SystemExit):
                    with contextlib.suppress(BridgeError):
                        duel.finish()
                    raise
                duel.finish()

    def _connect(self, opponent: int) -> Link:
        sessions, chosen = self._daemon.sessions, self.opponents[opponent]
        sessions.controller, sessions.use_brain = chosen.controller, chosen.has_brain
        hello = hello_from("mock", self.experiment, real_time=True)
        return Link(self._daemon.address, replace(hello, human=True, session=session_name()))

    def _play(self, duel: Duel, opponent: int) -> int:
        """Returns the next opponent."""
        duel.automatic, self._paused, self._active_at = self._automatic, False, 0.0
        while True:
            phase = self._phase(duel)
            moving = phase is Phase.RUNNING and time.monotonic() - self._looked_at < UNWATCHED
            if moving:
                duel.step()
            self._view = View(phase, opponent, duel.scene())
            match self._next_command(0 if moving else _WAKE_EVERY):
                case None:
                    continue
                case commands.Fire(target):
                    duel.fire(target)
                case commands.Pause(on):
                    self._paused = on
                case commands.Heal(on):
                    duel.healing = on
                case commands.Automatic(on):
                    duel.automatic = self._automatic = on
                case commands.Switch(chosen) if chosen in range(len(self.opponents)):
                    return chosen
                case commands.Reset():
                    # The same controller without the brain comes next in the list.
                    return opponent + self.opponents[opponent].has_brain
            self._active_at = duel.time

    def _phase(self, duel: Duel) -> Phase:
        if self._paused:
            return Phase.PAUSED
        quiet = not duel.automatic and duel.time - self._active_at > QUIET
        return Phase.WAITING if quiet else Phase.RUNNING

    def _next_command(self, seconds: float) -> commands.Command | None:
        try:
            return self._commands.get(timeout=seconds)
        except queue.Empty:
            return None
