"""What the arena's rules need of a game. Every array has a row for each independent arena.

The floor is z = 0, and z points up. The attacker starts at the origin, and the learner on the
positive x axis.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from controllers.problem import Floats, Integers, Records

IDLE, RIGHT, LEFT, FORWARD, BACK, JUMP, DUCK, FIRE = range(8)

SCENE = np.dtype(
    [
        # The point of the learner that a level shot aims at: the origin of the collision plane.
        *((name, np.float64) for name in ("x", "y", "z")),
        *((name, np.float64) for name in ("vz", "crouching", "jumping")),
        *((name, np.float64) for name in ("muzzle_x", "muzzle_y", "muzzle_z")),  # the attacker's
        ("damage", np.float64),  # taken since the rules last cleared it
        ("shots", np.int64),  # fired at the learner so far
    ]
)
ROCKET = np.dtype(
    [
        *((name, np.float64) for name in ("x", "y", "z", "vx", "vy", "vz")),
        ("shot", np.int64),  # counts from 1; 0 for the learner's own
        ("flying", np.int64),
    ]
)
ROCKET_SLOTS = 16


@dataclass(frozen=True)
class Units:
    """The sizes of things in one engine."""

    frame: float
    """Seconds."""
    max_damage: float
    range_scale: float = 1.0
    spread_scale: float = 1.0
    short_scale: float = 1.0
    """An experiment's lengths are multiplied by these three."""


class Physics(Protocol):
    """An engine's movement, rockets and damage, for some arenas."""

    units: Units
    scenes: Records
    rockets: Records

    def reset(self, distance: float) -> None:
        """Puts attacker and learner back at their places, this far apart and at rest."""

    def fire(self, arenas: Integers, targets: Floats) -> None:
        """Has the attackers of these arenas each shoot at a point, by the next frame."""

    def advance(self, actions: Integers, frames: int) -> None:
        """Runs the game with each learner holding an action, and updates the arrays."""
