"""Who is connected: the token, the limits, and one connection for each name."""

import asyncio
import hmac
import math
import secrets
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, Protocol, TypeVar

import structlog

from bridge.daemon import status
from bridge.daemon.conversation import Conversation, Ending, Stage
from bridge.daemon.settings import Settings
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.messages import Hello, Welcome
from controllers.seeds import nth_seed

log = structlog.get_logger()

C = TypeVar("C", bound=Conversation)

REFUSALS_KEPT = 10


class Peer(Protocol):
    """A connection, as its session's registry sees it."""

    def close(self, error: ProtocolError | None = None) -> None:
        """Ends the connection, which releases its lease."""

    def wake(self, reply: bytes = b"") -> None:
        """Sends a reply that was still owed, and serves the lines that have been waiting."""


@dataclass(eq=False)
class Lease(Generic[C]):
    """A connection's hold on a session."""

    session: C
    welcome: Welcome
    peer: Peer
    expires: float = math.inf
    """After this moment of `perf_counter`, its lines wait until it is renewed."""
    exchanges: list[tuple[bytes, bytes]] = field(default_factory=list)
    """Still to be recorded."""

    def renew(self, expires: float) -> None:
        """Lets the session play until then."""
        lapsed, self.expires = self.expires < time.perf_counter(), expires
        if lapsed:
            self.peer.wake()


class RefusedPeer(NamedTuple):
    """A connection that was turned away before it had a session."""

    time: float
    code: str
    reason: str


class Registry(ABC, Generic[C]):
    """The sessions that are connected. A subclass says where they come from and go to."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.leases: dict[str, Lease[C]] = {}
        self.ever_connected = False
        self.unadmitted = 0
        """The connections that are open, and have not had their answer to a hello."""
        self.refusals: deque[RefusedPeer] = deque(maxlen=REFUSALS_KEPT)
        self.on_release: list[Callable[[C], None]] = []
        self._opening: dict[str, asyncio.Event] = {}
        self._load = 0
        self._started = 0

    async def admit(self, hello: Hello, peer: Peer) -> Lease[C]:
        """Starts or resumes the session that a hello asks for."""
        token = self.settings.token
        if token and not hmac.compare_digest((hello.token or "").encode(), token.encode()):
            raise ProtocolError(Code.BAD_TOKEN, "The hello's token is missing or wrong.")
        hello, name = replace(hello, token=None), hello.session or secrets.token_hex(8)
        while name in self._opening:
            await self._opening[name].wait()
        if old := self.leases.get(name):
            check_same_problem(old.session.hello, hello)
            old.peer.close(
                ProtocolError(Code.TAKEN_OVER, "Another connection has taken this session.")
            )
        self._check_room(hello)

        self._opening[name] = asyncio.Event()
        self._load += load_of(hello)
        try:
            lease = self.leases[name] = await self._open(name, hello, peer)
        except BaseException:
            self._load -= load_of(hello)
            raise
        finally:
            self._opening.pop(name).set()
        log.info(
            "session resumed" if lease.welcome.resumed else "session started",
            session=name,
            controller=lease.welcome.controller,
            seed=lease.welcome.seed,
            **{k: v for k in ("engine", "bot", "task", "experiment") if (v := getattr(hello, k))},
        )
        return lease

    def refused(self, error: ProtocolError) -> None:
        """Notes a connection that never got a session."""
        log.warning("connection refused", code=str(error.code), reason=str(error))
        self.refusals.append(RefusedPeer(time.time(), str(error.code), str(error)))

    def release(self, lease: Lease[C], ending: Ending) -> None:
        """Takes back the session of a connection that has closed."""
        session = lease.session
        session.ending = session.ending or ending
        del self.leases[session.name]
        self._load -= load_of(session.hello)
        self._close(lease)
        log.info("session ended", session=session.name, reason=ending.reason, **status.log(session))
        for callback in self.on_release:
            callback(session)

    @abstractmethod
    async def _open(self, name: str, hello: Hello, peer: Peer) -> Lease[C]:
        """The lease on a new or resumed session."""

    @abstractmethod
    def _close(self, lease: Lease[C]) -> None:
        """Puts a session away."""

    def _seed_for(self, hello: Hello) -> int:
        """The seed of a new session."""
        seed = nth_seed(self.settings.seed, self._started) if hello.seed is None else hello.seed
        self._started += 1
        return seed

    def _check_room(self, hello: Hello) -> None:
        limits = self.settings.limits
        if len(self.leases) + len(self._opening) >= limits.sessions:
            raise too_many_sessions(limits.sessions)
        if self._load + load_of(hello) > limits.agents:
            raise ProtocolError(
                Code.TOO_MANY_AGENTS,
                f"That would pass the daemon's limit of {limits.agents} agents (--max-agents).",
            )


def fail(lease: Lease[C], error: BaseException) -> None:
    """Ends a session whose controller has raised."""
    session = lease.session
    session.stage = Stage.FAILED
    detail = f"The controller raised {type(error).__name__}: {error!s:.300}".removesuffix(": ")
    session.ending = Ending(Code.CONTROLLER_FAILED, detail)
    lease.peer.close(controller_failed(session.name, error))


def controller_failed(name: str, error: BaseException) -> ProtocolError:
    """Logs what a controller has raised, and gives the error for the engine."""
    log.error("controller failed", session=name, exc_info=error)
    return ProtocolError(
        Code.CONTROLLER_FAILED,
        f"The controller raised {type(error).__name__}; the daemon's log has the traceback.",
    )


def too_many_sessions(limit: int) -> ProtocolError:
    """The error for a hello that finds the daemon full."""
    return ProtocolError(
        Code.TOO_MANY_SESSIONS, f"The daemon is at its limit of {limit} sessions (--max-sessions)."
    )


def check_same_problem(before: Hello, hello: Hello) -> None:
    """Refuses to resume a session for an engine that it cannot play."""
    ours, theirs = before.problem, hello.problem
    if before.agents != hello.agents or not (
        ours.fits(theirs) if ours and theirs else ours is theirs
    ):
        raise ProtocolError(
            Code.MISMATCH, "That session has other agents, inputs or actions; use a new name."
        )


def load_of(hello: Hello) -> int:
    """How much of the limit on agents a session takes."""
    if not (problem := hello.problem):
        return 1
    width = problem.inputs + sum(problem.discrete) + problem.continuous
    return hello.agents * math.ceil(width / 128)
