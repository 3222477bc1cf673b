"""Finds the fighter's inputs and action parts by their names in a problem."""

import math

import numpy as np

from controllers.errors import ControllerError
from controllers.fighter.rules import ELEVATIONS, TURNS, WEAPONS
from controllers.problem import Actions, Floats, Integers, Problem, Records

RAYS = 8
ITEMS = ("weapon", "ammunition", "health", "armour")
WEAPON, AMMUNITION, HEALTH, ARMOUR = range(len(ITEMS))
PARTS = {"walk": 3, "strafe": 3, "turn": len(TURNS), "elevation": len(ELEVATIONS), "fire": 2}
"""The parts that it needs, with their sizes. It also uses `weapon`, where there is one."""
WALK, STRAFE, TURN, ELEVATION, FIRE, DRAW = range(len(PARTS) + 1)

_LENGTH, _SPEED, _TIME, _POINTS = 1000.0, 100.0, 10.0, 100.0  # in an input of 1
_DRAWN = list(WEAPONS)[:4]

# Each field with its inputs and their scale. Two inputs make one complex number.
_NEEDED = [
    ("health", float, ["health"], _POINTS),
    ("armour", float, ["armour"], _POINTS),
    ("velocity", complex, ["velocity_forward", "velocity_right"], _SPEED),
    ("reload", float, ["reload"], _TIME),
    ("enemy_visible", float, ["player0.visible"], 1),
    ("enemy_distance", float, ["player0.distance"], _LENGTH),
    ("enemy_direction", complex, ["player0.cos", "player0.sin"], 1),
    ("enemy_velocity", complex, ["player0.velocity_forward", "player0.velocity_right"], _SPEED),
    ("threat_present", float, ["threat.present"], 1),
    ("threat_time", float, ["threat.time"], _TIME),
    ("threat_right", float, ["threat.right"], _LENGTH),
    ("threat_up", float, ["threat.up"], _LENGTH),
    ("threat_source", complex, ["threat.cos", "threat.sin"], 1),
    ("walls", (float, RAYS), [f"ray{n}.distance" for n in range(RAYS)], _LENGTH),
]
_OPTIONAL = [
    ("held", (float, len(WEAPONS)), [f"{name}.held" for name in WEAPONS], 1),
    ("loaded", (float, len(_DRAWN)), [f"{name}.ammunition" for name in _DRAWN], 1),
    ("item_distance", (float, len(ITEMS)), [f"{item}0.distance" for item in ITEMS], _LENGTH),
    (
        "item_direction",
        (complex, len(ITEMS)),
        [f"{item}0.{axis}" for item in ITEMS for axis in ("cos", "sin")],
        1,
    ),
]
VIEW = np.dtype([(field, kind) for field, kind, _, _ in _NEEDED + _OPTIONAL])
"""What a player sees in a tick. Inputs that the problem lacks read 0."""
SHOT_SPEEDS = np.array([*WEAPONS.values(), math.inf])


class Wiring:
    """The way between a problem's columns and the fighter's own. It refuses other problems."""

    def __init__(self, problem: Problem, controller: str) -> None:
        columns = {name: column for column, name in enumerate(problem.names)}
        sizes = dict(zip(problem.action_names, problem.discrete, strict=False))
        lacking = [
            f"the input {name!r}"
            for _, _, names, _ in _NEEDED
            for name in names
            if name not in columns
        ]
        lacking += [
            f"an action part {name!r} with {size} choices"
            for name, size in PARTS.items()
            if sizes.get(name) != size
        ]
        if f"ray{RAYS}.distance" in columns:
            lacking.append(f"a fan of just {RAYS} rays")
        if lacking:
            raise ControllerError(
                f"{controller} needs the senses and controls of duel or deathmatch, and this "
                f"problem lacks {lacking[0]}; use ppo or a plug-in."
            )
        inputs = [(name, scale) for _, _, names, scale in _NEEDED + _OPTIONAL for name in names]
        self._columns = np.array([columns.get(name, 0) for name, _ in inputs])
        self._scales = np.array([scale * (name in columns) for name, scale in inputs])
        parts = [*PARTS, *["weapon"] * (sizes.get("weapon") == 1 + len(_DRAWN))]
        self._parts = np.array([problem.action_names.index(name) for name in parts])

    def views(self, observations: Floats) -> Records:
        """A `VIEW` for each row."""
        views: Records = (observations.take(self._columns, 1) * self._scales).view(VIEW)
        return views.ravel()

    def own_parts(self, actions: Actions) -> Integers:
        """The problem's actions, as the parts from `WALK` on."""
        return actions.take(self._parts, 1).astype(np.int64, copy=False)

    def write(self, own: Integers, actions: Actions) -> None:
        """The reverse of `own_parts`."""
        actions[:, self._parts] = own[:, : len(self._parts)]
