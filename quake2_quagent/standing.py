"""Where a player comes to rest on any map: on a floor, a slope, a lift or a spawn pad."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quake2_quagent.level import Point
from quake2_quagent.server import BARRIERS, BODIES, Server

PLAYER_BOX = ((-16.0, -16.0, -24.0), (16.0, 16.0, 32.0))
SOLIDS = BARRIERS | BODIES
"""All that stops a player. To the engine, a spawn pad or a teleporter's is a body."""
MAX_FALL = 1024.0

_RAISES = 0, 18, 42, 66  # out of a slope or a step, and last out of a pad at head height


def resting_places(server: Server, points: ArrayLike, *, skip: int = 0) -> NDArray[np.float64]:
    """Where a player let go at each row of (x, y, z) would stand; z is NaN where none can.

    One who would be caught in a slope or a pad is put on top of it. Players count as ground,
    except the one in slot `skip`.
    """
    points = np.array(points, float).reshape(-1, 3)
    heights = np.full(len(points), np.nan)
    caught = np.arange(len(points))
    for height in _RAISES:
        tops = points[caught] + (0, 0, height)
        falls = server.trace(tops, tops - (0, 0, MAX_FALL), skip=skip, mask=SOLIDS, box=PLAYER_BOX)
        lands = (falls["stuck"] == 0) & (falls["fraction"] < 1)
        if height:  # not through a ceiling
            way_up = server.trace(points[caught], tops, mask=BARRIERS)
            lands &= (way_up["fraction"] == 1) & (way_up["stuck"] == 0)
        heights[caught[lands]] = (tops[:, 2] - MAX_FALL * falls["fraction"])[lands]
        caught = caught[falls["stuck"] != 0]
    points[:, 2] = np.ceil(heights * 8) / 8  # the engine keeps positions in eighths
    return points


def standing_starts(server: Server) -> list[tuple[Point, float]]:
    """The level's starts at which a player can stand, each at rest and with its yaw.

    Call this before anyone joins.
    """
    points, yaws = zip(*server.level.starts, strict=True)
    places = resting_places(server, points).tolist()
    return [((x, y, z), yaw) for (x, y, z), yaw in zip(places, yaws, strict=True) if np.isfinite(z)]
