"""The Quagent text protocol, for both ends and without I/O.

Old clients read replies by position, so no token may be added to a layout, and they pick replies
by the words rays, radius, getwhere, turnby and STOPPED, so no other text may hold those.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from quake2_quagent.errors import Quake2Error

PORT = 33333
ITEMS = ("box", "gold", "tofu", "battery", "data", "kryptonite", "head")
REACH = 60
"""How far away an item can be picked up."""
MAX_RAYS = 360
WORLD = "worldspawn"
"""What a ray calls a wall."""
MOVERS = frozenset({"func_door", "func_door_rotating", "func_plat", "func_train"})
"""What a ray calls the parts of a map that move: doors, lifts and platforms."""

STOPPED, DYING, LOW_ENERGY, OLD_AGE = "STOPPED", "DYING", "LOWENERGY", "OLDAGE"

_TAKE_A_NUMBER = {"walkby", "turnby", "radius", "rays"}
_TAKE_AN_ITEM = {"pickup", "drop"}
_TAKE_NOTHING = {"stand", "getwhere", "getinventory", "getwellbeing", "cameraon", "cameraoff"}
_NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.I | re.A)
_REPLY = re.compile(r"(OK|ERR)\s*\((.*?)\)(.*)")
_CONTROLS = dict.fromkeys([*range(9), *range(10, 32), 127], "?")


class GarbledMessage(Quake2Error):
    """The peer sent something that the protocol does not allow."""


class Refusal(Exception):
    """A request that is answered with ERR; the message is the reason."""


class Request(NamedTuple):
    """A client's line: a command in lower case, with its number or item."""

    command: str
    number: float = 0.0
    item: str = ""


class Reply(NamedTuple):
    """An OK or an ERR, with the request that it answers."""

    ok: bool
    echo: str
    text: str
    """The results, or the reason for an ERR."""


class Event(NamedTuple):
    """A TELL, such as STOPPED, with the rest of its line."""

    name: str
    text: str = ""


class Where(NamedTuple):
    """The answer to `getwhere`."""

    x: float
    y: float
    z: float
    pitch: float
    yaw: float
    """Degrees anticlockwise from east (+x)."""
    roll: float
    speed: float


class Wellbeing(NamedTuple):
    """The answer to `getwellbeing`."""

    age: float
    health: float
    wealth: float
    wisdom: float
    energy: float


class Sighting(NamedTuple):
    """An item, or what a ray hit. Offsets are from the bot, along the world's axes."""

    name: str
    dx: float
    dy: float
    dz: float

    @property
    def distance(self) -> float:
        """How far it is from the bot, in a straight line."""
        return math.hypot(self.dx, self.dy, self.dz)


class LineBuffer:
    """Cuts a byte stream into lines, at LF or CRLF, and skips the blank ones."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._data = bytearray()
        self._searched = 0

    def __len__(self) -> int:
        return len(self._data)

    def feed(self, data: bytes) -> None:
        """Adds bytes that have arrived."""
        self._data += data

    def next_line(self) -> str | None:
        """The next whole line, if there is one. One that is too long raises `GarbledMessage`."""
        while (end := self._data.find(b"\n", self._searched, self._limit + 1)) >= 0:
            line = self._data[:end].strip()
            del self._data[: end + 1]
            self._searched = 0
            if line:
                return line.decode("latin-1")
            self._data = self._data.lstrip()  # a run of blank lines goes at once
        if len(self._data) > self._limit:
            raise GarbledMessage(f"a line is longer than {self._limit} bytes")
        self._searched = len(self._data)
        return None


def read_number(word: str) -> float | None:
    """A decimal number or an infinity; never NaN."""
    return float(word) if _NUMBER.fullmatch(word) else None


def parse_request(line: str) -> Request:
    """Reads a client's line, or raises `Refusal`."""
    match line.lower().split():
        case ["do" | "ask", command, *rest] if command in _TAKE_A_NUMBER:
            if len(rest) != 1 or (number := read_number(rest[0])) is None:
                raise Refusal("this takes one number")
            return Request(command, number=number)
        case ["do" | "ask", command, *rest] if command in _TAKE_AN_ITEM:
            if len(rest) != 1 or rest[0] not in ITEMS:
                raise Refusal(f"this takes one of {', '.join(ITEMS)}")
            return Request(command, item=rest[0])
        case ["do" | "ask", command, *rest] if command in _TAKE_NOTHING:
            if rest:
                raise Refusal("this takes no argument")
            return Request(command)
        case ["do" | "ask", *_]:
            raise Refusal("unknown request")
    raise Refusal("a request starts with do or ask")


def parse_message(line: str) -> Reply | Event | None:
    """Gives None for a line that is neither, such as a greeting."""
    if reply := _REPLY.match(line):
        return Reply(reply[1] == "OK", reply[2].strip(), reply[3].strip())
    match line.split(maxsplit=2):
        case ["TELL", name, *text]:
            return Event(name, *text)
    return None


def encode(message: Reply | Event) -> bytes:
    """A message as the line that is sent."""
    if isinstance(message, Event):
        head = f"TELL {message.name}"
    else:  # a client counts on the two spaces after OK
        head = f"{'OK ' if message.ok else 'ERR'} ({message.echo.translate(_CONTROLS)})"
    return (f"{head} {message.text}\n" if message.text else f"{head}\n").encode("latin-1")


def format_numbers(numbers: Iterable[float]) -> str:
    """Numbers with two decimals each."""
    return " ".join([f"{number:z.2f}" for number in numbers])


def format_rays(rays: Iterable[tuple[str, float, float, float]]) -> str:
    """The results of `ask rays`, from each ray's name, dx, dy and dz."""
    return " ".join([f"{n} {_format(ray)}" for n, ray in enumerate(rays, 1)])


def format_radius(items: Sequence[Sighting]) -> str:
    """The results of `ask radius`."""
    return " ".join([str(len(items)), *map(_format, items)])


def parse_numbers(text: str, count: int) -> list[float]:
    """Reads exactly `count` finite numbers."""
    return _numbers(text.split(), count)


def parse_rays(text: str) -> list[Sighting]:
    """Reads the results of `ask rays`."""
    words = text.split()
    return [_sighting(words[at + 1 : at + 5]) for at in range(0, len(words), 5)]


def parse_radius(text: str) -> list[Sighting]:
    """Reads the results of `ask radius`."""
    words = text.split()
    if len(words) != 1 + 4 * _numbers(words[:1], 1)[0]:
        raise GarbledMessage("the count does not match the items")
    return [_sighting(words[at : at + 4]) for at in range(1, len(words), 4)]


def _format(seen: tuple[str, float, float, float]) -> str:
    name, dx, dy, dz = seen
    return f"{name} {dx:z.2f} {dy:z.2f} {dz:z.2f}"


def _sighting(words: list[str]) -> Sighting:
    dx, dy, dz = _numbers(words[1:], 3)
    return Sighting(words[0], dx, dy, dz)


def _numbers(words: list[str], count: int) -> list[float]:
    try:
        numbers = list(map(float, words))
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise GarbledMessage(f"{count} numbers were due, not {' '.join(words)[:60]!r}")
    return numbers
