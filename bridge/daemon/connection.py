"""One engine's socket: the tick path, and the limits that keep one peer from hurting others."""

import asyncio
import math
from collections.abc import Iterable
from time import perf_counter
from typing import cast

import structlog

from bridge.daemon.sessions import Seat, Sessions, too_many_sessions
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
MAX_HOLD = 0.002
"""The seconds that a reply may wait for the rest of its round."""
CROWD = 8
"""With fewer connections, waiting for a round costs more than it saves."""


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
                self.flush(served)
                served, since = [], now
        self.flush(served)

    def flush(self, which: Iterable["Connection"] | None = None) -> None:
        for connection in self if which is None else which:
            connection.flush()


class Connection(asyncio.Protocol):
    def __init__(self, sessions: Sessions, connections: Connections) -> None:
        self._sessions = sessions
        self._connections = connections
        self._limits = sessions.settings.limits
        self._recording = sessions.settings.record is not None
        self._lines = Lines(self._limits.line)
        self._replies: list[bytes] = []
        self._seat: Seat | None = None
        self.admission: asyncio.Task[None] | None = None
        self._paused = self._closed = self._at_end = False
        self._arrived = self._heard = perf_counter()
        self._patience = self._limits.hello_seconds

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(self._limits.unsent)
        self._connections.add(self)
        if len(self._connections) > 2 * self._limits.sessions + 100:  # most have not said hello
            self.close(too_many_sessions(self._limits.sessions))
            self._transport.close()

    def data_received(self, data: bytes) -> None:
        if self._closed:
            return
        self._arrived = perf_counter()
        self._lines.feed(data)
        if len(self._connections) < CROWD:
            self.serve(self._arrived)
            self.flush()
            return
        self._connections.enqueue(self)
        if len(self._lines.buffer) > self._limits.line:
            self._pause()

    def eof_received(self) -> bool:
        """Keeps the socket open until all that came before has been answered."""
        self._at_end = True
        self._connections.enqueue(self)
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        self._end("link dropped")
        self._connections.discard(self)

    def pause_writing(self) -> None:
        error = ProtocolError(
            Code.NOT_READING,
            f"Over {self._limits.unsent} bytes of replies are unread (--max-unsent).",
        )
        asyncio.get_running_loop().call_soon(self.close, error)

    def watch(self, now: float) -> None:
        """Called now and then, because a timer for each tick would cost more than the tick."""
        if now - self._heard <= self._patience or (self._paused and not self._closed):
            return
        if self._closed:
            self._transport.abort()
        elif self._seat:
            message = f"No message for {self._patience:g} s; connect again to resume the session."
            self.close(ProtocolError(Code.IDLE_TIMEOUT, message))
        else:
            self.close(ProtocolError(Code.HELLO_TIMEOUT, f"No hello within {self._patience:g} s."))

    def close(self, error: ProtocolError | None = None) -> None:
        if self._closed:
            return
        if error and not self._seat:
            log.warning("connection refused", code=str(error.code), reason=str(error))
        self._end(str(error.code) if error else "bye")
        if error:
            self._replies.append(daemon_side.error_line(error))
        self.flush()
        if self._at_end:
            self.hang_up()
        elif not self._transport.is_closing():
            self._transport.write_eof()
            self._resume()

    def hang_up(self) -> None:
        self._end("link dropped")
        self.flush()
        self._transport.close()

    def flush(self) -> None:
        if self._replies and not self._transport.is_closing():
            self._transport.write(b"".join(self._replies))
        self._replies.clear()

    def serve(self, since: float) -> None:
        """Answers the lines that have come, for one turn."""
        lines, seat = self._lines, self._seat
        if self._connections.interrupted:
            return
        if not self._closed and (seat.failed if seat else self.admission):
            return  # it is about to be closed or welcomed
        try:
            while lines.buffer and (line := lines.next()) is not None:
                if line and seat:
                    if not self._answer(seat, line):
                        return
                elif line:
                    self._greet(daemon_side.read_hello(line))
                    return
                if lines.buffer and perf_counter() - since > TURN:
                    self._pause()
                    self._connections.enqueue(self)
                    return
        except ProtocolError as error:
            self.close(error)
        if self._at_end:
            self.hang_up()
        elif self._paused:
            self._resume()

    def _answer(self, seat: Seat, line: bytes) -> bool:
        """Whether the session goes on."""
        session = seat.session
        errors = session.errors
        try:
            reply = session.answer(line)
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            self._connections.interrupted |= isinstance(error, KeyboardInterrupt)
            self._sessions.fail(seat, error)
            return False
        self._replies.append(reply)
        self._heard = perf_counter()
        session.latency.add(self._heard - self._arrived)
        if session.errors != errors:
            if not errors:  # later ones are only counted
                log.warning(
                    "bad message", session=session.setup.name, reason=str(session.last_error)
                )
            line = b"<!-- refused -->"  # it taught nothing, and it might hold the token
        if self._recording:
            seat.exchanges.append((line, reply))
        if session.finished:
            self.close()
        return not session.finished

    def _greet(self, hello: Hello) -> None:
        self._pause()
        self.admission = asyncio.create_task(self._admit(hello))

    async def _admit(self, hello: Hello) -> None:
        try:
            seat = await self._sessions.admit(hello, self.close)
        except ProtocolError as error:
            self.close(error)
            return
        if self._closed or self._transport.is_closing():
            self._sessions.release(seat, "link dropped")
            return
        self._seat, self._patience = seat, self._limits.idle_seconds
        if vector := hello.vector:
            self._lines.limit += BYTES_PER_NUMBER * vector.agents * (len(vector.low) + 4)
            reply_size = vector.agents * math.ceil(1 + math.log10(vector.actions + 1))
            self._transport.set_write_buffer_limits(self._limits.unsent + reply_size)
        self._replies.append(seat.welcome)
        self._arrived = self._heard = perf_counter()
        self._connections.enqueue(self)

    def _end(self, reason: str) -> None:
        if self._closed:
            return
        self._closed, self._heard, self._patience = True, perf_counter(), LINGER
        self._lines.buffer.clear()
        seat, self._seat = self._seat, None
        if seat:
            self._sessions.release(seat, reason)

    def _pause(self) -> None:
        if not self._paused:
            self._paused = True
            self._transport.pause_reading()

    def _resume(self) -> None:
        if self._paused and not self._transport.is_closing():
            self._paused = False
            self._transport.resume_reading()
