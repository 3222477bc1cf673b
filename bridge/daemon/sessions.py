"""A session's life: admitted, started or resumed, saved, released."""

import asyncio
import contextlib
import hmac
import math
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import structlog

from bridge.daemon.building import build, rebuild, stored_spec
from bridge.daemon.keeper import Keeper, Parcel
from bridge.daemon.session import Session, problem_for
from bridge.daemon.settings import Settings
from bridge.protocol import daemon_side, engine_side
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.messages import Hello, Welcome
from bridge.storage.container import StorageError
from bridge.storage.snapshot import Setup, Snapshot
from controllers import ControllerError, Spec
from controllers.seeds import nth_seed

log = structlog.get_logger()

SAVE_SLICES, SLICE_PAUSE = 50, 0.02
"""A round of saving is spread out, so that it keeps no tick waiting for long."""


@dataclass
class Seat:
    """A session that is connected."""

    session: Session
    welcome: bytes
    evict: Callable[[ProtocolError], None]
    """Closes the connection, which then calls `release`."""
    exchanges: list[tuple[bytes, bytes]] = field(default_factory=list)
    """Still to be recorded."""
    saved_ticks: int = -1
    failed: bool = False


class Sessions:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.controller = settings.controller
        self.use_brain = True
        """The calling program may change these two for the sessions that start later."""
        self.seats: dict[str, Seat] = {}
        self.on_release: list[Callable[[Session], None]] = []
        self._keeper = Keeper(settings)
        self._opening: dict[str, asyncio.Event] = {}
        self._parked: dict[str, Session] = {}  # dropped, and not safe on disk
        self._load = 0
        self._started = 0

    async def admit(self, hello: Hello, evict: Callable[[ProtocolError], None]) -> Seat:
        token = self.settings.token
        if token and not hmac.compare_digest((hello.token or "").encode(), token.encode()):
            raise ProtocolError(Code.BAD_TOKEN, "The hello's token is missing or wrong.")
        hello, unique = replace(hello, token=None), secrets.token_hex(8)
        name = hello.session or unique
        while name in self._opening:
            await self._opening[name].wait()
        if seat := self.seats.get(name):
            _check_same_problem(seat.session.setup, hello)
            seat.evict(ProtocolError(Code.TAKEN_OVER, "Another connection has taken this session."))
        self._check_room(hello)

        self._opening[name] = asyncio.Event()
        self._load += _load(hello)
        try:
            session, resumed = await self._open(name, unique, hello)
        except BaseException:
            self._load -= _load(hello)
            raise
        finally:
            self._opening.pop(name).set()
        setup, period = session.setup, session.controller.period
        welcome = Welcome(name, setup.controller, setup.seed, period, resumed)
        seat = self.seats[name] = Seat(session, daemon_side.welcome_line(welcome), evict)
        log.info(
            "session resumed" if resumed else "session started",
            session=name,
            controller=setup.controller,
            seed=setup.seed,
            **{k: v for k in ("engine", "bot", "experiment") if (v := getattr(hello, k))},
        )
        if self.settings.record:
            greeting = engine_side.hello_line(hello).rstrip(), seat.welcome
            self._write([Parcel(setup, self._snapshot(seat), [greeting], opening=True)])
        return seat

    def brain_file(self, session: Session) -> Path | None:
        """Where a session's learner is really being saved: the brain, a file beside it, or none."""
        return self._keeper.brain.target(session.setup) if self._keeper.brain else None

    def fail(self, seat: Seat, error: BaseException) -> None:
        """Ends a session whose controller has raised."""
        seat.failed = True
        asyncio.get_running_loop().call_soon(seat.evict, _failure(seat.session.setup.name, error))

    def release(self, seat: Seat, reason: str) -> None:
        session, setup = seat.session, seat.session.setup
        del self.seats[setup.name]
        self._parked.pop(setup.name, None)
        self._load -= _load(setup.hello)
        self._write([self._parcel(seat, closing=True)])
        if seat.failed:
            self._rescue(session)
        elif self._must_stay_in_memory(session):
            self._park(session)
        log.info("session ended", session=setup.name, reason=reason, **_health(session))
        for callback in self.on_release:
            callback(session)

    async def save(self) -> None:
        """Saves the sessions that have moved on, a few at a time between ticks."""
        names, start = list(self.seats), time.monotonic()
        for first in range(min(SAVE_SLICES, len(names))):
            seats = filter(None, map(self.seats.get, names[first::SAVE_SLICES]))
            changed = (s for s in seats if s.exchanges or s.saved_ticks != s.session.ticks)
            self._write([self._parcel(seat) for seat in changed])
            # By the clock, since under load even the shortest sleep lasts a whole round of ticks.
            if (early := start + (first + 1) * SLICE_PAUSE - time.monotonic()) > 0:
                await asyncio.sleep(early)
        await self._keeper.submit(self._keeper.tidy)

    async def close(self) -> None:
        await self._keeper.close()

    def _check_room(self, hello: Hello) -> None:
        limits = self.settings.limits
        if len(self.seats) + len(self._opening) >= limits.sessions:
            raise too_many_sessions(limits.sessions)
        if self._load + _load(hello) > limits.agents:
            raise ProtocolError(
                Code.TOO_MANY_AGENTS,
                f"That would pass the daemon's limit of {limits.agents} agents (--max-agents).",
            )

    async def _open(self, name: str, unique: str, hello: Hello) -> tuple[Session, bool]:
        try:
            if hello.session and (session := await self._resume(name, hello)):
                return session, True
            return await self._start(name, unique, hello), False
        except ProtocolError:
            raise
        except StorageError as error:
            raise ProtocolError(Code.STORAGE, str(error)) from error
        except ControllerError as error:
            raise ProtocolError(Code.MISMATCH, str(error)) from error
        except (Exception, SystemExit) as error:
            raise _failure(name, error) from error

    async def _start(self, name: str, unique: str, hello: Hello) -> Session:
        settings, spec, keeper = self.settings, self.controller, self._keeper
        seed = nth_seed(settings.seed, self._started) if hello.seed is None else hello.seed
        self._started += 1
        problem, kept = problem_for(hello, settings.actions), bool(hello.session) or hello.human
        setup = Setup(name, unique, str(spec), seed, problem, hello, kept, settings.frozen)
        if not (keeper.brain and self.use_brain and spec == settings.controller):
            return await _make(spec, build, setup, spec, None)
        try:
            brain = await keeper.submit(keeper.brain.start, setup)
            return await _make(spec, build, setup, spec, brain)
        except BaseException:
            keeper.submit(keeper.brain.release, setup)
            raise

    async def _resume(self, name: str, hello: Hello) -> Session | None:
        settings, keeper = self.settings, self._keeper
        snapshot, parked = await keeper.submit(keeper.load, name), self._parked.get(name)
        # The store has the last word: the session may have been removed, or gone on elsewhere.
        if parked and (
            not settings.state or (snapshot and snapshot.progress.ticks <= parked.ticks)
        ):
            _check_same_problem(parked.setup, hello)
            session = self._parked.pop(name)
        elif snapshot:
            _check_same_problem(snapshot.progress.setup, hello)
            spec = stored_spec(snapshot, self.controller)
            session = await _make(spec, rebuild, snapshot, spec)
            if spec.lacks_state_hook(session.setup.problem):
                log.warning("the plug-in has no state hook, so it starts afresh", session=name)
        else:
            return None
        session.greet(hello, settings.frozen, from_memory=session is parked)
        fits = session.setup.problem == problem_for(hello, settings.actions)
        if keeper.brain and fits and session.spec.same_as(settings.controller):
            try:
                await keeper.submit(keeper.brain.resume, session.setup)
            except BaseException:
                keeper.submit(keeper.brain.release, session.setup)
                raise
        return session

    def _must_stay_in_memory(self, session: Session) -> bool:
        state, setup = self.settings.state, session.setup
        if session.finished:
            return bool(state) and setup.kept and session.spec.lacks_state_hook(setup.problem)
        # A plug-in may know more than its state hook gives, if it has one at all.
        return not (state and session.spec.built_in)

    def _rescue(self, session: Session) -> None:
        """A failed controller's state may be spoilt, so it must not replace the last good one."""
        name = f"failed-{session.setup.id}"
        with contextlib.suppress(Exception, SystemExit):
            if self.settings.state and session.ticks:
                self._keeper.submit(self._keeper.store, session.snapshot().renamed(name))
                log.info("its latest state is saved apart", session=session.setup.name, name=name)

    def _park(self, session: Session) -> None:
        parked, limits = self._parked, self.settings.limits
        parked[session.setup.name] = session
        load = sum(_load(other.setup.hello) for other in parked.values())
        while len(parked) > limits.sessions or load > limits.agents:
            oldest = min(parked, key=lambda name: parked[name].setup.kept)  # unnamed ones first
            load -= _load(parked.pop(oldest).setup.hello)

    def _parcel(self, seat: Seat, *, closing: bool = False) -> Parcel:
        exchanges, seat.exchanges = seat.exchanges, []
        seat.saved_ticks = seat.session.ticks
        return Parcel(seat.session.setup, self._snapshot(seat), exchanges, closing=closing)

    def _snapshot(self, seat: Seat) -> Snapshot | None:
        try:
            return None if seat.failed else seat.session.snapshot()
        except (Exception, SystemExit) as error:
            self.fail(seat, error)
            return None

    def _write(self, parcels: list[Parcel]) -> None:
        if parcels:
            self._keeper.submit(self._keeper.write, parcels)


