"""What a player knows of Quake II's physics and weapons, and of the tasks' controls."""

import math

import numpy as np

from controllers.jit import kernel

RUN = 30.0
"""A player's top speed."""
HALF_WIDTH = 18.0
"""Of his box, between what a shot meets head-on and from a corner."""
MUZZLE = 38.0
"""Its height above the floor."""
ROCKET_SPEED = 65.0
RELOAD = 9.0
"""The ticks from one rocket to the next."""
SPLASH_RADIUS = 120.0
DIRECT_HIT = 130.0
"""More than its damage, as it kills outright."""
_WAIST = 28.0  # the height of the middle of his box
_ACCELERATION, _FRICTION = 0.75, 0.5  # the share of a change of velocity that a tick makes

WEAPONS = {
    "blaster": 100.0,
    "machinegun": math.inf,
    "railgun": math.inf,
    "rocket_launcher": ROCKET_SPEED,
    "hyperblaster": 100.0,
    "grenade_launcher": 60.0,
    "bfg10k": 40.0,
}
"""The speed of their shots; all others hit at once. The first four are the choices of `weapon`."""
BLASTER, MACHINEGUN, RAILGUN, LAUNCHER = range(4)

TURNS = np.radians([0, 3, -3, 10, -10, 30, -30])
ELEVATIONS = np.radians([0, -3, -6, -12])
MOVES = np.array([complex(walk, strafe) for walk in (0, 1, -1) for strafe in (0, 1, -1)])
"""The direction of each pair of `walk` and `strafe`, at the index 3 * walk + strafe."""
MOVES[1:] /= abs(MOVES[1:])


@kernel
def travel(before: complex, after: complex) -> complex:
    """How far a player gets in a tick with these velocities. Most of the change comes early."""
    return 0.35 * before + 0.65 * after


@kernel
def stride(velocity: complex, direction: complex) -> tuple[complex, complex]:
    """How far a player gets in a tick of running that way, or of coasting, and his new velocity."""
    after = velocity + (_ACCELERATION if direction else _FRICTION) * (RUN * direction - velocity)
    return travel(velocity, after), after


@kernel
def splash(offset: complex) -> float:
    """The damage to a player so far from a burst on the floor."""
    squared = offset.real**2 + offset.imag**2 + _WAIST**2
    return SPLASH_RADIUS - math.sqrt(squared) / 2 if squared < SPLASH_RADIUS**2 else 0.0


@kernel
def length(vector: complex) -> float:
    """As `abs`, but faster, and never 0."""
    return math.sqrt(vector.real**2 + vector.imag**2) + 1e-9


@kernel
def heading(angle: float) -> complex:
    """The unit vector so many radians to the right."""
    return complex(math.cos(angle), math.sin(angle))
