"""The kernels behind the built-in senses. Each fills in `out`, by game, player and input."""

import math

import numpy as np
from numpy.typing import NDArray

from bridge.tasks.games import RUN
from controllers.jit import kernel
from controllers.problem import Floats, Integers, Record, Records
from quake2_quagent.kinds import Category

LENGTH = 1000.0
"""The units in an input of 1."""
FULL_BEARING = math.radians(30)
FULL_AMMUNITION = 50
FADING = 0.95
"""What is left of a sighting's freshness after a frame."""
MUZZLE, CROUCHED_MUZZLE = 14, -10
"""Heights above a player's waist."""

Bounds = dict[str, tuple[float, float]]

BODY: Bounds = {
    "health": (0, 2),
    "armour": (0, 2),
    "velocity_forward": (-1, 1),
    "velocity_right": (-1, 1),
    "velocity_up": (-1, 1),
    "elevation": (-1.6, 1.6),
    "on_ground": (0, 1),
    "crouched": (0, 1),
    "reload": (0, 2),
}
NEIGHBOUR: Bounds = {
    "visible": (0, 1),
    "distance": (0, math.inf),
    **dict.fromkeys(["sin", "cos", "bearing", "up"], (-1, 1)),
    **dict.fromkeys(["velocity_forward", "velocity_right", "velocity_up", "facing"], (-1, 1)),
    **dict.fromkeys(["health", "armour", "weapon", "ammunition"], (0, 1)),
}
THREAT: Bounds = {
    "present": (0, 1),
    "time": (0, 2),
    "right": (-0.4, 0.4),
    "up": (-0.2, 0.2),
    "sin": (-1, 1),
    "cos": (-1, 1),
}

_BODY_BOUNDS, _NEIGHBOUR_BOUNDS, _THREAT_BOUNDS = (
    np.array(list(bounds.values()), float) for bounds in (BODY, NEIGHBOUR, THREAT)
)


@kernel
def _within(bounds: Floats, place: int, value: float) -> float:
    return float(min(bounds[place, 1], max(bounds[place, 0], value)))


@kernel
def _turned(player: Record, x: float, y: float) -> tuple[float, float]:
    """A level vector along the player's forward and right axes."""
    cos, sin = math.cos(math.radians(player.yaw)), math.sin(math.radians(player.yaw))
    return x * cos + y * sin, x * sin - y * cos


@kernel
def _placed(
    player: Record, x: float, y: float, z: float
) -> tuple[float, float, float, float, float]:
    """A point's distance, sin, cos, bearing and up."""
    forward, right = _turned(player, x - player.x, y - player.y)
    distance = max(1e-9, math.sqrt(forward**2 + right**2))
    bearing = math.atan2(right, forward) / FULL_BEARING
    return distance / LENGTH, right / distance, forward / distance, bearing, (z - player.z) / LENGTH


@kernel
def body(out: Floats, players: Records) -> None:
    """The inputs of `BODY`."""
    for game, index in np.ndindex(players.shape):
        me: Record = players[game, index]
        forward, right = _turned(me, me.vx, me.vy)
        values = (
            *(me.health / 100, me.armour / 100, forward / LENGTH, right / LENGTH, me.vz / LENGTH),
            *(-math.radians(me.pitch), 1.0 * me.on_ground, 1.0 * me.crouched, me.reload),
        )
        for place in range(len(values)):
            out[game, index, place] = _within(_BODY_BOUNDS, place, values[place])


@kernel
def weapons(out: Floats, players: Records, kinds: Integers) -> None:
    """Held and ammunition, for each row of a weapon and what it uses up."""
    for game, index in np.ndindex(players.shape):
        me: Record = players[game, index]
        for row in range(len(kinds)):
            weapon, ammunition = kinds[row, 0], kinds[row, 1]
            left = me.inventory[ammunition] / FULL_AMMUNITION if ammunition else 1.0
            out[game, index, 2 * row] = me.weapon == weapon
            out[game, index, 2 * row + 1] = min(1.0, max(0.0, left)) * (me.inventory[weapon] > 0)


@kernel
def nearest(
    out: Floats,
    players: Records,
    things: Records,
    wanted: NDArray[np.bool_],
    features: Integers,
    count: int,
    reach: float,
    least_cos: float,
) -> None:
    """Some `features` of `NEIGHBOUR`, for each of the nearest things whose kind is `wanted`."""
    out[:] = 0
    squares = np.empty(things.shape[1])
    for game, index in np.ndindex(players.shape):
        me: Record = players[game, index]
        rows = 0
        while things[game, rows].kind:
            thing: Record = things[game, rows]
            squares[rows] = math.inf
            if wanted[thing.kind] and thing.owner != index and thing.seen_by >> index & 1:
                x, y = thing.x - me.x, thing.y - me.y
                if least_cos == -1 or _turned(me, x, y)[0] >= least_cos * math.hypot(x, y):
                    squares[rows] = x * x + y * y + (thing.z - me.z) ** 2
            rows += 1
        for rank in range(count):
            best, least = -1, reach**2
            for row in range(rows):
                if squares[row] < least:
                    best, least = row, squares[row]
            if best < 0:
                break
            squares[best] = math.inf
            values = _describe(me, things[game, best])
            for column, feature in enumerate(features):
                value = _within(_NEIGHBOUR_BOUNDS, feature, values[feature])
                out[game, index, rank * len(features) + column] = value


