"""The opponents behind the page. One is played at a time, and the others wait as they were left."""

import contextlib
import itertools
import math
import queue
import re
import time
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NoReturn, Self

import structlog

from bridge.arena.experiment import Experiment
from bridge.client.link import Link
from bridge.client.session import hello_from
from bridge.errors import BridgeError
from bridge.loop import in_background
from bridge.play.browser import commands
from bridge.play.browser.bookmark import BookmarkFile
from bridge.play.browser.match import DodgeMatch, Scene
from bridge.play.browser.notes import Notes, brain_notes, session_notes
from bridge.play.browser.opponents import Inspection, Opponent, OpponentDaemon, serve_opponent
from bridge.play.sessions import print_score, session_name
from controllers import ControllerError
from controllers.seeds import nth_seed

log = structlog.get_logger()

# Time without a player would pad the fitness and the recording.
UNWATCHED = 1.0
"""The clock stops this many seconds after a page last looked."""
QUIET = 20.0
"""It also stops after this many game seconds without a shot."""

_WAKE_EVERY = 0.05


class Phase(StrEnum):
    """Whether the clock runs, or else why not."""

    STARTING = "starting"
    RUNNING = "running"
    PAUSED = "paused"
    WAITING = "waiting"
    """For the next shot."""
    FAILED = "failed"


@dataclass(frozen=True)
class LobbyView:
    """All that the page shows at one moment."""

    phase: Phase
    opponent: int
    notes: Notes = Notes()  # noqa: RUF009
    scene: Scene | None = None
    inspection: Inspection | None = None
    failure: str | None = None


@dataclass(frozen=True)
class _OpenMatch:
    match: DodgeMatch
    link: Link
    brain_existed: bool
    notes: Notes | None
    """None for the brain's opponent, whose notes change with the file that it is saved in."""


