"""The daemon with its page, as the `serve` command and `tickbridge.serve` run it."""

import atexit
import contextlib
import gc
import logging
import os
import threading
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any, Self

import structlog

from bridge import logs, loop
from bridge.address import LOOPBACK, Address
from bridge.daemon import server
from bridge.daemon.limits import Limits
from bridge.daemon.session import Session
from bridge.daemon.settings import Settings
from bridge.daemon.watchdog import guarding_the_process
from bridge.secret import read_token
from bridge.storage.resolving import ControllerLike, resolve_controller
from bridge.storage.store import state_folder
from controllers.parameters import flag, number, whole
from controllers.seeds import MAX_SEED, fresh_seed

log = structlog.get_logger()

PathLike = str | os.PathLike[str]


def settings_from(
    controller: ControllerLike | None = None,
    *,
    host: str = LOOPBACK,
    port: int = 3400,
    actions: int | None = None,
    seed: int | None = None,
    brain: PathLike | None = None,
    frozen: bool = False,
    state: PathLike | None = None,
    record: PathLike | None = None,
    token_file: PathLike | None = None,
    max_line: int = Limits.line,
    max_sessions: int = Limits.sessions,
    max_agents: int = Limits.agents,
    max_state: int = Limits.state_mb,
    max_unsent: int = Limits.unsent,
    max_saved: int = Limits.saved,
    hello_timeout: float = Limits.hello_seconds,
    idle_timeout: float = Limits.idle_seconds,
) -> Settings:
    """The settings for the options of `serve`, checked."""
    limits = Limits(
        line=whole("max_line", max_line, 256, 2**62),
        sessions=whole("max_sessions", max_sessions, 1, 2**62),
        agents=whole("max_agents", max_agents, 1, 2**62),
        state_mb=whole("max_state", max_state, 1, 2**62),
        unsent=whole("max_unsent", max_unsent, 1024, 2**62),
        saved=whole("max_saved", max_saved, 0, 2**62),
        hello_seconds=number("hello_timeout", min(hello_timeout, 1e18), 0.1, 1e18),
        idle_seconds=number("idle_timeout", min(idle_timeout, 1e18), 0.1, 1e18),
    )
    return Settings(
        None if controller is None else resolve_controller(controller),
        None if actions is None else whole("actions", actions, 1, 2**62),
        fresh_seed() if seed is None else whole("seed", seed, 0, MAX_SEED),
        host=host,
        port=whole("port", port, 0, 65535),
        token=read_token(_path(token_file)),
        state=state_folder(state),
        brain=_path(brain),
        frozen=flag("frozen", frozen),
        record=_path(record),
        limits=limits,
    )


class Service:
    """A daemon that serves on a thread of its own, until `close` or the end of a `with` block."""

    def __init__(self, settings: Settings, web: int | None = None) -> None:
        self._running = contextlib.ExitStack()
        self._closed = threading.Event()
        self._results: dict[str, dict[str, Any]] = {}
        self._most_results = max(1, settings.limits.saved)
        daemon, page = self._running.enter_context(loop.in_background(_serving(settings, web)))
        daemon.sessions.on_release.append(self._remember)
        self.address: Address = daemon.address
        self.page = page
        """The address of the sessions page, if `web` was given."""
        atexit.register(self.close)

    def results(self) -> list[dict[str, Any]]:
        """A row for each session that has ended here, ready for `pandas.DataFrame`."""
        return list(self._results.values())

    def wait(self) -> None:
        """Blocks until the daemon is closed, or until Ctrl+C, which closes it."""
        with self, contextlib.suppress(KeyboardInterrupt):
            while not self._closed.wait(0.25):  # on Windows, Ctrl+C is noticed only between waits
                pass

    def close(self) -> None:
        """Saves all and stops. Closing again does no harm."""
        atexit.unregister(self.close)
        try:
            self._running.close()
        finally:
            self._closed.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tickbridge daemon on {self.address}{', closed' * self._closed.is_set()}>"

    def _remember(self, session: Session) -> None:
        result, results = session.result(), self._results
        results.pop(session.name, None)
        results[session.name] = dict(result.metrics) | {
            "session": session.name,
            "controller": session.setup.controller,
            "seed": session.setup.seed,
            "ending": session.ending and str(session.ending.reason),
            "ticks": result.ticks,
            "overall": result.overall,
            "final": result.final,
            "curve": list(result.curve),
        }
        if len(results) > self._most_results:
            del results[next(iter(results))]


def serve(
    controller: ControllerLike | None = None, *, web: int | None = None, **options: Any
) -> Service:
    """Starts a daemon in the background, and returns once it listens.

    `controller` is a name, a class or a brain. `options` are those of `tickbridge serve`, with
    underscores: `port=0`, `brain="bot.brain"`, `max_sessions=10` and so on.
    """
    if not structlog.is_configured():  # left alone, it would write to standard output
        logs.configure(level=logging.WARNING)
    web = None if web is None else whole("web", web, 0, 65535)
    return Service(settings_from(controller, **options), web)


def serve_until_stopped(
    settings: Settings, web: int | None, on_ready: Callable[[Address, str | None], None]
) -> None:
    """Serves on this thread, as the whole process's work, until a signal says to stop."""
    spec = settings.controller

    async def main() -> None:
        with loop.stop_on_signal() as stop:
            async with _serving(settings, web) as (daemon, page):
                with contextlib.ExitStack() as guard:
                    if spec and not spec.built_in:
                        guard.enter_context(guarding_the_process(str(spec)))
                    gc.freeze()  # a full collection would stall ticks while it walks the compiler
                    on_ready(daemon.address, page)
                    label = spec.label if spec else "default"
                    log.info(
                        "serving", controller=label, seed=settings.seed, state=str(settings.state)
                    )
                    await stop.wait()
        log.info("stopped")

    loop.run(main())


@contextlib.asynccontextmanager
async def _serving(
    settings: Settings, web: int | None
) -> AsyncIterator[tuple[server.Daemon, str | None]]:
    async with server.serve(settings) as daemon:
        if web is None:
            yield daemon, None
            return
        from bridge.web.server import serve_page
        from bridge.web.sessions import SessionsPage

        async with serve_page(SessionsPage(daemon), web, token=settings.token) as page:
            yield daemon, page


def _path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given)