@kernel
def _describe(me: Record, thing: Record) -> tuple[float, ...]:
    distance, sin, cos, bearing, up = _placed(me, thing.x, thing.y, thing.z)
    forward, right = _turned(me, thing.vx, thing.vy)
    facing = _turned(thing, me.x - thing.x, me.y - thing.y)[0] / (distance * LENGTH)
    return (
        *(1.0, distance, sin, cos, bearing, up),
        *(forward / LENGTH, right / LENGTH, thing.vz / LENGTH, facing),
        1.0 * (thing.category == Category.HEALTH.value),
        1.0 * (thing.category == Category.ARMOUR.value),
        1.0 * (thing.category == Category.WEAPON.value),
        1.0 * (thing.category == Category.AMMUNITION.value),
    )


@kernel
def threat(out: Floats, players: Records, things: Records) -> None:
    """The inputs of `THREAT`."""
    out[:] = 0
    for game, index in np.ndindex(players.shape):
        me: Record = players[game, index]
        soonest = math.inf
        for row in range(things.shape[1]):
            shot: Record = things[game, row]
            if not shot.kind:
                break
            hostile = shot.category == Category.PROJECTILE.value and shot.owner != index
            speed = math.hypot(shot.vx, shot.vy)
            if not (hostile and shot.seen_by >> index & 1 and speed > 1):
                continue
            ahead_x, ahead_y, x, y = (
                -shot.vx / speed,
                -shot.vy / speed,
                shot.x - me.x,
                shot.y - me.y,
            )
            time, right = (x * ahead_x + y * ahead_y) / speed, x * ahead_y - y * ahead_x
            # One that will pass far off is as little pressing as one that will pass late.
            if not 0 < time <= soonest - abs(right) / RUN:
                continue
            soonest = time + abs(right) / RUN
            up = shot.z + shot.vz * time - me.z - (CROUCHED_MUZZLE if me.crouched else MUZZLE)
            cos, sin = _turned(me, ahead_x, ahead_y)
            values = 1.0, time, right / LENGTH, up / LENGTH, sin, cos
            for place in range(len(values)):
                out[game, index, place] = _within(_THREAT_BOUNDS, place, values[place])


@kernel
def last_seen(
    out: Floats, players: Records, things: Records, starting: NDArray[np.bool_], memory: Floats
) -> None:
    """Freshness, distance, sin, cos and bearing. `memory` holds each one's freshness, x and y."""
    out[:] = 0
    for game, index in np.ndindex(players.shape):
        me: Record = players[game, index]
        known, least = memory[game, index], math.inf
        known[0] *= 0.0 if starting[game] else FADING
        for row in range(things.shape[1]):
            other: Record = things[game, row]
            if not other.kind:
                break
            is_enemy = other.category == Category.PLAYER.value and other.owner != index
            square = (other.x - me.x) ** 2 + (other.y - me.y) ** 2
            if is_enemy and other.seen_by >> index & 1 and square < least:
                known[0], known[1], known[2], least = 1.0, other.x, other.y, square
        if me.dead or me.scored:
            known[0] = 0.0
        if known[0]:
            distance, sin, cos, bearing, _ = _placed(me, known[1], known[2], me.z)
            out[game, index, 0], out[game, index, 1] = known[0], min(2.0, distance)
            for place, value in enumerate((sin, cos, bearing)):
                out[game, index, 2 + place] = min(1.0, max(-1.0, value))


@kernel
def goal(out: Floats, players: Records, goals: Floats, reach: float) -> None:
    """The distance, sin, cos, bearing and up of each game's goal."""
    out[:] = 0
    for game, index in np.ndindex(players.shape):
        if not math.isnan(goals[game, 0]):
            values = _placed(players[game, index], goals[game, 0], goals[game, 1], goals[game, 2])
            out[game, index, 0] = min(reach / LENGTH, values[0])
            for place in range(1, len(values)):
                out[game, index, place] = min(1.0, max(-1.0, values[place]))


@kernel
def rays(out: Floats, hits: Floats, first: int, count: int, reach: float, labels: bool) -> None:
    """The distances of some rays, and then their labels if those are wanted."""
    for game, index in np.ndindex(hits.shape[:2]):
        for ray in range(count):
            out[game, index, ray] = hits[game, index, 0, first + ray] * (reach / LENGTH)
            if labels:
                out[game, index, count + ray] = hits[game, index, 1, first + ray]
