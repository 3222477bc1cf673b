"""The dodge task with a human as the attacker: on a page, in Quake II or in UT2004."""

import contextlib
import gc
import math
import pkgutil
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from bridge.arena.environment import Dodge
from bridge.arena.experiment import Experiment
from bridge.daemon import learners
from bridge.daemon.limits import Limits
from bridge.daemon.server import Daemon, serve
from bridge.daemon.session import Session
from bridge.daemon.settings import Settings
from bridge.dodge.codec import score_of
from bridge.dodge.task import BASIC_ACTIONS, dodge_problem
from bridge.env.engines import Launch, find_engine
from bridge.errors import BridgeError
from bridge.loop import in_background
from bridge.play.browser.bookmark import open_bookmark
from bridge.play.browser.lobby import Lobby
from bridge.play.browser.opponents import opponents
from bridge.play.browser.page import PlayPage
from bridge.play.sessions import OpponentSettings, print_score, session_name
from bridge.storage.brain import starting_brain
from bridge.storage.resolving import resolve_controller
from bridge.storage.store import state_folder
from bridge.tasks.catalogue import TaskSpec
from bridge.web.server import serve_page
from bridge.web.sessions import SessionsPage
from controllers.loading.catalogue import FIGHTERS
from controllers.seeds import fresh_seed

DEFAULT_EXPERIMENT = "yd"
DAY = 86_400.0

_FIGHT = "to fight it, name its task, as in: tickbridge play --task duel"


def recordings_folder() -> Path:
    """Where a human's games are recorded by default."""
    return platformdirs.user_data_path("tickbridge", appauthor=False) / "recordings"


def dodge_for(spec: TaskSpec, **options: object) -> tuple[Dodge, int | None]:
    """The task from its parameters and the options of the same names, and any number of actions."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & dict(spec.parameters).keys():
        raise BridgeError(f"Both --task and --{name} give the {name}; give it once.")
    given |= dict(spec.parameters)
    dodge = spec.with_parameters({"experiment": DEFAULT_EXPERIMENT} | given).build()
    assert isinstance(dodge, Dodge)
    return dodge, dodge.problem.discrete[0] if "actions" in given else None


def learner_settings(
    *,
    controller: str | None,
    actions: int | None,
    brain: Path | None,
    frozen: bool,
    seed: int | None,
    state: Path | None,
    record: Path | None,
) -> OpponentSettings:
    """The settings of a daemon that a human plays against."""
    given = Settings(resolve_controller(controller) if controller else None, actions)
    in_file = starting_brain(brain, frozen=frozen)
    saved = learners.named_brain(given, in_file)
    problem = dodge_problem(learners.actions_for(given, saved) or BASIC_ACTIONS)
    if saved:
        if not saved.header.problem.is_dodge and saved.header.problem.contrast(problem):
            raise BridgeError(f"The brain was not made for dodge; {_FIGHT} --controller FILE.brain")
        saved.check_problem(problem)
    spec = learners.spec_for_new(given, in_file, problem)
    if spec.name in FIGHTERS and not spec.code:
        raise BridgeError(f"{spec.name} cannot play dodge; {_FIGHT} --controller {spec.name}")
    return OpponentSettings(
        spec if in_file else given.controller or spec,
        problem.discrete[0],
        seed=fresh_seed() if seed is None else seed,
        state=state_folder(state),
        brain=brain,
        frozen=frozen,
        record=record,
        limits=Limits(idle_seconds=math.inf),  # a game may stay paused all night
    )


@dataclass(frozen=True)
class Attack:
    """A human's game against a learner, with a daemon and a page in the background."""

    settings: OpponentSettings
    experiment: Experiment
    launch: Launch
    seed: int | None
    """The user's own, if he gave one."""
    port: int | None
    """The page's; 0 takes a free one."""
    spectate: bool
    open_browser: bool

    def play(self, engine: str) -> None:
        """Runs the engine on the calling thread, until the human quits or presses Ctrl+C."""
        if not (attack := find_engine(engine).attack):
            raise BridgeError(f"Nobody can play dodge on {engine}; leave the engine out.")
        pkgutil.resolve_name(attack)(self)


def in_browser(attack: Attack) -> None:
    """Plays the mock on a page, going on from where the last such game stopped."""
    settings = attack.settings
    assert settings.state is not None
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(open_bookmark(settings.state))
        choices = opponents(settings, attack.seed)
        lobby = Lobby(choices, attack.experiment, file, automatic=attack.spectate)
        page = PlayPage(stack.enter_context(lobby))
        try:
            port = file.bookmark.port if attack.port is None else attack.port
            url = stack.enter_context(in_background(serve_page(page, port)))
        except BridgeError:
            if attack.port is not None:
                raise
            url = stack.enter_context(in_background(serve_page(page, 0)))
        file.bookmark.port = urlsplit(url).port or 0
        with _announced(settings, url):
            if attack.open_browser:  # some browsers do not return until they are closed
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            lobby.run()


def in_quake2(attack: Attack) -> None:
    """Plays in the real Quake II client."""
    from bridge.play import quake2
    from quake2_quagent.viewer import client

    client.check(attack.launch.quake2_folder)
    with _daemon_with_page(attack) as daemon:
        quake2.play(
            daemon.address,
            seed=attack.seed,
            session=session_name(),
            experiment=attack.experiment,
            spectate=attack.spectate,
            folder=attack.launch.quake2_folder,
        )


def in_ut2004(attack: Attack) -> None:
    """Starts a UT2004 server, and prints how to join it."""
    from bridge.ut2004 import engine

    engine.check(attack.launch)
    with _daemon_with_page(attack) as daemon:
        engine.connect(
            attack.experiment if attack.spectate else replace(attack.experiment, duration=DAY),
            daemon.address,
            attack.launch,
            seed=attack.seed,
            session=session_name(),
            token=None,
            human=not attack.spectate,
            on_ready=lambda advice: print(advice, flush=True),
        )


@contextlib.contextmanager
def _daemon_with_page(attack: Attack) -> Iterator[Daemon]:
    def report(session: Session) -> None:
        if score := score_of(session.codec):
            print_score(session.setup.name, attack.settings, score.overall)

    @contextlib.asynccontextmanager
    async def serve_both() -> AsyncIterator[tuple[Daemon, str]]:
        async with serve(attack.settings) as daemon:
            daemon.sessions.on_release.append(report)
            async with serve_page(SessionsPage(daemon), attack.port or 0) as url:
                yield daemon, url

    with in_background(serve_both()) as (daemon, url), _announced(attack.settings, url):
        yield daemon


@contextlib.contextmanager
def _announced(settings: OpponentSettings, url: str) -> Iterator[None]:
    gc.freeze()  # a full collection would stall the game while it walks the compiler
    with contextlib.suppress(KeyboardInterrupt):  # the ordinary way to leave
        print(f"page at {url}", flush=True)
        if settings.record:
            print(f"Recording to {settings.record}.", file=sys.stderr)
        print("Ctrl+C saves and quits.", file=sys.stderr)
        yield
