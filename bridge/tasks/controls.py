"""Controls: the parts of a player's action. 0 does nothing, and right and up are positive."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bridge.tasks.games import KEYS, RELEASED, RUN, Games
from controllers.jit import kernel
from controllers.problem import Actions, Floats, Integers
from quake2_quagent.kinds import WEAPONS, Kind, kind_named

__all__ = [
    "Control",
    "Crouch",
    "Elevation",
    "Fire",
    "Jump",
    "Look",
    "Strafe",
    "Turn",
    "Walk",
    "Weapon",
]

COMMON_WEAPONS = Kind.BLASTER, Kind.MACHINEGUN, Kind.RAILGUN, Kind.ROCKET_LAUNCHER


class Control:
    """One part of an action, which comes to a value for each player.

    A discrete part picks one of `choices`. Where those are None, the part is continuous, and its
    value runs from `-limit` to `limit`. For a control of your own, set `name` and override `apply`.
    """

    name: str
    choices: Sequence[float] | None = None
    limit: float = 1.0
    key: str | None = None
    """The field of `Games.keys` that the value is added to, if any."""

    def __init__(
        self,
        choices: Sequence[float] | None = None,
        *,
        continuous: bool = False,
        limit: float | None = None,
        name: str | None = None,
    ) -> None:
        self.choices = None if continuous else self.choices if choices is None else choices
        self.limit = self.limit if limit is None else limit
        if name:
            self.name = name

    def apply(self, games: Games, values: Floats) -> None:
        """Acts on the values, by game and player, for instance by adding to `games.keys`."""


class Walk(Control):
    """Forwards or backwards, in units a second."""

    name, key, choices, limit = "walk", "forward", (0, RUN, -RUN), RUN


class Strafe(Control):
    """To the right or left, in units a second."""

    name, key, choices, limit = "strafe", "right", (0, RUN, -RUN), RUN


class Turn(Control):
    """To the right or left, in degrees a step."""

    name, key, choices, limit = "turn", "turn", (0, 3, -3, 10, -10, 30, -30), 30


class Look(Control):
    """Up or down, in degrees a step."""

    name, key, choices, limit = "look", "look", (0, 2, -2, 8, -8), 15


class Elevation(Control):
    """Sets the view's angle above level outright, in degrees. It is easier to learn than `Look`."""

    name, key, choices, limit = "elevation", "elevation", (0, -3, -6, -12), 30


class Jump(Control):
    """Jumps, or swims up."""

    name, key, choices = "jump", "jump", (0, 1)


class Crouch(Control):
    """Crouches for this step."""

    name, key, choices = "crouch", "crouch", (0, 1)


class Fire(Control):
    """Holds the trigger for this step."""

    name, key, choices = "fire", "fire", (0, 1)


class Weapon(Control):
    """Keeps the weapon in hand, or draws one of these if the player has it and its ammunition."""

    name, key = "weapon", "weapon"

    def __init__(self, weapons: Sequence[Kind | str] = COMMON_WEAPONS) -> None:
        super().__init__([0, *(kind_named(weapon, WEAPONS, "weapon") for weapon in weapons)])


class Keyboard:
    """Turns actions into keys. Its controls have the discrete ones first.

    The two arrays, with a row for each learner and each opponent, are read at each `press`.
    """

    def __init__(
        self, controls: Sequence[Control], games: Games, learners: Actions, opponents: Actions
    ) -> None:
        self._values = np.zeros((*games.players.shape, len(controls)))
        discrete = [control.choices for control in controls if control.choices is not None]
        choices = np.zeros((len(discrete), max(map(len, discrete), default=0)))
        for row, own in zip(choices, discrete, strict=True):
            row[: len(own)] = own
        self._arguments: tuple[Any, ...] = (
            *(
                actions.reshape(len(games), len(actions) // len(games), len(controls))
                for actions in (learners, opponents)
            ),
            choices,
            np.array([len(own) for own in discrete], np.int64),
            np.array([control.limit for control in controls], float),
            np.array([KEYS.index(c.key) if c.key else -1 for c in controls], np.int64),
            self._values,
            games.key_values,
        )
        self.custom = [
            (control, self._values[..., part])
            for part, control in enumerate(controls)
            if type(control).apply is not Control.apply
        ]
        """The controls with code of their own, each with the values to `apply`."""

    def press(self) -> None:
        """Sets the keys of the controlled players."""
        _press(*self._arguments)


@kernel
def _press(
    learners: Actions,
    opponents: Actions,
    choices: Floats,
    sizes: Integers,
    limits: Floats,
    places: Integers,
    values: Floats,
    keys: Floats,
) -> None:
    for game in range(len(keys)):
        for player in range(learners.shape[1] + opponents.shape[1]):
            other = player - learners.shape[1]
            actions = learners[game, player] if other < 0 else opponents[game, other]
            for place in range(len(RELEASED)):
                keys[game, player, place] = RELEASED[place]
            for part in range(len(actions)):
                action, place = actions[part], places[part]
                if part < len(sizes):
                    value = choices[part, int(action) if 0 <= action < sizes[part] else 0]
                else:
                    value = limits[part] * min(1.0, max(-1.0, action))
                values[game, player, part] = value
                if place >= 0:
                    held = keys[game, player, place]
                    keys[game, player, place] = value if math.isnan(held) else held + value
