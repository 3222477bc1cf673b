"""One client's socket, and the limits that keep it from holding up the others."""

import asyncio
from typing import TYPE_CHECKING, cast

from typing_extensions import override

from quake2_quagent import protocol
from quake2_quagent.host.game import HostedBot
from quake2_quagent.protocol import DYING, Event, GarbledMessage, LineBuffer, Reply

if TYPE_CHECKING:
    from quake2_quagent.host.hosting import Host

MAX_LINE = 1024
MAX_UNANSWERED = 64 << 10
MAX_UNREAD = 1 << 20
LINGER_SECONDS = 2.5
"""The Prolog client discards the lines before a close, and reads only after a silent second."""


class BotConnection(asyncio.Protocol):
    """One client's requests and replies, and its bot while that lives."""

    def __init__(self, host: "Host") -> None:
        self._host = host
        self._lines = LineBuffer(MAX_LINE)
        self._sent_all = False
        self._dropped = False
        self._closing: asyncio.TimerHandle | None = None
        self.bot: HostedBot | None = None

    @override
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(MAX_UNREAD)
        if peer := transport.get_extra_info("peername"):
            self.address: str = peer[0]
            self.port: int = peer[1]
            self._host.admit(self)
        else:  # already gone
            self.abort()

    @override
    def data_received(self, data: bytes) -> None:
        if self._dropped:
            return
        self._lines.feed(data)
        if len(self._lines) > MAX_UNANSWERED:
            self.drop(f"more than {MAX_UNANSWERED} bytes of requests were waiting")
        else:
            self._host.attend(self)

    @override
    def eof_received(self) -> bool:
        self._sent_all = True
        self._host.attend(self)
        return True  # stay open for the answers that are still owed

    @override
    def pause_writing(self) -> None:
        self.drop("the client does not read its replies")

    @override
    def connection_lost(self, error: Exception | None) -> None:
        if self._closing:
            self._closing.cancel()
        self._dropped = True
        self._host.forget(self)

    @property
    def has_more(self) -> bool:
        """Whether a request, or the end of all requests, may be waiting."""
        return self._sent_all or len(self._lines) > 0

    def next_request(self) -> str | None:
        """The next whole line, if there is one. After the last, the bot leaves."""
        try:
            line = None if self._dropped else self._lines.next_line()
        except GarbledMessage as error:
            self.drop(str(error))
            return None
        if line is None and self._sent_all:
            self._host.remove_bot(self, "the client left")
            self.close()
        return line

    def send(self, message: Reply | Event) -> None:
        """Writes a line, unless the socket is closing."""
        if not self._transport.is_closing():
            self._transport.write(protocol.encode(message))

    def tell(self, event: Event) -> None:
        """Sends an event. After a death the socket stays open for a while, without its bot."""
        if self._closing:
            return
        if event.name == DYING:
            self._closing = asyncio.get_running_loop().call_later(LINGER_SECONDS, self.abort)
            self._host.remove_bot(self, event.text)
        self.send(event)

    def drop(self, reason: str) -> None:
        """Says why, in a way that old clients notice too, and answers nothing more."""
        if not self._dropped:
            self._dropped = True
            self._lines = LineBuffer(MAX_LINE)
            self.send(Reply(False, "connection", reason))
            # Not at once: a write that overflows may come in the middle of the game's tick.
            asyncio.get_running_loop().call_soon(self._after_drop, reason)

    def _after_drop(self, reason: str) -> None:
        if not self._transport.is_closing():
            self._transport.pause_reading()
            self.tell(Event(DYING, f"because {reason}"))

    def close(self) -> None:
        """Closes the socket once its replies are sent."""
        self._transport.close()

    def abort(self) -> None:
        """Closes the socket at once."""
        self._transport.abort()
