"""Chooses where to run, by scoring each of the nine moves."""

import math

import numpy as np

from controllers.fighter.rules import (
    DIRECT_HIT,
    HALF_WIDTH,
    LAUNCHER,
    MOVES,
    RAILGUN,
    RELOAD,
    ROCKET_SPEED,
    RUN,
    length,
    splash,
    stride,
)
from controllers.fighter.wiring import AMMUNITION, ARMOUR, HEALTH, ITEMS, RAYS, WEAPON
from controllers.jit import kernel
from controllers.problem import Record

FREE = 2
"""The sidestep that leaves the choice to the script. The others are 1 (right), -1 and 0."""

_RAY_DIRECTIONS = np.exp(1j * np.arange(RAYS) * math.tau / RAYS)
_CONE = 0.45  # how fast the gap between two rays widens
_ELBOW_ROOM = 90.0  # a wall nearer than this counts against a move
_RANGE_SLACK = 80.0  # from the wanted range, at which the pull towards it is full
_LOOKAHEAD = 10  # ticks
_MARGIN = 14.0  # by which a rocket should miss
_OBEDIENCE = 100.0  # outweighs all else
_REACHED, _IGNORE_TICKS = 24.0, 30.0
_FULL = 100  # health or armour
_WEAPON_PRIORITY = 4  # how much farther he goes for a first good weapon


@kernel
def _room(view: Record, direction: complex) -> float:
    """How far the rays say that he can run that way."""
    room = math.inf
    for ray in range(RAYS):
        hit = view.walls[ray] * _RAY_DIRECTIONS[ray] * direction.conjugate()
        if hit.real > 1 and abs(hit.imag) < HALF_WIDTH + _CONE * hit.real:
            room = min(room, hit.real - HALF_WIDTH)
    return max(0.0, room)


@kernel
def _harm(memory: Record, velocity: complex, direction: complex, room: float) -> float:
    """The damage from the tracked rocket, if he keeps running that way."""
    axis = memory.rocket_direction.conjugate()
    place, before, run, worst = 0j, -memory.rocket * axis, 0.0, 0.0
    for tick in range(1, _LOOKAHEAD + 1):
        step, velocity = stride(velocity, direction)
        run += (step * direction.conjugate()).real
        place += step - direction * max(0.0, run - room)
        run = min(run, room)
        offset = (place - memory.rocket) * axis  # along the rocket's path, and across it
        flown = min(tick * ROCKET_SPEED, memory.rocket_reach)
        if (
            before.real > (tick - 1) * ROCKET_SPEED - HALF_WIDTH
            and offset.real < flown + HALF_WIDTH
        ):
            clearance = abs(offset.imag) - HALF_WIDTH
            worst = max(worst, DIRECT_HIT * min(1.0, 1 - clearance / _MARGIN))
        if flown == memory.rocket_reach:
            gap = offset - flown
            return max(worst, splash(gap), splash(gap * (1 - _MARGIN / length(gap))) / 2)
        before = offset
    return worst


@kernel
def wanted_item(memory: Record, view: Record) -> complex:
    """Where the nearest item that he has use for lies, or 0."""
    armed = view.loaded[RAILGUN] or view.loaded[LAUNCHER]
    goal, nearest = 0j, math.inf
    for item in range(len(ITEMS)):
        useful = (
            (item == WEAPON and not view.loaded[RAILGUN])
            or (item == AMMUNITION and armed and not view.enemy_visible)
            or (item == HEALTH and view.health < _FULL)
            or (item == ARMOUR and view.armour < _FULL)
        )
        distance = view.item_distance[item]
        urgency = distance / _WEAPON_PRIORITY if item == WEAPON and not armed else distance
        if useful and distance and urgency < nearest and not memory.ignore_items:
            goal, nearest = distance * view.item_direction[item], urgency
    if goal and length(goal) < _REACHED:  # it cannot be taken
        memory.ignore_items = _IGNORE_TICKS
    return goal


@kernel
def roam(memory: Record, view: Record, draw: float) -> None:
    """Keeps his route while it is open, and else takes a ray's, the longer the likelier."""
    if _room(view, memory.route) > _ELBOW_ROOM / 2:
        return
    total = 0.0
    for ray in range(RAYS):
        total += view.walls[ray] ** 2
    total *= draw
    for ray in range(RAYS):
        memory.route = _RAY_DIRECTIONS[ray]
        total -= view.walls[ray] ** 2
        if total <= 0:
            break


@kernel
def course(skill: Record, memory: Record, view: Record, goal: complex) -> complex:
    """The way that he would like to go. The longer it is, the more he would."""
    fetch = goal / length(goal)
    if not memory.enemy_known:
        return fetch if goal else complex(memory.route)
    towards = memory.enemy / length(memory.enemy)
    if not (view.enemy_visible or memory.wait):
        return (
            fetch
            if goal
            else complex(towards * (skill.pursuit if view.reload < skill.ready else -1.0))
        )
    # He closes in while he can fire sooner than the enemy, and backs off while he cannot.
    wanted = skill.range + skill.range_swing * (min(view.reload, RELOAD) - memory.enemy_reload)
    approach = max(-1.0, min(1.0, (length(memory.enemy) - wanted) / _RANGE_SLACK))
    return complex(towards * complex(approach, skill.circling * memory.orbit) + fetch)


@kernel
def choose_move(
    skill: Record, memory: Record, view: Record, turn: complex, wish: complex, sidestep: int
) -> int:
    """The best of `MOVES` after `turn`, among those that make the sidestep."""
    best, most = 0, -math.inf
    for move in range(len(MOVES)):
        direction = MOVES[move] * turn
        room = _room(view, direction) if move else _ELBOW_ROOM
        score = (direction * wish.conjugate()).real
        score += skill.momentum * (direction * view.velocity.conjugate()).real / RUN
        score -= skill.wall_shyness * max(0.0, 1 - room / _ELBOW_ROOM)
        score -= skill.restlessness * (move == 0)
        if sidestep != FREE:
            score -= _OBEDIENCE * abs((direction * view.threat_source.conjugate()).imag - sidestep)
        elif skill.evasion and memory.rocket_reach:
            score -= skill.evasion * _harm(memory, view.velocity, direction, room)
        if score > most:
            best, most = move, score
    return best
