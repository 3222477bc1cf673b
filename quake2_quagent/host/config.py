"""quagent.config: the items in the world, and the bots that connections get in turn."""

import os
import re
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Self

from quake2_quagent.errors import Quake2Error
from quake2_quagent.level import Point
from quake2_quagent.protocol import ITEMS, read_number
from quake2_quagent.textfile import read_text

TYPES = (
    *("mitsu", "chris", "michael", "dana", "sandhya", "lane", "randal", "cb"),
    *("soldier", "berserk", "gunner", "infantry", "parasite"),
)
MAX_AMOUNT = 1e15
MAX_COORDINATE = 1e6

_AMOUNTS = {
    "lifetime": "lifetime",
    "initialwisdom": "wisdom",
    "initialenergy": "energy",
    "initialwealth": "wealth",
    "initialhealth": "health",
    "energylowthreshold": "low_energy",
    "agehighthreshold": "old_age",
}


class ConfigError(Quake2Error):
    """A quagent.config that cannot be used."""


@dataclass(frozen=True)
class BotSettings:
    """One `quagent` block: the bot that a connection gets."""

    type: str = TYPES[0]
    lifetime: float = 864_000
    """In ticks of 0.1 s."""
    wisdom: float = 100
    energy: float = 1_000_000
    wealth: float = 0
    health: float = 100
    low_energy: float | None = None
    """When to warn; by default at a tenth of `energy`."""
    old_age: float | None = None
    """When to warn; by default at nine tenths of `lifetime`."""
    location: Point | None = None
    source: str = field(default="The config", compare=False)
    """File and line, for messages."""


@dataclass(frozen=True)
class Placement:
    """One item line: an item and where it lies."""

    item: str
    location: Point
    source: str = field(default="The config", compare=False)


@dataclass(frozen=True)
class Config:
    """The bots and items of a host, and the rules that can be switched."""

    bots: tuple[BotSettings, ...] = ()
    items: tuple[Placement, ...] = ()
    decay: bool = True
    """Without it, bots neither age nor lose energy, health or wisdom."""
    respawn: float | None = None
    """Game seconds after which a taken item is back in its place."""

    @classmethod
    def parse(cls, text: str, name: str = "quagent.config") -> Self:
        """Reads a config from text; `name` stands for the file in errors."""
        words = _Words(text, name)
        bots, items = [], []
        while words:
            word = words.take()
            if word.text == "quagent":
                bots.append(_read_bot(words, word))
            elif word.text in ITEMS:
                items.append(Placement(word.text, words.point(word), word.source))
            else:
                word.fail(f"{word} starts no entry; use quagent or one of {', '.join(ITEMS)}")
        return cls(tuple(bots), tuple(items))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a config from a file."""
        return cls.parse(read_text(Path(path), ConfigError), str(path))


class _Word(NamedTuple):
    text: str
    source: str

    def __str__(self) -> str:
        return repr(self.text[:40])

    def fail(self, cause: str) -> NoReturn:
        raise ConfigError(f"{self.source}: {cause}.")


class _Words:
    def __init__(self, text: str, name: str) -> None:
        self._words = deque(
            _Word(word, f"{name}, line {number}")
            for number, line in enumerate(text.removeprefix("\ufeff").lower().splitlines(), 1)
            for word in re.findall(r"[{}]|[^\s{}]+", line.partition("#")[0])
        )

    def __bool__(self) -> bool:
        return bool(self._words)

    def take(self) -> _Word:
        return self._words.popleft() if self._words else _Word("", "")

    def number(self, key: _Word, low: float, high: float, wanted: str) -> float:
        word = self.take()
        number = read_number(word.text)
        if number is None or not low <= number <= high:
            found = f", not {word}" if word.text else ""
            key.fail(f"{key.text} takes {wanted} from {low:g} to {high:g}{found}")
        return number

    def point(self, key: _Word) -> Point:
        x, y, z = (self.number(key, -MAX_COORDINATE, MAX_COORDINATE, "x, y and z") for _ in "xyz")
        return x, y, z


def _read_bot(words: _Words, opening: _Word) -> BotSettings:
    if words.take().text != "{":
        opening.fail("quagent takes its settings between { and }")
    settings: dict[str, Any] = {}
    while (key := words.take()).text != "}":
        value: object
        if key.text in _AMOUNTS:
            name, value = _AMOUNTS[key.text], words.number(key, 0, MAX_AMOUNT, "a number")
        elif key.text == "initiallocation":
            name, value = "location", words.point(key)
        elif key.text == "type":
            name, value = "type", words.take().text
            if value not in TYPES:
                key.fail(f"type takes one of {', '.join(TYPES)}")
        elif key.text in ("", "quagent", *ITEMS):
            opening.fail("this quagent block is never closed; add a }")
        else:
            key.fail(f"{key} is no setting; use type, initiallocation, {', '.join(_AMOUNTS)}")
        if name in settings:
            key.fail(f"this block has {key.text} twice; remove one")
        settings[name] = value
    return BotSettings(**settings, source=opening.source)
