"""All that the Quake II client draws, made at run time so that it needs no game data."""

from quake2_quagent.level import Level
from quake2_quagent.viewer.art import bodies, items, pickups, projectiles, screen, surfaces, weapons
from quake2_quagent.viewer.art.images import Files


def files(level: Level) -> Files:
    """The models, textures and pictures for a game on a level."""
    found = surfaces.files(level)
    for part in bodies, weapons, projectiles, pickups, items, screen:
        found |= part.files()
    return found