class Lobby:
    """The list of opponents, each with a daemon and a match once it has been chosen.

    Use it in a `with` block. `run` takes that thread; any other may call `look` and `obey`.
    """

    def __init__(
        self,
        opponents: list[Opponent],
        experiment: Experiment,
        bookmark_file: BookmarkFile,
        *,
        automatic: bool,
    ) -> None:
        self.opponents = opponents
        self.experiment = experiment
        self._file, self._bookmark = bookmark_file, bookmark_file.bookmark
        last = self._bookmark.chosen.get(opponents[0].key)
        self._chosen = next((i for i, o in enumerate(opponents) if o.key == last), 0)
        self._cleanup = contextlib.ExitStack()
        self._daemons: dict[int, OpponentDaemon] = {}
        self._matches: dict[int, _OpenMatch] = {}
        self._seeds = (nth_seed(opponents[0].settings.seed, n) for n in itertools.count())
        self._commands: queue.SimpleQueue[commands.Command] = queue.SimpleQueue()
        self._view = LobbyView(Phase.STARTING, self._chosen)
        self._looked_at = -math.inf
        self._automatic = automatic

    def __enter__(self) -> Self:
        self._daemon()  # so that a folder which cannot be written is refused before the page opens
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanup:
            for opponent in list(self._matches):
                self._end_match(opponent)

    def look(self) -> LobbyView:
        """The latest view. The clock runs only while somebody looks."""
        self._looked_at = time.monotonic()
        return self._view

    def obey(self, command: commands.Command) -> None:
        """Queues a command from the page."""
        self._commands.put(command)

    def run(self) -> NoReturn:
        """Plays until the thread is interrupted. An opponent that fails ends only its own match."""
        while True:
            try:
                command = self._play(self._open_match())
            except (BridgeError, ControllerError) as error:
                failure = self._explain(error)
                self._end_match(self._chosen, failed=True)
                command = self._show_failure(failure)
            if isinstance(command, commands.Switch):
                self._chosen = command.opponent
                continue
            while self.opponents[self._chosen].from_file:
                self._chosen += 1  # the same controller without the brain
            self._end_match(self._chosen)
            self._bookmark.sessions.pop(self.opponents[self._chosen].key, None)

    def _daemon(self) -> OpponentDaemon:
        if self._chosen not in self._daemons:
            serving = in_background(serve_opponent(self.opponents[self._chosen]))
            self._daemons[self._chosen] = self._cleanup.enter_context(serving)
        return self._daemons[self._chosen]

    def _open_match(self) -> _OpenMatch:
        opponent, name = self.opponents[self._chosen], session_name()
        brain = opponent.settings.brain
        if not brain:  # the file is the truth, since other commands write it too
            name = self._bookmark.sessions.setdefault(opponent.key, name)
        self._bookmark.chosen[self.opponents[0].key] = opponent.key
        self._file.save()
        if self._chosen not in self._matches:
            self._view = LobbyView(Phase.STARTING, self._chosen)
            hello = hello_from("mock", self.experiment, real_time=True)
            hello = replace(hello, human=True, session=name, seed=next(self._seeds))
            link = Link(self._daemon().address, hello)
            unused = self.opponents[0].settings.brain
            notes = session_notes(
                opponent.settings, resumed=link.welcome.resumed, unused_brain=unused
            )
            self._matches[self._chosen] = _OpenMatch(
                DodgeMatch(self.experiment, link),
                link,
                brain_existed=bool(brain and brain.exists()),
                notes=None if brain else notes,
            )
        return self._matches[self._chosen]

    def _end_match(self, opponent: int, *, failed: bool = False) -> None:
        if ended := self._matches.pop(opponent, None):
            with ended.link, contextlib.suppress(BridgeError):
                if not failed:
                    ended.match.finish()
            settings = self.opponents[opponent].settings
            print_score(ended.match.welcome.session, settings, ended.match.tally())

    def _play(self, current: _OpenMatch) -> commands.Switch | commands.Reset:
        match, paused, active_at = current.match, False, current.match.time
        while True:
            match.automatic = self._automatic
            quiet = not match.automatic and match.time - active_at > QUIET
            phase = Phase.PAUSED if paused else Phase.WAITING if quiet else Phase.RUNNING
            moving = phase is Phase.RUNNING and time.monotonic() - self._looked_at < UNWATCHED
            if moving:
                match.step()
            self._view = self._view_of(current, phase)
            match command := self._next_command(0 if moving else _WAKE_EVERY):
                case None:
                    continue
                case commands.Trigger():
                    match.fire(command)
                case commands.Pause(on):
                    paused = on
                case commands.Heal(on):
                    match.healing = on
                case commands.Automatic(on):
                    self._automatic = on
                case commands.Switch() | commands.Reset():
                    return command
            active_at = match.time

    def _view_of(self, current: _OpenMatch, phase: Phase) -> LobbyView:
        scene, daemon = current.match.scene(), self._daemon()
        daemon.inspect(scene.session)
        inspection = daemon.inspection
        if not inspection or inspection.session != scene.session:
            return LobbyView(Phase.STARTING, self._chosen)
        notes = current.notes or brain_notes(
            self.opponents[self._chosen].settings,
            existed=current.brain_existed,
            saved_in=inspection.brain_file,
        )
        return LobbyView(phase, self._chosen, notes, scene, inspection)

    def _explain(self, error: Exception) -> str:
        current = self._matches.get(self._chosen)
        if current and (raised := self._daemon().take_failure(current.match.welcome.session)):
            return f"{raised.rstrip('.')}. The terminal shows the traceback."
        return re.sub(r"^The daemon said \w+: ", "", str(error))

    def _show_failure(self, failure: str) -> commands.Switch | commands.Reset:
        log.error("cannot play", opponent=self.opponents[self._chosen].label, reason=failure)
        self._view = LobbyView(Phase.FAILED, self._chosen, failure=failure)
        while True:
            match command := self._next_command(_WAKE_EVERY):
                case commands.Switch() | commands.Reset():
                    return command
                case commands.Pause(on=False):  # a click on the arena
                    return commands.Switch(self._chosen)

    def _next_command(self, seconds: float) -> commands.Command | None:
        try:
            command = self._commands.get(timeout=seconds)
        except queue.Empty:
            return None
        places = range(len(self.opponents))
        unknown = isinstance(command, commands.Switch) and command.opponent not in places
        return None if unknown else command
