"""A human's visit to an engine, with the same daemon and a page beside each."""

import contextlib
import gc
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from bridge.arena.experiment import Experiment
from bridge.daemon.server import Daemon, serve
from bridge.daemon.session import Session
from bridge.daemon.settings import Settings
from bridge.loop import in_background
from bridge.play.game import Game
from bridge.play.opponents import session_name
from bridge.play.page import PlayPage
from bridge.storage import recording
from bridge.web.server import Page, serve_page
from bridge.web.sessions import SessionsPage

P = TypeVar("P", bound=Page)

DAY = 86_400.0


@dataclass(frozen=True)
class Visit:
    """The engine runs on the calling thread, where Ctrl+C reaches it."""

    settings: Settings
    experiment: Experiment
    port: int = 0
    spectate: bool = False

    def in_browser(self, *, launch: bool) -> None:
        def play_page(daemon: Daemon) -> PlayPage:
            return PlayPage(Game(daemon, self.experiment, automatic=self.spectate), daemon.sessions)

        with self._hosted(play_page) as (_, page, url):
            if launch:  # some browsers do not return until they are closed
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            page.game.run()

    def in_quake2(self, folder: Path | None, seed: int | None) -> None:
        from bridge.play import quake2
        from quake2_quagent.viewer import client

        client.check(folder)
        with self._hosted(SessionsPage) as (daemon, _, _):
            quake2.play(
                daemon.address,
                seed=seed,
                session=session_name(),
                experiment=self.experiment,
                spectate=self.spectate,
                folder=folder,
            )

    def in_ut2004(self, folder: Path | None, seed: int | None) -> None:
        from bridge.ut2004.folder import Folder
        from bridge.ut2004.server import run_server

        Folder.open(folder).check_ready()
        with self._hosted(SessionsPage) as (daemon, _, _):
            run_server(
                folder,
                self.experiment if self.spectate else replace(self.experiment, duration=DAY),
                daemon.address,
                seed=seed,
                session=session_name(),
                token=None,
                speed=1.0,
                human=not self.spectate,
                on_ready=lambda advice: print(advice, flush=True),
            )

    @contextlib.contextmanager
    def _hosted(self, make_page: Callable[[Daemon], P]) -> Iterator[tuple[Daemon, P, str]]:
        @contextlib.asynccontextmanager
        async def serve_both() -> AsyncIterator[tuple[Daemon, P, str]]:
            async with serve(self.settings) as daemon:
                daemon.sessions.on_release.append(self._report)
                async with serve_page(page := make_page(daemon), self.port) as url:
                    yield daemon, page, url

        with in_background(serve_both()) as (daemon, page, url):
            gc.freeze()  # a full collection would stall the game while it walks the compiler
            with contextlib.suppress(KeyboardInterrupt):  # the ordinary way to leave
                print(f"page at {url}", flush=True)
                if self.settings.record:
                    print(f"Recording to {self.settings.record}.", file=sys.stderr)
                print("Ctrl+C saves and quits.", file=sys.stderr)
                yield daemon, page, url

    def _report(self, session: Session) -> None:
        score, name, folder = session.score(), session.setup.name, self.settings.record
        if not score or score.overall.fitness is None:
            return
        shots = f"{score.overall.shots:.0f} shot{'s' * (score.overall.shots != 1)}"
        line = f"{name}: {session.spec}, {shots}, fitness {score.overall.fitness:.3f}"
        with contextlib.suppress(
            OSError, UnicodeError
        ):  # a closed or narrow pipe must not stop play
            print(f"{line}, {recording.path_for(folder, name)}" if folder else line, flush=True)
