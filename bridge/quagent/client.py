"""An asyncio client for Quagent hosts: ours, or the original.

async with connect() as bot:
    await bot.turn(90)
    covered = await bot.walk(65)
"""

import asyncio
import contextlib
import math
import operator
from collections import deque
from collections.abc import AsyncIterator, Callable
from typing import TypeVar, cast

from bridge.address import LOOPBACK, Address
from bridge.errors import BridgeError
from quake2_quagent import protocol
from quake2_quagent.protocol import Event, GarbledMessage, Reply, Sighting, Wellbeing, Where

__all__ = [
    *("Died", "Quagent", "QuagentError", "Refused", "connect"),
    *("Event", "Sighting", "Wellbeing", "Where"),
]

MAX_LINE = 1 << 20
POLL_SECONDS = 0.25
PATIENT_POLLS = 6
WAITING_POLLS = 28  # for a bot that says it is walking: it may be waiting for a door
SLOWEST_WALK = 10  # units a second

T = TypeVar("T")


class QuagentError(BridgeError):
    """The host is absent, silent, gone or unintelligible."""


class Refused(QuagentError):
    """The host answered ERR. The bot lives on."""


class Died(QuagentError):
    """The host said that the bot is dying."""


class Quagent:
    """One bot. Distances are in Quake units and angles in degrees, positive to the left."""

    def __init__(self, link: "_Link") -> None:
        self._link = link
        self.events = link.events
        """The latest TELLs but for STOPPED, oldest first; take them with `popleft`."""

    async def walk(self, distance: float) -> float:
        """Walks forward until the walk is over, and gives the distance covered."""
        # The original host ends a completed walk in silence, so we also watch the bot.
        line = f"do walkby {_number(distance)}"
        ending = _Question(line)
        before, asked = self._link.send("do getwhere"), self._link.send(line, ending)
        start = last = await self._link.answer(before, _where)
        await self._link.answer(asked, str)
        still = 0
        for _ in range(math.ceil((self._link.timeout + distance / SLOWEST_WALK) / POLL_SECONDS)):
            await asyncio.wait([ending.reply], timeout=POLL_SECONDS)
            now = last if ending.reply.done() else await self.where()
            if ending.reply.done():
                return await self._link.answer(ending, _first_number)
            still = still + 1 if now[:3] == last[:3] else 0
            covered, last = math.dist(start[:2], now[:2]), now
            if still >= (WAITING_POLLS if now.speed else 1 if covered else PATIENT_POLLS):
                return covered
        raise QuagentError(f"The bot at {self._link.address} never finished {line!r}.")

    async def start_walk(self, distance: float) -> None:
        """Sets off without waiting. This replaces any walk under way."""
        await self.request(f"do walkby {_number(distance)}")

    async def stand(self) -> None:
        await self.request("do stand")

    async def turn(self, angle: float) -> None:
        await self.request(f"do turnby {_number(angle)}")

    async def pickup(self, item: str) -> bool:
        """Gives whether there was such an item within reach."""
        return await self._attempt("pickup", item)

    async def drop(self, item: str) -> bool:
        """Gives whether the bot had such an item."""
        return await self._attempt("drop", item)

    async def camera(self, on: bool = True) -> None:
        await self.request("do cameraon" if on else "do cameraoff")

    async def where(self) -> Where:
        return await self._ask("do getwhere", _where)

    async def inventory(self) -> list[str]:
        return await self._ask("do getinventory", str.split)

    async def wellbeing(self) -> Wellbeing:
        return await self._ask(
            "do getwellbeing", lambda t: Wellbeing(*protocol.parse_numbers(t, 5))
        )

    async def rays(self, count: int) -> list[Sighting]:
        """What evenly spaced rays hit, anticlockwise from straight ahead."""
        return await self._ask(f"ask rays {count:d}", protocol.parse_rays)

    async def radius(self, distance: float) -> list[Sighting]:
        """The items within a distance, which the host caps."""
        return await self._ask(f"ask radius {_number(distance)}", protocol.parse_radius)

    async def request(self, line: str) -> str:
        """Sends any request, and gives the text after the echo."""
        if not (line.strip() and line.isascii() and line.isprintable()):
            raise ValueError(f"a request is one line of ASCII, not {line!r}")
        return await self._ask(line, str)

    async def _attempt(self, verb: str, item: str) -> bool:
        if item.lower() not in protocol.ITEMS:
            raise ValueError(f"{item!r} is none of {', '.join(protocol.ITEMS)}")
        try:
            await self.request(f"do {verb} {item}")
        except Refused:
            return False
        return True

    async def _ask(self, line: str, parse: Callable[[str], T]) -> T:
        return await self._link.answer(self._link.send(line), parse)


