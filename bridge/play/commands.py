"""What the page may ask of the game."""

from typing import Annotated

from msgspec import Meta, Struct

Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6)]


class Message(Struct, tag_field="do", tag=str.lower, frozen=True):
    pass


class Fire(Message, frozen=True):
    target: tuple[Coordinate, Coordinate, Coordinate]


class Pause(Message, frozen=True):
    on: bool


class Heal(Message, frozen=True):
    on: bool


class Automatic(Message, frozen=True):
    on: bool


class Switch(Message, frozen=True):
    opponent: int
    """A place in the list of opponents: a page never names code."""


class Reset(Message, frozen=True):
    pass


Command = Fire | Pause | Heal | Automatic | Switch | Reset
