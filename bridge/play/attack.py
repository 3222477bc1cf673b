"""The dodge task with a human as the attacker: on a page, in Quake II or in UT2004."""

import contextlib
import gc
import math
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from bridge.arena.experiment import Experiment
from bridge.daemon.limits import Limits
from bridge.daemon.server import Daemon, serve
from bridge.daemon.session import Session
from bridge.daemon.settings import Settings
from bridge.errors import BridgeError
from bridge.loop import in_background
from bridge.play.browser.bookmark import open_bookmark
from bridge.play.browser.lobby import Lobby
from bridge.play.browser.opponents import opponents
from bridge.play.browser.page import PlayPage
from bridge.play.sessions import print_score, session_name
from bridge.storage.brain import choose_learner, starting_brain
from bridge.web.server import serve_page
from bridge.web.sessions import SessionsPage
from controllers.seeds import fresh_seed

DAY = 86_400.0


def recordings_folder() -> Path:
    """Where a human's games are recorded by default."""
    return platformdirs.user_data_path("tickbridge", appauthor=False) / "recordings"


def learner_settings(
    *,
    controller: str | None,
    actions: int | None,
    brain: Path | None,
    frozen: bool,
    seed: int | None,
    state: Path,
    record: Path | None,
) -> Settings:
    """The settings of a daemon that a human plays against."""
    return Settings(
        *choose_learner(controller, actions, starting_brain(brain, frozen=frozen)),
        seed=fresh_seed() if seed is None else seed,
        state=state,
        brain=brain,
        frozen=frozen,
        record=record,
        limits=Limits(idle_seconds=math.inf),  # a game may stay paused all night
    )


@dataclass(frozen=True)
class Attack:
    """A human's game against a learner, with a daemon and a page in the background.

    The engine runs on the calling thread, where Ctrl+C ends it.
    """

    settings: Settings
    experiment: Experiment
    seed: int | None = None
    """The user's own, if he gave one."""
    port: int | None = None
    """The page's; 0 takes a free one."""
    spectate: bool = False

    def in_browser(self, *, launch: bool) -> None:
        """Plays the mock on a page, going on from where the last such game stopped."""
        assert self.settings.state is not None
        with contextlib.ExitStack() as stack:
            file = stack.enter_context(open_bookmark(self.settings.state))
            choices = opponents(self.settings, self.seed)
            lobby = Lobby(choices, self.experiment, file, automatic=self.spectate)
            page = PlayPage(stack.enter_context(lobby))
            try:
                port = file.bookmark.port if self.port is None else self.port
                url = stack.enter_context(in_background(serve_page(page, port)))
            except BridgeError:
                if self.port is not None:
                    raise
                url = stack.enter_context(in_background(serve_page(page, 0)))
            file.bookmark.port = urlsplit(url).port or 0
            with self._announced(url):
                if launch:  # some browsers do not return until they are closed
                    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
                lobby.run()

    def in_quake2(self, folder: Path | None) -> None:
        """Plays in the real Quake II client."""
        from bridge.play import quake2
        from quake2_quagent.viewer import client

        client.check(folder)
        with self._daemon_with_page() as daemon:
            quake2.play(
                daemon.address,
                seed=self.seed,
                session=session_name(),
                experiment=self.experiment,
                spectate=self.spectate,
                folder=folder,
            )

    def in_ut2004(self, folder: Path | None) -> None:
        """Starts a UT2004 server, and prints how to join it."""
        from bridge.ut2004.folder import Folder
        from bridge.ut2004.server import run_server

        Folder.open(folder).check_ready()
        with self._daemon_with_page() as daemon:
            run_server(
                folder,
                self.experiment if self.spectate else replace(self.experiment, duration=DAY),
                daemon.address,
                seed=self.seed,
                session=session_name(),
                token=None,
                speed=1.0,
                human=not self.spectate,
                on_ready=lambda advice: print(advice, flush=True),
            )

    @contextlib.contextmanager
    def _daemon_with_page(self) -> Iterator[Daemon]:
        @contextlib.asynccontextmanager
        async def serve_both() -> AsyncIterator[tuple[Daemon, str]]:
            async with serve(self.settings) as daemon:
                daemon.sessions.on_release.append(self._report)
                async with serve_page(SessionsPage(daemon), self.port or 0) as url:
                    yield daemon, url

        with in_background(serve_both()) as (daemon, url), self._announced(url):
            yield daemon

    @contextlib.contextmanager
    def _announced(self, url: str) -> Iterator[None]:
        gc.freeze()  # a full collection would stall the game while it walks the compiler
        with contextlib.suppress(KeyboardInterrupt):  # the ordinary way to leave
            print(f"page at {url}", flush=True)
            if self.settings.record:
                print(f"Recording to {self.settings.record}.", file=sys.stderr)
            print("Ctrl+C saves and quits.", file=sys.stderr)
            yield

    def _report(self, session: Session) -> None:
        if score := session.score():
            print_score(session.setup.name, self.settings, score.overall)