@contextlib.asynccontextmanager
async def connect(
    host: str = LOOPBACK, port: int = protocol.PORT, *, timeout: float = 10
) -> AsyncIterator[Quagent]:
    """Gives a new bot, which is removed when the block ends. `timeout` is for each reply."""
    port = operator.index(port)
    link = _Link(Address(host, port), timeout)
    try:
        async with asyncio.timeout(timeout):
            transport, _ = await asyncio.get_running_loop().create_connection(
                lambda: link, host, port
            )
    except OSError:
        raise QuagentError(
            f"No Quagent host answers at {link.address}; start one with `tickbridge quagent host`."
        ) from None
    try:
        bot = Quagent(link)
        await bot.where()  # a full host refuses here, and not in the middle of the caller's work
        yield bot
    finally:
        link.fail(QuagentError("This bot's connection has been closed."))
        transport.abort()


class _Question:
    def __init__(self, line: str, ending: "_Question | None" = None) -> None:
        self.line = line
        self.ending = ending
        """For a walk, the question that STOPPED answers."""
        self.reply: asyncio.Future[Reply | QuagentError] = asyncio.Future()

    def settle(self, outcome: Reply | QuagentError) -> None:
        if not self.reply.done():
            self.reply.set_result(outcome)


class _Link(asyncio.Protocol):
    """Matches replies to requests by their order, and STOPPED to the last walk accepted."""

    def __init__(self, address: Address, timeout: float) -> None:
        self.address, self.timeout = address, timeout
        self.events: deque[Event] = deque(maxlen=1000)
        self._lines = protocol.LineBuffer(MAX_LINE)
        self._host = f"The Quagent host at {address}"
        self._questions: deque[_Question] = deque()
        self._ending: _Question | None = None
        self._error: QuagentError | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._lines.feed(data)
        try:
            while line := self._lines.next_line():
                if message := protocol.parse_message(line):
                    self._receive(message)
        except GarbledMessage as error:
            self.fail(QuagentError(f"{self.address} is no Quagent host: {error}."))
            self._transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        self.fail(QuagentError(f"{self._host} closed the connection."))

    def send(self, line: str, ending: _Question | None = None) -> _Question:
        if self._error:
            raise self._error
        self._questions.append(question := _Question(line, ending))
        self._transport.write(f"{line}\n".encode())
        return question

    async def answer(self, question: _Question, parse: Callable[[str], T]) -> T:
        line = question.line
        alarm = asyncio.get_running_loop().call_later(self.timeout, self._give_up, line)
        try:
            reply = await question.reply
        finally:
            alarm.cancel()
        if isinstance(reply, QuagentError):
            raise reply
        if not reply.ok:
            raise Refused(f"{self._host} refused {line!r}: {_printable(reply.text)}.")
        try:
            return parse(reply.text)
        except GarbledMessage as error:
            raise QuagentError(f"{self._host} garbled its answer to {line!r}: {error}.") from None

    def fail(self, error: QuagentError) -> None:
        """Ends every wait. The first cause is the one that is reported."""
        self._error = self._error or error
        while self._questions:
            self._questions.popleft().settle(self._error)
        if self._ending:
            self._ending.settle(self._error)

    def _give_up(self, line: str) -> None:
        self.fail(QuagentError(f"{self._host} did not answer {line!r} in {self.timeout:g} s."))

    def _receive(self, message: Reply | Event) -> None:
        if isinstance(message, Reply):
            if self._questions:
                question = self._questions.popleft()
                if message.ok and "walkby" in question.line.lower():
                    self._ending = question.ending
                question.settle(message)
        elif message.name == protocol.STOPPED:
            if self._ending:
                self._ending.settle(Reply(True, self._ending.line, message.text))
        else:
            self.events.append(message)
            if message.name == protocol.DYING:
                self.fail(Died(f"The bot died {_printable(message.text)}".rstrip() + "."))


def _number(value: float) -> str:
    if not math.isfinite(value):
        raise ValueError(f"{value} is not a finite number")
    return f"{value:.10g}"


def _where(text: str) -> Where:
    return Where(*protocol.parse_numbers(text, 7))


def _first_number(text: str) -> float:
    return protocol.parse_numbers(text.partition(" ")[0], 1)[0]


def _printable(text: str) -> str:
    return ascii(text[:200])[1:-1]
