"""The launcher's end of the link when the game listens, because it cannot open a connection."""

import contextlib
import queue
import secrets
import select
import socket
import threading
from collections.abc import Iterator
from xml.sax.saxutils import quoteattr

from bridge.address import LOOPBACK, Address

CALL_SECONDS = 10.0
MAX_HELLO = 4096


class Caller:
    """Calls a listening game. Each call spends the secret and hands the game the next one."""

    def __init__(self) -> None:
        self.secret = secrets.token_hex(16)

    @contextlib.contextmanager
    def call(self, port: int) -> Iterator[tuple[socket.socket, bytes]]:
        """The connection and the game's first line. Raises OSError unless the game admits us."""
        following = secrets.token_hex(16)
        with _connect(Address(LOOPBACK, port)) as game:
            game.sendall(f"{self.secret} {following}\n".encode())
            with game.makefile("rb", buffering=0) as stream:
                line = stream.readline(MAX_HELLO)
            if not line:
                raise ConnectionError("it hung up")
            self.secret = following
            yield game, line


class Relay:
    """Passes a listening game's lines to the daemon and back, on a thread of its own."""

    def __init__(self, daemon: Address, token: str | None) -> None:
        self.caller = Caller()
        self.trouble = ""
        """A sentence on why the latest link failed at this end, if it did."""
        self._daemon, self._token = daemon, token
        self._ports: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        threading.Thread(target=self._serve, name="relay", daemon=True).start()

    def connect(self, port: int) -> None:
        """Links the game, which now listens at this port, to the daemon."""
        self._ports.put(port)

    def close(self) -> None:
        """Lets the thread end with the present link."""
        self._ports.put(None)

    def _serve(self) -> None:
        for port in iter(self._ports.get, None):
            peer = f"the game at port {port}"
            try:
                with self.caller.call(port) as (game, hello):
                    peer = f"the daemon at {self._daemon}"
                    with _connect(self._daemon) as daemon:
                        self.trouble = ""
                        daemon.sendall(self._with_token(hello))
                        _pass_on(game, daemon)
            except OSError as error:
                self.trouble = f"The launcher could not reach {peer} ({error.strerror or error})."

    def _with_token(self, hello: bytes) -> bytes:
        if not self._token:
            return hello
        return hello.replace(b"<hello", f"<hello token={quoteattr(self._token)}".encode(), 1)


def _connect(address: Address) -> socket.socket:
    link = socket.create_connection(address, CALL_SECONDS)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return link


def _pass_on(first: socket.socket, second: socket.socket) -> None:
    """Until either end hangs up."""
    other = {first: second, second: first}
    with contextlib.suppress(ConnectionError):
        while True:
            for source in select.select(list(other), [], [])[0]:
                if not (data := source.recv(65536)):
                    return
                other[source].sendall(data)
