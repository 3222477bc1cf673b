"""A connection to the daemon that mends itself."""

import socket
import time
from dataclasses import replace
from typing import Self

import structlog

from bridge.address import Address
from bridge.errors import BridgeError
from bridge.logs import printable
from bridge.protocol import engine_side
from bridge.protocol.engine_side import Reply
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.lines import Lines
from bridge.protocol.messages import Answer, Error, Hello, Result, Welcome

log = structlog.get_logger()

FIRST_CONTACT = 5.0
"""The seconds to wait for a daemon that was started at the same time."""
PATIENCE = 60.0
MAX_REPLY = 65536
BYTES_PER_PART = 32


class Link:
    """After a drop it resumes the session and repeats its last message, which does no harm."""

    def __init__(self, address: Address, hello: Hello, patience: float = PATIENCE) -> None:
        self._address = address
        self._hello = hello
        self.patience = patience
        """The seconds to wait for a reply, or for the daemon to come back."""
        self._last_sent = b""
        self._socket = socket.socket()
        self.welcome = self._connect(min(FIRST_CONTACT, patience))
        seeds = hello.seed, self.welcome.game_seed, self.welcome.seed
        self.game_seed = next(seed for seed in seeds if seed is not None)
        """For the engine's own draws."""
        self._hello = replace(hello, session=self.welcome.session, seed=self.welcome.seed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def send(self, line: bytes) -> None:
        """Sends a message without waiting for its reply."""
        self._last_sent = line
        try:
            self._socket.sendall(line)
        except OSError:
            self._reconnect()

    def receive(self, seconds: float) -> Reply | None:
        """The next reply, or None if there is none within the time."""
        while True:
            try:
                return self._read(seconds)
            except OSError:
                self._reconnect()

    def ask(self, n: int, line: bytes) -> Answer:
        """Sends a tick, and waits for its answer."""
        self.send(line)
        while not (isinstance(reply := self._expect(), Answer) and reply.n == n):
            pass
        return reply

    def finish(self) -> Result:
        """Says bye, and waits for the result."""
        self.send(engine_side.BYE_LINE)
        while not isinstance(reply := self._expect(), Result):
            pass
        return reply

    def _expect(self) -> Reply:
        if (reply := self.receive(self.patience)) is None:
            raise self._silence("reply")
        return reply

    def _silence(self, awaited: str) -> BridgeError:
        return BridgeError(
            f"The daemon at {self._address} sent no {awaited} within {self.patience:g} s; "
            "look at its log, or raise --patience."
        )

    def _reconnect(self) -> None:
        log.warning("link dropped; connecting again", daemon=str(self._address))
        if not self._connect(self.patience).resumed:
            log.warning("the daemon no longer knew the session, so it starts afresh")

    def _connect(self, seconds: float) -> Welcome:
        deadline, pause = time.monotonic() + seconds, 0.005
        while True:
            self._socket.close()
            try:
                return self._greet(seconds)
            except OSError as error:
                self._socket.close()
                if time.monotonic() > deadline:
                    raise BridgeError(
                        f"No daemon answered at {self._address} within {seconds:g} s ({error}); "
                        "start one with `tickbridge serve`."
                    ) from error
            except BridgeError:
                self._socket.close()
                raise
            time.sleep(pause := min(0.25, pause * 2))

    def _greet(self, seconds: float) -> Welcome:
        self._socket = socket.create_connection(self._address, seconds)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        parts = self._hello.problem.parts if self._hello.problem else 1
        self._lines = Lines(MAX_REPLY + BYTES_PER_PART * parts * self._hello.agents)
        self._socket.sendall(engine_side.hello_line(self._hello))
        if not isinstance(welcome := self._read(self.patience), Welcome):
            raise self._silence("welcome")
        self._socket.sendall(self._last_sent)
        return welcome

    def _read(self, seconds: float) -> Reply | None:
        try:
            while not (line := self._lines.next()):
                if line is None and not self._fill(seconds):
                    return None
            reply = engine_side.read_reply(line)
        except ProtocolError as error:
            raise BridgeError(
                f"{self._address} does not speak the tick protocol; check the port. {error}"
            ) from error
        if not isinstance(reply, Error):
            return reply
        if reply.code in (Code.SHUTDOWN, Code.IDLE_TIMEOUT):
            raise ConnectionResetError(reply.message)
        raise BridgeError(f"The daemon said {printable(f'{reply.code}: {reply.message}')}")

    def _fill(self, seconds: float) -> bool:
        if self._socket.gettimeout() != seconds:
            self._socket.settimeout(seconds)
        try:
            data = self._socket.recv(MAX_REPLY)
        except (TimeoutError, BlockingIOError):
            return False
        if not data:
            raise ConnectionResetError("the connection was closed")
        self._lines.feed(data)
        return True
