"""Starts the dedicated server with the shim, and carries requests to it."""

import contextlib
import io
import mmap
import os
import socket
import struct
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NoReturn

from quake2_quagent.engine import wire
from quake2_quagent.engine.install import build_shim, find_engine
from quake2_quagent.engine.sandbox import Sandbox
from quake2_quagent.errors import Quake2Error
from quake2_quagent.kinds import Kind
from quake2_quagent.level import Level

GAME = "tickbridge"
"""The mod's name, which is also its folder inside the data folder."""
LOOPBACK = "127.0.0.1"
NETWORK_ENTITIES = 1024
"""The most entities that a client can be told of. A server without humans may have more."""

_STALE_BYTES = 64  # an interrupted wait leaves its byte unread
_SETTINGS = {
    "game": GAME,
    "ip": LOOPBACK,  # the default, "localhost", means every interface
    "public": 0,
    "deathmatch": 1,
    "cheats": 0,
    "fixedtime": 1,  # stops the engine's clock: frames run when we ask
    "cl_maxfps": 1_000_000,  # yet packets are read on every pass of its loop
}


class EngineError(Quake2Error):
    """The engine ended or stalled. The message names the stage and ends with the engine's log."""


class EngineProcess:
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
            # One socket for both ways is slower: each read also wakes the writer, to no purpose.
            their_bell, self._bell = _pipe(stack)
            memory = _shared_memory(stack)
            self.tables = wire.Tables(mmap.mmap(memory, wire.SHARED.itemsize))
            with theirs, their_bell, _reserved_port() as self.port:
                command = [str(sandbox.add("q2ded", self.installation.server))]
                command += ["-datadir", str(self.data)]
                settings = {**_SETTINGS, "port": self.port, "maxclients": max(2, bots + humans)}
                settings["maxentities"] = NETWORK_ENTITIES if humans else wire.MAX_ENTITIES
                for name, value in settings.items():
                    command += ["+set", name, str(value)]
                environment = {
                    "SHIM_BELL": str(their_bell.fileno()),
                    "SHIM_CHANNEL": str(theirs.fileno()),
                    "SHIM_MEMORY": str(memory),
                    "SHIM_MODELS": "".join(f"{kind.model}:" for kind in Kind),
                    "SHIM_HUMANS": str(humans),
                    "SHIM_SUBSTEPS": str(substeps),
                    "SHIM_STOCK": str(sandbox.add("stock.so", self.installation.game)),
                    "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),
                }
                handed = their_bell.fileno(), theirs.fileno(), memory
                command += ["+map", level.name]
                self.process = sandbox.spawn("server", command, environment, handed)
                theirs.close()
                self._await("loading the game library")
                self._await(f"loading the map {level.name}")
            if not humans:
                self._wake()
            self._cleanup = stack.pop_all()

    def send(self, orders: bytes | bytearray) -> None:
        """Hands orders to the shim. Leave the tables alone until `wait` returns."""
        header = self.tables.header
        if header[wire.ANSWERED] != header[wire.ASKED]:  # cut short at any point, as by Ctrl+C
            self._ring()
            self.wait()
        self.tables.orders[: len(orders)] = orders
        header[wire.ORDER_BYTES] = len(orders)
        header[wire.ASKED] = (header[wire.ASKED] + 1) % 2**31
        self._ring()

    def wait(self) -> None:
        """Blocks until the orders have been carried out."""
        header = self.tables.header
        self._await("running the game", _STALE_BYTES)
        while header[wire.ANSWERED] != header[wire.ASKED]:
            self._await("running the game", _STALE_BYTES)

    def close(self) -> None:
        """Ends the server and removes its folder."""
        self._failure = self._failure or "Quake II has been closed."
        self._cleanup.close()

    def _ring(self) -> None:
        try:
            self._bell.write(b"\0")
            if self._humans:
                self._wake()
        except (OSError, ValueError) as error:  # the latter once the pipe is closed
            self._fail("running the game", error)

    def _wake(self) -> None:
        """The console is the only thing but a packet that wakes the engine."""
        assert self.process.stdin
        self.process.stdin.write(b"sv\n")

    def _await(self, stage: str, most: int = 1) -> None:
        try:
            if not self._channel.recv(most):
                raise ConnectionResetError
        except OSError as error:
            self._fail(stage, error)

    def _fail(self, stage: str, error: Exception) -> NoReturn:
        if not self._failure:
            self._channel.close()
            self._bell.close()
            self.sandbox.stop()  # which flushes the log
            stalled = isinstance(error, BlockingIOError)
            what = f"stalled for {self._timeout:g} s" if stalled else "ended"
            if not stalled and self.process.returncode:
                code = self.process.returncode
                what += f" (signal {-code})" if code < 0 else f" (status {code})"
            log = self.sandbox.log("server") or "  (nothing)"
            self._failure = f"Quake II {what} while {stage}. Its log ends:\n{log}"
        raise EngineError(self._failure) from None


def _shared_memory(stack: contextlib.ExitStack) -> int:
    """A file in memory alone, of which only the pages that are used take up any."""
    if sys.platform != "linux":
        raise NotImplementedError
    stack.callback(os.close, memory := os.memfd_create("tickbridge"))
    os.ftruncate(memory, wire.SHARED.itemsize)
    return memory


def _pipe(stack: contextlib.ExitStack) -> tuple[io.FileIO, io.FileIO]:
    reading, writing = os.pipe()
    return stack.enter_context(io.FileIO(reading)), stack.enter_context(io.FileIO(writing, "w"))


def _set_timeout(channel: socket.socket, seconds: float) -> None:
    """In the kernel, because `settimeout` costs a system call for each receive."""
    channel.setblocking(True)
    timeval = struct.pack("ll", *divmod(round(seconds * 1e6), 1_000_000))
    channel.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeval)


@contextlib.contextmanager
def _reserved_port() -> Iterator[int]:
    """Holds a free port until the engine has it too; engines would share one without a word."""
    with socket.socket(type=socket.SOCK_DGRAM) as holder:
        holder.bind((LOOPBACK, 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        yield holder.getsockname()[1]
