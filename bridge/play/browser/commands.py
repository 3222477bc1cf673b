"""What the page may ask for."""

from typing import Annotated

from msgspec import Meta, Struct

Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6)]


class Stance(Struct, frozen=True):
    """Where the learner stands, and whether it is in the air or crouches."""

    x: Coordinate
    y: Coordinate
    feet: Coordinate = 0.0
    crouching: bool = False


class PageMessage(Struct, tag_field="do", tag=str.lower, frozen=True):
    """A JSON object from the page, whose `do` tells its kind."""


class Trigger(PageMessage, tag="fire", frozen=True):
    """A shot at a point of the world."""

    target: tuple[Coordinate, Coordinate, Coordinate]
    seen: Stance | None = None
    """The learner as it was on the player's screen, which runs a little behind the arena."""


class Pause(PageMessage, frozen=True):
    """Stops the clock, or lets it run."""

    on: bool


class Heal(PageMessage, frozen=True):
    """Makes rockets heal, or hurt again."""

    on: bool


class Automatic(PageMessage, frozen=True):
    """Starts or stops the automatic attacker."""

    on: bool


class Switch(PageMessage, frozen=True):
    """The choice of another opponent."""

    opponent: int
    """A place in the list of opponents: a page never names code."""


class Reset(PageMessage, frozen=True):
    """The wish for an untrained opponent of the present kind."""


Command = Trigger | Pause | Heal | Automatic | Switch | Reset
