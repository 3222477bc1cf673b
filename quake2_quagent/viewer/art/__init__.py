"""All that the Quake II client draws, made at run time so that it needs no game data."""

from quake2_quagent.level import Level
from quake2_quagent.viewer.art import bodies, items, screen, surfaces, weapons
from quake2_quagent.viewer.art.images import Files


def files(level: Level) -> Files:
    return surfaces.files(level) | bodies.files() | weapons.files() | items.files() | screen.files()