def too_many_sessions(limit: int) -> ProtocolError:
    return ProtocolError(
        Code.TOO_MANY_SESSIONS, f"The daemon is at its limit of {limit} sessions (--max-sessions)."
    )


async def _make(spec: Spec, maker: Callable[..., Session], *arguments: object) -> Session:
    """A built-in is made off the loop. A plug-in may need to stay on the thread that it acts on."""
    return await asyncio.to_thread(maker, *arguments) if spec.built_in else maker(*arguments)


def _check_same_problem(setup: Setup, hello: Hello) -> None:
    if setup.hello.vector != hello.vector:
        raise ProtocolError(
            Code.MISMATCH, "That session has other agents, inputs or actions; use a new name."
        )


def _load(hello: Hello) -> int:
    vector = hello.vector
    return vector.agents * math.ceil((len(vector.low) + vector.actions) / 128) if vector else 1


def _failure(name: str, error: BaseException) -> ProtocolError:
    log.error("controller failed", session=name, exc_info=error)
    return ProtocolError(
        Code.CONTROLLER_FAILED,
        f"The controller raised {type(error).__name__}; the daemon's log has the traceback.",
    )


def _health(session: Session) -> dict[str, float]:
    score = session.score()
    figures = {
        "overall": score.overall.fitness if score else None,
        "final": score.final.fitness if score else None,
        **{f"p{p}_ms": (s := session.latency.percentile(p)) and s * 1000 for p in (50, 99, 100)},
    }
    counts = {"ticks": session.ticks, "late": session.late, "errors": session.errors}
    return counts | {key: round(value, 3) for key, value in figures.items() if value is not None}
