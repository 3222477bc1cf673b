"""The launcher's side of OPLinkTrial: it answers the game's lines, and times them."""

import contextlib
import itertools
import socket
import statistics
import threading
import time
from collections.abc import Iterator

from bridge.address import LOOPBACK
from bridge.ut2004 import config
from bridge.ut2004.relay import CALL_SECONDS, Caller
from bridge.ut2004.selftest.report import Finding, Measurements, Outcome

ROUND_TRIPS = 40
WAYS = {"open": "Link: the game connects", "listen": "Link: the game listens"}


class Responder:
    """Takes the game's connection, or calls the game, and replies to each line at once."""

    def __init__(self) -> None:
        self._listener = socket.create_server((LOOPBACK, 0))
        self._listener.settimeout(0.2)
        self._caller = Caller()
        self._closed = threading.Event()
        self._arrivals: dict[str, list[float]] = {way: [] for way in WAYS}
        self._troubles: dict[str, str] = {}
        threading.Thread(target=self._accept, daemon=True).start()

    def parameters(self) -> config.Parameters:
        """Those with which the game finds and admits us."""
        port = self._listener.getsockname()[1]
        return {"DaemonHost": LOOPBACK, "DaemonPort": port, "Secret": self._caller.secret}

    def call(self, port: int) -> None:
        """Calls the game, which now listens at this port."""
        threading.Thread(target=self._call, args=[port], daemon=True).start()

    def close(self) -> None:
        """Stops waiting for the game to connect."""
        self._closed.set()

    def findings(self, measured: Measurements) -> Iterator[Finding]:
        """Whether each way connects, carries lines and notices its end, and how fast."""
        for way, subject in WAYS.items():
            if way not in measured:
                yield Finding(Outcome.UNTESTED, subject)
                continue
            replies = round(float(measured.get(f"{way}_replies", 0)))
            gaps = [b - a for a, b in itertools.pairwise(self._arrivals[way])]
            seen = [measured[way], self._troubles.get(way, "")]
            if gaps:
                prompt = round(float(measured.get(f"{way}_prompt", 0)))
                seen.append(f"round trip {1000 * statistics.median(gaps):.2f} ms")
                seen.append(f"{replies} of {ROUND_TRIPS} replies read, {prompt} within the frame")
            works = not measured[way] and replies == ROUND_TRIPS
            yield Finding.of(works, subject, "; ".join(filter(None, seen)))

    def _accept(self) -> None:
        with self._listener, self._noting_trouble("open"):
            while not self._closed.is_set():
                try:
                    game, _ = self._listener.accept()
                except TimeoutError:
                    continue
                with game:
                    game.settimeout(CALL_SECONDS)
                    game.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    _read_line(game)
                    self._reply("open", game)
                return

    def _call(self, port: int) -> None:
        with self._noting_trouble("listen"), self._caller.call(port) as (game, _):
            self._reply("listen", game)

    def _reply(self, way: str, game: socket.socket) -> None:
        """The game sends a line as soon as it has read ours, so each gap is a round trip."""
        for _ in range(ROUND_TRIPS):
            game.sendall(b"pong\n")
            _read_line(game)
            self._arrivals[way].append(time.perf_counter())

    @contextlib.contextmanager
    def _noting_trouble(self, way: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._troubles[way] = f"at the launcher: {error.strerror or error}"


def _read_line(game: socket.socket) -> None:
    while not (data := game.recv(64)).endswith(b"\n"):
        if not data:
            raise ConnectionError("the game hung up")
