"""Starts the dedicated server with the shim, and carries requests to it."""

import contextlib
import os
import socket
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NoReturn

from quake2_quagent.engine.install import build_shim, find_engine
from quake2_quagent.engine.sandbox import Sandbox
from quake2_quagent.engine.wire import COUNT
from quake2_quagent.errors import Quake2Error
from quake2_quagent.level import Level

GAME = "tickbridge"
"""The mod's name, which is also its folder inside the data folder."""
LOOPBACK = "127.0.0.1"

_SETTINGS = {
    "game": GAME,
    "ip": LOOPBACK,  # the default, "localhost", means every interface
    "public": 0,
    "deathmatch": 1,
    "cheats": 0,
    "dmflags": 8192,  # endless ammunition
    "fixedtime": 1,  # stops the engine's clock: frames run when we ask
    "cl_maxfps": 1_000_000,  # yet packets are read on every pass of its loop
}


class EngineError(Quake2Error):
    """The engine ended or stalled. The message names the stage and ends with the engine's log."""


class Engine:
    """A running server. With `humans`, it serves their packets between requests."""

    def __init__(
        self,
        level: Level,
        *,
        folder: Path | None,
        bots: int,
        humans: int,
        substeps: int,
        files: Mapping[str, bytes],
        timeout: float,
    ) -> None:
        self.installation = find_engine(folder)
        shim = build_shim()
        self._timeout = timeout
        self._humans = humans
        self._failure: str | None = None
        with contextlib.ExitStack() as stack:
            self.sandbox = sandbox = stack.enter_context(contextlib.closing(Sandbox()))
            self.data = sandbox.folder / "data"
            for name, content in files.items():
                sandbox.add(f"data/{name}", content)
            sandbox.add(f"data/{GAME}/game.so", shim)
            sandbox.add(f"data/{GAME}/maps/{level.name}.bsp", level.bsp)
            self._channel, theirs = socket.socketpair()
            stack.enter_context(self._channel)
            _set_timeout(self._channel, timeout)
            with theirs, _reserved_port() as self.port:
                command = [str(sandbox.add("q2ded", self.installation.server))]
                command += ["-datadir", str(self.data)]
                settings = {**_SETTINGS, "port": self.port, "maxclients": max(2, bots + humans)}
                for name, value in settings.items():
                    command += ["+set", name, str(value)]
                environment = {
                    "SHIM_CHANNEL": str(theirs.fileno()),
                    "SHIM_HUMANS": str(humans),
                    "SHIM_SUBSTEPS": str(substeps),
                    "SHIM_STOCK": str(sandbox.add("stock.so", self.installation.game)),
                    "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),
                }
                self.process = sandbox.spawn(
                    "server", [*command, "+map", level.name], environment, [theirs.fileno()]
                )
                theirs.close()
                self._await("loading the game library")
                self._await(f"loading the map {level.name}")
            if not humans:
                self._ring()
            self._cleanup = stack.pop_all()

    def call(self, orders: bytes | bytearray) -> bytes:
        """One round trip."""
        try:
            self._channel.sendall(COUNT.pack(len(orders)) + orders)
            if self._humans:
                self._ring()
            data = self._channel.recv(1 << 16)
            while len(data) < COUNT.size or len(data) < COUNT.size + COUNT.unpack_from(data)[0]:
                data += self._receive(1 << 18)
        except OSError as error:
            self._fail("running the game", error)
        return data[COUNT.size :]

    def close(self) -> None:
        self._failure = self._failure or "Quake II has been closed."
        self._cleanup.close()

    def _ring(self) -> None:
        """The console is the only thing but a packet that wakes the engine."""
        assert self.process.stdin
        self.process.stdin.write(b"sv\n")

    def _await(self, stage: str) -> None:
        try:
            self._receive(COUNT.size)
        except OSError as error:
            self._fail(stage, error)

    def _receive(self, limit: int) -> bytes:
        if data := self._channel.recv(limit):
            return data
        raise ConnectionResetError

    def _fail(self, stage: str, error: OSError) -> NoReturn:
        if not self._failure:
            self._channel.close()
            self.sandbox.stop()  # which flushes the log
            stalled = isinstance(error, BlockingIOError)
            what = f"stalled for {self._timeout:g} s" if stalled else "ended"
            if not stalled and self.process.returncode:
                code = self.process.returncode
                what += f" (signal {-code})" if code < 0 else f" (status {code})"
            log = self.sandbox.log("server") or "  (nothing)"
            self._failure = f"Quake II {what} while {stage}. Its log ends:\n{log}"
        raise EngineError(self._failure) from None


def _set_timeout(channel: socket.socket, seconds: float) -> None:
    """In the kernel, because `settimeout` costs a system call for each send and receive."""
    channel.setblocking(True)
    timeval = struct.pack("ll", *divmod(round(seconds * 1e6), 1_000_000))
    for option in socket.SO_RCVTIMEO, socket.SO_SNDTIMEO:
        channel.setsockopt(socket.SOL_SOCKET, option, timeval)


@contextlib.contextmanager
def _reserved_port() -> Iterator[int]:
    """Holds a free port until the engine has it too; engines would share one without a word."""
    with socket.socket(type=socket.SOCK_DGRAM) as holder:
        holder.bind((LOOPBACK, 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        yield holder.getsockname()[1]
