"""One engine's socket: the tick path, and the limits that keep one peer from hurting others."""

import asyncio
import math
from collections.abc import Iterable
from enum import Enum, auto
from time import perf_counter
from typing import Any, cast

import structlog
from typing_extensions import override

from bridge.daemon.conversation import Conversation, Ending, Stage
from bridge.daemon.registry import Lease, Registry, fail, too_many_sessions
from bridge.protocol import daemon_side
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.lines import Lines
from bridge.protocol.messages import Hello

log = structlog.get_logger()

TURN = 0.0005
"""The seconds that a peer with a backlog is served before the others get their turn."""
LINGER = 2.0
"""Closing a socket with input unread would destroy our last words, so the peer gets this long."""
BYTES_PER_NUMBER = 32
METRICS_PER_AGENT = 16
MAX_HOLD = 0.002
"""The seconds that a reply may wait for the rest of its round."""
CROWD = 8
"""With fewer connections, waiting for a round costs more than it saves."""
BRISK = 20
"""Ticks a period. A learner that works a backlog off as fast is not slow: they were sent ahead."""

_DROPPED = Ending("link dropped")


class Connections(set["Connection"]):
    """Those that are open. They are served in rounds: all read, all answered, all written.

    Going to and fro between the system and the learners instead would keep emptying the caches.
    """

    def __init__(self) -> None:
        super().__init__()
        self._waiting: dict[Connection, None] = {}
        self.interrupted = False
        """A stuck controller has been broken off, and the daemon is about to stop."""

    def enqueue(self, connection: "Connection") -> None:
        """Has a connection served in the next round."""
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self._serve_round)
        self._waiting[connection] = None

    def _serve_round(self) -> None:
        waiting, self._waiting = self._waiting, {}
        served: list[Connection] = []
        since = now = perf_counter()
        for connection in waiting:
            connection.serve(now)
            served.append(connection)
            if (now := perf_counter()) - since > MAX_HOLD:
                _flush(served)
                served, since = [], now
        _flush(served)


def _flush(connections: Iterable["Connection"]) -> None:
    for connection in connections:
        connection.flush()


class ConnectionState(Enum):
    """Where a connection stands. It only ever moves down this list."""

    NEW = auto()
    ADMITTING = auto()
    """The hello has come, and further lines wait for its session."""
    SERVING = auto()
    CLOSING = auto()
    """All has been said, and the peer is given a moment to read it."""


