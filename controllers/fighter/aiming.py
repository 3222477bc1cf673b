"""Chooses the weapon, the turn, the elevation, and whether to fire."""

import math

import numpy as np

from controllers.fighter.rules import (
    BLASTER,
    DIRECT_HIT,
    ELEVATIONS,
    HALF_WIDTH,
    LAUNCHER,
    MACHINEGUN,
    MOVES,
    MUZZLE,
    RAILGUN,
    ROCKET_SPEED,
    RUN,
    TURNS,
    heading,
    length,
    splash,
)
from controllers.fighter.tracking import SEARCH_TICKS
from controllers.fighter.wiring import RAYS, SHOT_SPEEDS
from controllers.jit import kernel
from controllers.problem import Record

_FAR = 4000.0
_REACHES = np.array([MUZZLE / math.tan(-angle) if angle else _FAR for angle in ELEVATIONS])
_HEADINGS = np.exp(1j * TURNS)
_PREFERENCE = (RAILGUN, LAUNCHER, MACHINEGUN, BLASTER)
_SWERVE_LAG = 1.2  # ticks before a change of course tells
_MOST_SELF_HARM = 50
_RAY_GAP = math.tau / RAYS
_WALL_CONE = math.radians(11)  # the turn within which the ray ahead stands for the shot


@kernel
def best_weapon(view: Record) -> int:
    """The choice of `weapon` that draws the best one that is loaded, or 0 to keep this one."""
    for weapon in _PREFERENCE:
        if view.loaded[weapon]:
            return 0 if view.held[weapon] else weapon + 1
    return 0


@kernel
def shot_speed(view: Record) -> float:
    """The speed of what the weapon in hand fires."""
    for weapon in range(len(view.held)):
        if view.held[weapon]:
            return float(SHOT_SPEEDS[weapon])
    return math.inf


@kernel
def turn_towards(target: complex) -> int:
    """The turn that comes nearest to facing a point."""
    best = 0
    for turn in range(len(TURNS)):
        if (target / _HEADINGS[turn]).real > (target / _HEADINGS[best]).real:
            best = turn
    return best


@kernel
def intercept(enemy: complex, velocity: complex, speed: float) -> complex:
    """Where a shot meets an enemy who holds his course."""
    point = enemy
    for _ in range(2):
        point = enemy + velocity * (length(point) / speed)
    return point


@kernel
def _damage(
    enemy: complex, velocity: complex, swerve: complex, speed: float, reach: float
) -> float:
    """What a shot along the real axis does to an enemy whose velocity soon changes by `swerve`."""
    place = enemy
    for _ in range(2):
        ticks = min(place.real, reach) / speed
        place = enemy + velocity * ticks + swerve * max(0.0, ticks - _SWERVE_LAG)
    if 0 < place.real < reach + HALF_WIDTH and abs(place.imag) < HALF_WIDTH:
        return DIRECT_HIT
    if speed != ROCKET_SPEED or reach >= _FAR:
        return 0.0
    ticks = reach / speed
    return splash(enemy + velocity * ticks + swerve * max(0.0, ticks - _SWERVE_LAG) - reach)


@kernel
def _expected_damage(
    skill: Record, enemy: complex, velocity: complex, speed: float, reach: float
) -> float:
    """The same, over an enemy who holds his course or takes any other."""
    total = (1 - skill.hedging) * _damage(enemy, velocity, 0j, speed, reach)
    if skill.hedging:
        for move in MOVES:
            damage = _damage(enemy, velocity, skill.swerve * RUN * move - velocity, speed, reach)
            total += skill.hedging / len(MOVES) * damage
    return float(total)


@kernel
def _self_harm(view: Record, turn: int, reach: float) -> float:
    """What a rocket is likely to do to the one who fires it, by the two rays on either side."""
    share = abs(TURNS[turn]) / _RAY_GAP
    ahead, aside = view.walls[0], view.walls[1 if TURNS[turn] > 0 else RAYS - 1]
    harm = (1 - share) * splash(complex(min(reach, ahead)))
    return float(harm + share * splash(complex(min(reach, aside)))) / 2


@kernel
def aim(skill: Record, memory: Record, view: Record, error: float) -> tuple[int, int, bool]:
    """The turn, the elevation and the trigger, for an enemy who is misjudged by `error` radians."""
    speed, velocity = shot_speed(view), skill.lead * memory.enemy_velocity
    enemy = memory.enemy * heading(error)
    point = intercept(enemy, velocity, speed)
    choice, most = (turn_towards(point), 0, False), skill.least_damage
    trust = 1.0 if view.enemy_visible else skill.blind_fire * memory.enemy_known / SEARCH_TICKS
    if view.reload > 0 or not trust:
        return choice
    for turn in range(len(TURNS)):
        frame = _HEADINGS[turn].conjugate()
        wall = view.walls[0] if abs(TURNS[turn]) < _WALL_CONE else _FAR
        for elevation in range(len(ELEVATIONS) if skill.aims_low else 1):
            reach = min(wall, _REACHES[elevation])
            damage = trust * _expected_damage(skill, enemy * frame, velocity * frame, speed, reach)
            if speed == ROCKET_SPEED:
                burst = min(_REACHES[elevation], view.enemy_distance - HALF_WIDTH)
                frailty = 2.0 if view.health <= _MOST_SELF_HARM else 1.0  # it could be fatal
                damage -= skill.caution * frailty * _self_harm(view, turn, burst)
            if damage > most:
                choice, most = (turn, elevation, True), damage
    return choice
