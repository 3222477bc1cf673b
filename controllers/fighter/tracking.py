"""Keeps track of the enemy and his rocket, by dead reckoning while they are out of sight."""

import math

import numpy as np

from controllers.fighter.rules import MUZZLE, RELOAD, ROCKET_SPEED, heading, length, travel
from controllers.fighter.wiring import RAYS
from controllers.jit import kernel
from controllers.problem import Record

MEMORY = np.dtype(
    [
        ("velocity", complex),  # his own, a tick ago
        ("enemy", complex),
        ("enemy_velocity", complex),
        ("enemy_known", float),  # for how many more ticks he is looked for there
        ("enemy_reload", float),
        ("rocket", complex),
        ("rocket_direction", complex),
        ("rocket_reach", float),  # how much farther it will fly; 0 if there is none
        ("route", complex),  # the way that he roams
        ("orbit", float),  # 1 to circle the enemy to the right, -1 to the left
        ("wait", float),  # for how many more ticks he lets a hidden enemy come to him
        ("ignore_items", float),  # for how many more ticks
    ]
)
SEARCH_TICKS = 25.0
"""For how long an enemy is looked for where he was last."""
_COAST_TICKS = 3  # for which an enemy out of sight is taken to run on
_ARRIVED = 48.0
_SAME_ROCKET = 45.0  # the most that a sighting may be off its prediction
_LEVEL = 0.01  # a slope
_FAR = 2000.0


@kernel
def forget(memory: Record) -> None:
    """Starts afresh, as after a death."""
    memory.velocity, memory.route, memory.orbit = 0j, 1 + 0j, 1.0
    memory.enemy_known = memory.enemy_reload = memory.rocket_reach = 0.0
    memory.wait = memory.ignore_items = 0.0


@kernel
def wall_towards(view: Record, direction: complex) -> float:
    """The distance to the wall along the ray that is nearest to that direction."""
    eighths = math.atan2(direction.imag, direction.real) / math.tau * RAYS
    return float(view.walls[int(eighths + RAYS + 0.5) % RAYS])


@kernel
def _track_enemy(memory: Record, view: Record) -> None:
    memory.enemy_reload = max(0.0, memory.enemy_reload - 1)
    if view.enemy_visible:
        memory.enemy = view.enemy_distance * view.enemy_direction
        memory.enemy_velocity, memory.enemy_known = view.enemy_velocity, SEARCH_TICKS
        return
    if memory.enemy_known > SEARCH_TICKS - _COAST_TICKS:
        memory.enemy += memory.enemy_velocity
    memory.enemy_known = max(0.0, memory.enemy_known - 1) * (length(memory.enemy) > _ARRIVED)


@kernel
def _track_rocket(memory: Record, view: Record) -> None:
    memory.rocket += ROCKET_SPEED * memory.rocket_direction
    memory.rocket_reach = max(0.0, memory.rocket_reach - ROCKET_SPEED)
    if not view.threat_present:
        return
    source, distance = view.threat_source, view.threat_time * ROCKET_SPEED
    rocket = source * complex(distance, view.threat_right)
    if not memory.rocket_reach or length(rocket - memory.rocket) > _SAME_ROCKET:
        # A new one comes from the enemy, whose muzzle is as high as his own.
        behind = ((memory.enemy - rocket) * source.conjugate()).real * (memory.enemy_known > 0)
        flown = ROCKET_SPEED * max(1.0, math.floor(behind / ROCKET_SPEED + 0.5))
        drop = -view.threat_up / (distance + flown)
        memory.rocket_reach = max(1.0, MUZZLE / drop - flown) if drop > _LEVEL else _FAR
        memory.enemy_reload = max(0.0, RELOAD - flown / ROCKET_SPEED)
        if not view.enemy_visible:
            memory.enemy, memory.enemy_velocity = rocket + flown * source, 0j
            memory.enemy_known = SEARCH_TICKS
    memory.rocket, memory.rocket_direction = rocket, -source
    memory.rocket_reach = min(memory.rocket_reach, distance + wall_towards(view, -source))


@kernel
def track(memory: Record, view: Record, turned: float) -> None:
    """Takes in a tick, in which the player has turned so many radians to the right."""
    back = heading(-turned)
    moved = travel(memory.velocity * back, view.velocity)
    memory.enemy, memory.rocket = memory.enemy * back - moved, memory.rocket * back - moved
    memory.enemy_velocity *= back
    memory.rocket_direction *= back
    memory.route *= back
    memory.velocity, memory.ignore_items = view.velocity, max(0.0, memory.ignore_items - 1)
    memory.wait = max(0.0, memory.wait - 1)
    _track_enemy(memory, view)
    _track_rocket(memory, view)