class Connection(asyncio.Protocol):
    """Takes an engine's lines to its session, and the replies back."""

    def __init__(self, registry: Registry[Any], connections: Connections) -> None:
        self._registry = registry
        self._connections = connections
        self._limits = registry.settings.limits
        self._recording = registry.settings.record is not None
        self._lines = Lines(self._limits.line)
        self._replies: list[bytes] = []
        self._state = ConnectionState.NEW
        self._lease: Lease[Conversation] | None = None
        self.admission: asyncio.Task[None] | None = None
        self._paused = self._at_end = False
        """Whether we have stopped reading, and whether the peer has stopped sending."""
        self._arrived = self._heard = perf_counter()
        self._patience = self._limits.hello_seconds
        self._period = math.inf
        """The seconds in which a reply is due. In lockstep, none is ever late."""
        self._answered = 0
        """The ticks since data last arrived."""
        self._behind = False

    @override
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(self._limits.unsent)
        self._connections.add(self)
        self._registry.ever_connected = True
        self._registry.unadmitted += 1
        if len(self._connections) > 2 * self._limits.sessions + 100:  # most have not said hello
            self.close(too_many_sessions(self._limits.sessions))
            self._transport.close()

    @override
    def data_received(self, data: bytes) -> None:
        if self._state is ConnectionState.CLOSING:
            return
        self._arrived, self._answered = perf_counter(), 0
        self._lines.feed(data)
        if len(self._connections) < CROWD:
            self.serve(self._arrived)
            self.flush()
            return
        self._connections.enqueue(self)
        if len(self._lines.buffer) > self._limits.line:
            self._pause()

    @override
    def eof_received(self) -> bool:
        """Keeps the socket open until all that came before has been answered."""
        self._at_end = True
        self._connections.enqueue(self)
        return True

    @override
    def connection_lost(self, exc: Exception | None) -> None:
        self._end(_DROPPED)
        self._connections.discard(self)

    @override
    def pause_writing(self) -> None:
        error = ProtocolError(
            Code.NOT_READING,
            f"Over {self._limits.unsent} bytes of replies are unread (--max-unsent).",
        )
        asyncio.get_running_loop().call_soon(self.close, error)

    def watch(self, now: float) -> None:
        """Checks the time-outs. A timer for each tick would cost more than the tick."""
        if now - self._heard <= self._patience:
            return
        if self._state is ConnectionState.CLOSING:
            self._transport.abort()
        elif self._state is ConnectionState.NEW:
            self.close(ProtocolError(Code.HELLO_TIMEOUT, f"No hello within {self._patience:g} s."))
        elif self._lease and not self._paused and now < self._lease.expires:
            message = f"No message for {self._patience:g} s; connect again to resume the session."
            self.close(ProtocolError(Code.IDLE_TIMEOUT, message))

    def wake(self, reply: bytes = b"") -> None:
        """Sends a reply that was still owed, and serves the lines that have been waiting."""
        if reply and self._state is ConnectionState.SERVING:
            self._replies.append(reply)
            self.flush()
        self._heard = perf_counter()
        self._connections.enqueue(self)

    def close(self, error: ProtocolError | None = None) -> None:
        """Sends what is left to say, and ends the session."""
        if self._state is ConnectionState.CLOSING:
            return
        if error and not self._lease:
            self._registry.refused(error)
        self._end(Ending(str(error.code), str(error)) if error else Ending("bye"))
        if error:
            self._replies.append(daemon_side.error_line(error))
        self.flush()
        if self._at_end:
            self.hang_up()
        elif not self._transport.is_closing():
            self._transport.write_eof()
            self._resume()

    def hang_up(self) -> None:
        """Closes the socket without waiting for the peer."""
        self._end(_DROPPED)
        self.flush()
        self._transport.close()

    def flush(self) -> None:
        """Sends the replies that have gathered."""
        if self._replies and not self._transport.is_closing():
            self._transport.write(b"".join(self._replies))
        self._replies.clear()

    def serve(self, since: float) -> None:
        """Answers the lines that have come, for one turn."""
        if self._connections.interrupted:
            return
        try:
            if self._lease:
                caught_up = self._answer_lines(self._lease, since)
            else:
                caught_up = self._state is not ConnectionState.ADMITTING and not self._greet(since)
        except ProtocolError as error:
            self.close(error)
            return
        if caught_up and self._at_end:
            self.hang_up()
        elif caught_up and self._paused:
            self._resume()

    def _answer_lines(self, lease: Lease[Conversation], since: float) -> bool:
        """Whether all have been answered."""
        lines, now = self._lines, since
        while lines.buffer:
            if now > lease.expires:
                self._pause()
                return False
            if now - since > TURN:
                self._take_turns()
                return False
            if (line := lines.next()) is None:
                break
            if line:
                self._answer(lease, line, now)
            now = self._heard if line else perf_counter()
        return True

    def _answer(self, lease: Lease[Conversation], line: bytes, start: float) -> None:
        session = lease.session
        skip = self._behind and self._lines.comes_next(b"<tick")
        try:
            reply = session.answer(line, skip)
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            self._connections.interrupted |= isinstance(error, KeyboardInterrupt)
            fail(lease, error)
            return
        now = self._heard = perf_counter()
        if reply is None:
            lease.expires = -math.inf
            return
        self._replies.append(reply)
        self._answered += 1
        session.latency.add(waited := now - self._arrived)
        if waited > self._period or self._behind:
            self._judge_pace(session, waited, now - start, skip)
        if session.warnings:
            _log_warnings(session)
        if self._recording:  # a refused line taught nothing, and it might hold the token
            lease.exchanges.append((b"<!-- refused -->" if session.refusing else line, reply))
        if session.stage is Stage.FINISHED:
            self.close()

    def _judge_pace(self, session: Conversation, waited: float, took: float, skip: bool) -> None:
        period = self._period
        slow = took > period or waited > period * max(1, self._answered / BRISK)
        self._behind = slow or skip
        if slow and not session.refusing:
            session.count_late()
        if skip:
            session.warn_once(
                "falling behind",
                f"A tick comes every {period:g} s and the learner cannot keep up, so it acts on "
                'the newest; use a faster one, or have the engine wait and say lockstep="1".',
            )

    def _greet(self, since: float) -> bool:
        """Takes the hello if it has come, and says whether there is more to do."""
        lines, limit = self._lines, self._limits.line
        if lines.limit == limit < len(lines.buffer):
            lines.limit += BYTES_PER_NUMBER * daemon_side.words_announced(lines.buffer)
        while (line := lines.next()) == b"":
            if perf_counter() - since > TURN:
                self._take_turns()
                return True
        if line is None:
            return False
        hello, lines.limit = daemon_side.read_hello(line), limit
        self._state = ConnectionState.ADMITTING
        self._pause()
        self.admission = asyncio.create_task(self._admit(hello))
        return True

    async def _admit(self, hello: Hello) -> None:
        try:
            lease = await self._registry.admit(hello, self)
        except ProtocolError as error:
            self.close(error)
            return
        if self._state is ConnectionState.CLOSING or self._transport.is_closing():
            self._registry.release(lease, _DROPPED)
            return
        self._state, self._lease = ConnectionState.SERVING, lease
        self._registry.unadmitted -= 1
        self._patience = self._limits.idle_seconds
        self._period = math.inf if hello.lockstep else lease.welcome.period
        if problem := hello.problem:
            each = hello.agents * BYTES_PER_NUMBER
            self._lines.limit += each * (3 + problem.inputs + problem.parts + METRICS_PER_AGENT)
            self._transport.set_write_buffer_limits(self._limits.unsent + each * problem.parts)
        _log_warnings(lease.session)
        self._arrived = perf_counter()
        self.wake(daemon_side.welcome_line(lease.welcome))

    def _end(self, ending: Ending) -> None:
        if self._state is ConnectionState.CLOSING:
            return
        self._state, self._heard, self._patience = ConnectionState.CLOSING, perf_counter(), LINGER
        self._lines.buffer.clear()
        lease, self._lease = self._lease, None
        if lease:
            self._registry.release(lease, ending)
        else:
            self._registry.unadmitted -= 1

    def _take_turns(self) -> None:
        self._pause()
        self._connections.enqueue(self)

    def _pause(self) -> None:
        if not self._paused:
            self._paused = True
            self._transport.pause_reading()

    def _resume(self) -> None:
        if self._paused and not self._transport.is_closing():
            self._paused = False
            self._transport.resume_reading()


def _log_warnings(session: Conversation) -> None:
    for event, explanation in session.warnings:
        log.warning(event, session=session.name, reason=explanation)
    session.warnings.clear()
