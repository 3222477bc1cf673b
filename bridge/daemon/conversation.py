"""A session's side of the protocol. It does no I/O, so replay uses it as it is."""

from abc import ABC, abstractmethod
from collections.abc import Set
from enum import Enum, auto
from typing import NamedTuple

from bridge.daemon.codec import Codec
from bridge.daemon.curves import shortened
from bridge.daemon.latency import Latency
from bridge.env import Step
from bridge.protocol import daemon_side
from bridge.protocol.errors import ProtocolError
from bridge.protocol.messages import Hello, Result
from controllers.problem import Problem

MAX_WARNINGS = 20
"""Of different kinds, for each session."""


class Stage(Enum):
    """Where a session stands."""

    GREETED = auto()
    """Its connection has not sent a tick yet."""
    PLAYING = auto()
    FINISHED = auto()
    """The engine has said bye."""
    FAILED = auto()
    """The controller has raised, and its state may be spoilt."""


class Ending(NamedTuple):
    """Why a session's connection has closed."""

    reason: str
    """`bye`, `link dropped`, or the code of an error."""
    detail: str = ""


class Conversation(ABC):
    """Numbers, counts and scores an engine's ticks. A subclass says who chooses the actions."""

    def __init__(self, name: str, hello: Hello, problem: Problem, codec: Codec) -> None:
        self.name, self.hello, self.codec = name, hello, codec
        self.stage = Stage.GREETED
        self.ending: Ending | None = None
        self.n: int | None = None
        self.actions = problem.idle_actions(hello.agents)
        """The last tick's number and answer."""
        self.ticks = self.late = self.errors = 0
        self.earlier_ticks = 0
        """Those of experiments before the present one."""
        self.restart_due = False
        """Whether the next tick belongs to a new experiment."""
        self.latency = Latency()
        self.last_error: ProtocolError | None = None
        self.refusing = False
        """Whether the last message was refused."""
        self.warnings: list[tuple[str, str]] = []
        """Events and their explanations that are still to be logged."""
        self._warned: set[str] = set()
        self._last_late: int | None = None
        self._ignore(hello.unknown)

    @property
    def finished(self) -> bool:
        """Whether the engine has said bye."""
        return self.stage is Stage.FINISHED

    @abstractmethod
    def answer(self, line: bytes, skip: bool = False) -> bytes | None:
        """The reply to a line, or None if it will come later. `skip` asks to save time on it."""

    def greet(self, hello: Hello) -> None:
        """Carries on under a new connection."""
        before, self.hello = self.hello, hello
        other = (before.task, before.experiment) != (hello.task, hello.experiment)
        self.restart_due |= self.finished or (other and bool(hello.task or hello.experiment))
        self.stage, self.ending = Stage.GREETED, None
        self.codec.greet(hello)
        self._ignore(hello.unknown)

    def take(self, line: bytes) -> Step | bytes:
        """A new tick's step, for which `actions` must be set before `reply`; else the reply."""
        codec = self.codec
        try:
            tick = codec.read(line, self._ignore)
        except ProtocolError as error:
            return self._refuse(error)
        self.refusing = False
        if tick is None:
            return self._finish()
        n, last = tick.n, self.n
        if self.stage is not Stage.PLAYING:
            self._start_playing(restarted=last is not None and n < last)
        if n == last:
            return self.reply()
        step = codec.decode(tick, n - 1 == last, self.actions)
        if codec.overruled:
            self.count_late()
        self.n = n
        self.ticks += 1
        return step

    def reply(self, skipped: bool = False) -> bytes:
        """The line that answers the last tick with `actions`."""
        assert self.n is not None
        return self.codec.encode(self.n, self.actions, skipped)

    def count_late(self) -> None:
        """Notes that the last reply was of no use in time, however often that shows."""
        if self._last_late != self.n and not self.hello.lockstep:
            self._last_late = self.n
            self.late += 1

    def warn_once(self, event: str, explanation: str, kind: str = "") -> None:
        """Has something logged, unless the same event of the same kind has been."""
        if event + kind not in self._warned and len(self._warned) < MAX_WARNINGS:
            self._warned.add(event + kind)
            self.warnings.append((event, explanation))

    def result(self) -> Result:
        """The score of the present experiment."""
        card = self.codec.scorecard()
        curve = tuple(shortened(card.curve))
        ticks = self.ticks - self.earlier_ticks
        return Result(ticks, card.overall, card.final, tuple(card.metrics.items()), curve)

    def _start_playing(self, *, restarted: bool) -> None:
        if self.restart_due or restarted:
            self.codec.clear_score()
            self.earlier_ticks, self.late = self.ticks, 0
        self.stage, self.restart_due = Stage.PLAYING, False

    def _ignore(self, attributes: Set[str]) -> None:
        for name in sorted(name[:40] for name in attributes)[: MAX_WARNINGS // 2]:
            self.warn_once("unknown attribute", f"{name} is ignored; check its spelling.", name)

    def _refuse(self, error: ProtocolError) -> bytes:
        self.errors += 1
        self.last_error, self.refusing = ProtocolError(error.code, str(error)), True
        self.warn_once("bad message", str(error))
        return daemon_side.error_line(error)

    def _finish(self) -> bytes:
        self.stage = Stage.FINISHED
        return daemon_side.result_line(self.result())
