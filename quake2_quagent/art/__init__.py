"""All that the Quake II client draws, made at run time so that it needs no game data."""

from quake2_quagent.art import bodies, items, screen, surfaces, weapons
from quake2_quagent.art.images import Files
from quake2_quagent.level import Level


def files(level: Level) -> Files:
    return surfaces.files(level) | bodies.files() | weapons.files() | items.files() | screen.files()
