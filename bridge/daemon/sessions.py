"""A session's life: started or resumed, saved, and put away."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import structlog
from typing_extensions import override

from bridge.daemon import learners
from bridge.daemon.codec import codec_for
from bridge.daemon.conversation import Stage
from bridge.daemon.registry import (
    Lease,
    Peer,
    Registry,
    check_same_problem,
    controller_failed,
    load_of,
)
from bridge.daemon.saving import Saver
from bridge.daemon.session import Session
from bridge.daemon.settings import Settings
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.messages import Hello, Welcome
from bridge.storage.brain import Brain
from bridge.storage.container import StorageError
from bridge.storage.snapshot import Setup, Snapshot
from bridge.storage.store import InUseError
from controllers import ControllerError, Spec
from controllers.seeds import nth_seed

log = structlog.get_logger()

T = TypeVar("T")

MEGABYTE = 1_000_000


class _Parked(NamedTuple):
    session: Session
    size: int


class Sessions(Registry[Session]):
    """The registry of a daemon with learners. Make it on the loop, and `close` it."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._saver = Saver(settings)
        self._parked: dict[str, _Parked] = {}  # disconnected, and not whole on disk

    def brain_file(self, session: Session) -> Path | None:
        """Where a session's learner is really being saved: the brain, a file beside it, or none."""
        return self._saver.brain.target(session.name) if self._saver.brain else None

    async def close(self) -> None:
        """Writes all that is left, and raises if something cannot be."""
        await self._saver.close()

    @override
    async def _open(self, name: str, hello: Hello, peer: Peer) -> Lease[Session]:
        try:
            saved = await self._saver.claim(name) if hello.session else None
            brain = await self._open_brain(name)
            resumed = await self._resume(name, hello, saved, brain)
            session = resumed or await self._start(name, hello, brain)
            opening = await _run(session.spec, session.snapshot)
            self._reserve(name, opening.size, hello.agents)
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            await self._saver.abandon(name)
            raise _refusal(name, error) from error
        self._parked.pop(name, None)
        setup, period = session.setup, session.controller.period
        # Negative, as the seeds that count up are those of the session's agents and games.
        repeats = session.ticks and hello.seed is None
        game_seed = nth_seed(setup.seed, -session.ticks) if repeats else None
        welcome = Welcome(name, setup.controller, setup.seed, period, bool(resumed), game_seed)
        lease = Lease(session, welcome, peer)
        self._saver.follow(lease, opening)
        return lease

    @override
    def _close(self, lease: Lease[Session]) -> None:
        session = lease.session
        if self._must_stay_in_memory(session):
            self._park(session, self._saver.sizes[session.name])
        self._saver.finish(session.name)

    async def _open_brain(self, name: str) -> Brain | None:
        if not (file := self._saver.brain):
            return None
        await self._saver.settle(file.owner)
        return await file.submit(file.open, name)

    async def _start(self, name: str, hello: Hello, in_file: Brain | None) -> Session:
        settings, file = self.settings, self._saver.brain
        brain, seed = learners.named_brain(settings, in_file), self._seed_for(hello)
        codec, problem = codec_for(hello, learners.actions_for(settings, brain), settings.codecs)
        spec = learners.spec_for_new(settings, in_file, problem)
        if brain:
            brain.check_problem(problem)
        each = await asyncio.to_thread(learners.rehearse, spec, problem)
        self._reserve(name, each * hello.agents, hello.agents)
        setup = Setup(
            name,
            secrets.token_hex(8) if hello.session else name,
            str(spec),
            seed,
            problem,
            hello,
            kept=bool(hello.session) or hello.human,
            frozen_at=0 if settings.frozen else None,
            brain_file=file.path.as_uri() if file else None,
            brain_revision=brain.header.revision if brain else None,
        )
        session = await _run(spec, Session, setup, spec, codec(problem, hello))
        resized = in_file and in_file.header.agents != hello.agents and not spec.shared
        if brain:
            goes_on = in_file and file and file.owner == name and not resized
            await _run(spec, brain.copy_into if goes_on else brain.start, session.controller)
        await self._assign_brain(
            setup, "the brain has another number of agents" if resized else None
        )
        return session

    async def _resume(
        self, name: str, hello: Hello, saved: Snapshot | None, in_file: Brain | None
    ) -> Session | None:
        settings, parked = self.settings, self._parked_as(name, saved)
        if not (source := parked.session if parked else saved and saved.progress):
            return None
        setup = source.setup
        check_same_problem(setup.hello, hello)
        spec = learners.spec_for_resumed(settings, in_file, setup, source.ticks)
        if parked:
            self._reserve(name, parked.size, hello.agents)
            session = parked.session
        else:
            assert saved is not None
            self._reserve(name, saved.size, hello.agents)
            await asyncio.to_thread(learners.rehearse, spec, setup.problem)
            session = await _run(spec, Session.resume, saved, spec, settings.codecs)
            if spec.lacks_state_hook(setup.problem):
                log.warning("the plug-in has no state hook, so it starts afresh", session=name)
            await _catch_up(session, learners.named_brain(settings, in_file))
        session.reconnect(hello, settings.frozen, from_memory=bool(parked))
        if file := self._saver.brain:
            session.setup = replace(session.setup, brain_file=file.path.as_uri())
        obstacle = None
        if in_file and not learners.descends_from(setup, in_file):
            obstacle = "another session has written the brain meanwhile"
        elif in_file and in_file.header.agents != hello.agents and not spec.shared:
            obstacle = "the brain has another number of agents"
        await self._assign_brain(session.setup, obstacle)
        return session

    def _parked_as(self, name: str, saved: Snapshot | None) -> _Parked | None:
        """The store has the last word: the session may have been removed, or gone on elsewhere."""
        parked = self._parked.get(name)
        if not parked or not self.settings.state:
            return parked
        same = saved and saved.progress.setup.id == parked.session.setup.id
        return parked if saved and same and saved.progress.ticks <= parked.session.ticks else None

    async def _assign_brain(self, setup: Setup, obstacle: str | None) -> None:
        if file := self._saver.brain:
            await file.submit(file.assign, setup, obstacle)

    def _reserve(self, name: str, size: int, agents: int) -> None:
        sizes, limit = self._saver.sizes, self.settings.limits.state_mb
        room = limit * MEGABYTE - sum(sizes.values()) + sizes.get(name, 0)
        if size > max(0, room):
            raise ProtocolError(
                Code.TOO_MANY_AGENTS,
                f"That session takes {size / MEGABYTE:.1f} MB, and the limit of {limit} MB "
                f"(--max-state) leaves room for {max(0, room) * agents // size} of its agents.",
            )
        sizes[name] = size

    def _must_stay_in_memory(self, session: Session) -> bool:
        state, setup = self.settings.state, session.setup
        if session.stage is Stage.FAILED:
            return False
        if session.finished:
            return bool(state) and setup.kept and session.spec.lacks_state_hook(setup.problem)
        # A plug-in may know more than its state hook gives, if it has one at all.
        return not (state and session.spec.built_in)

    def _park(self, session: Session, size: int) -> None:
        parked, limits = self._parked, self.settings.limits
        parked[session.name] = _Parked(session, size)
        while (
            len(parked) > limits.sessions
            or sum(load_of(each.session.hello) for each in parked.values()) > limits.agents
            or sum(each.size for each in parked.values()) > limits.state_mb * MEGABYTE
        ):
            oldest = min(parked, key=lambda name: parked[name].session.setup.kept)  # unnamed first
            del parked[oldest]
            log.warning("disconnected session evicted from memory", session=oldest)


async def _run(spec: Spec, work: Callable[..., T], *arguments: object) -> T:
    """A built-in's work is done off the loop. A plug-in may need the thread that it acts on."""
    return await asyncio.to_thread(work, *arguments) if spec.built_in else work(*arguments)


async def _catch_up(session: Session, brain: Brain | None) -> None:
    """After a crash, or with its disk full, the store may lag behind the session's own brain."""
    if brain and (ahead := learners.ticks_ahead(brain, session.setup, session.ticks)):
        await _run(session.spec, brain.copy_into, session.controller)
        session.ticks += ahead
        session.earlier_ticks += ahead
        log.info("the brain was saved later, so its learner goes on", session=session.name)


def _refusal(name: str, error: BaseException) -> ProtocolError:
    match error:
        case ProtocolError():
            return ProtocolError(error.code, str(error))
        case InUseError():
            cure = "disconnect it there, use another name, or give this daemon its own --state"
            return ProtocolError(Code.IN_USE, f"{error}; {cure}.")
        case StorageError():
            return ProtocolError(Code.STORAGE, str(error))
        case ControllerError():
            return ProtocolError(Code.MISMATCH, str(error))
    return controller_failed(name, error)
