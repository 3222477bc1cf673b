"""Senses: the parts of a player's observation.

Everything is relative to the player, with right and up positive, and scaled to about 1: lengths
are in thousands of units, velocities in thousands of units a second, health and armour in hundreds,
times in seconds and angles in radians. What is not in sight reads 0 throughout.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import override

from bridge.tasks import sensing
from bridge.tasks.controls import COMMON_WEAPONS
from bridge.tasks.errors import TaskError, blame
from bridge.tasks.games import Games
from bridge.tasks.sensing import BODY, LENGTH, NEIGHBOUR, THREAT
from controllers.parameters import number, whole
from controllers.problem import Floats, Records
from quake2_quagent.engine import wire
from quake2_quagent.kinds import (
    AMMUNITION,
    ITEMS,
    PLACEABLE,
    WEAPONS,
    Category,
    Kind,
    kind_named,
)
from quake2_quagent.server import BODIES, THINGS, WALLS

__all__ = [
    "Body",
    "Category",
    "Goal",
    "Items",
    "LastSeen",
    "Players",
    "Projectiles",
    "Rays",
    "Sense",
    "Threat",
    "Weapons",
]

REACH = 2000.0
"""How far senses reach unless told otherwise, in units."""
MAX_REACH = 16_384

_PLACE = "visible", "distance", "sin", "cos", "bearing", "up"
_MOTION = "velocity_forward", "velocity_right", "velocity_up"


class Sense:
    """Some inputs. For a sense of your own, set `inputs` and override `read`."""

    inputs: Mapping[str, tuple[float, float]]
    """Each input's name, with the least and the most that it can be."""
    sighted: Sequence[Category] = (Category.PLAYER, Category.PROJECTILE, *ITEMS)
    """The things whose `seen_by` it reads. Each costs a trace for each player and step."""
    rays: Records = np.zeros(0, wire.RAY)
    """The rays that it needs. In `Games.hits` they start at `first_ray`."""
    first_ray = 0

    def read(self, games: Games) -> ArrayLike:
        """The values by game, player and input; the last axis may be left out for one input."""
        raise NotImplementedError(f"{type(self).__name__} must define read(self, games)")

    def reader(self, games: Games, out: Floats) -> Callable[[], None]:
        """What an environment calls at each step to have the values put in `out`."""
        return partial(self._read_into, games, out)

    def _read_into(self, games: Games, out: Floats) -> None:
        name = type(self).__name__
        try:
            values = self.read(games)
        except Exception as error:
            raise blame(error, name) from error
        try:
            array = np.asarray(values, float)
        except (TypeError, ValueError):
            array = np.zeros(())
        if array.shape != out.shape and (*array.shape, 1) != out.shape:
            gave = f"the shape {array.shape}" if array.ndim else f"{values!r:.40}"
            raise TaskError(
                f"{name}.read gave {gave}; it must give numbers by game, player and input: "
                f"{out.shape}."
            )
        out[...] = array.reshape(out.shape)


class _Compiled(Sense):
    """A sense that is one kernel, which writes straight into the observations."""

    @override
    def read(self, games: Games) -> Floats:
        out = np.empty((*games.players.shape, len(self.inputs)))
        self._bound(games, out)()
        return out

    @override
    def reader(self, games: Games, out: Floats) -> Callable[[], None]:
        overridden = type(self).read is not _Compiled.read
        return super().reader(games, out) if overridden else self._bound(games, out)

    def _bound(self, games: Games, out: Floats) -> Callable[[], None]:
        raise NotImplementedError


class Body(_Compiled):
    """The player's own health, armour, velocity, view, stance, and the wait for his weapon."""

    inputs, sighted = BODY, ()

    @override
    def _bound(self, games: Games, out: Floats) -> Callable[[], None]:
        return partial(sensing.body, out, games.players)


class Weapons(_Compiled):
    """For each weapon, whether it is `held`, and its `ammunition` in fifties if he owns it."""

    sighted = ()

    def __init__(self, weapons: Sequence[Kind | str] = COMMON_WEAPONS) -> None:
        kinds = [kind_named(weapon, WEAPONS, "weapon") for weapon in weapons]
        self._kinds = np.array([(kind, AMMUNITION.get(kind, 0)) for kind in kinds], np.int64)
        self.inputs = {
            f"{kind.name.lower()}.{name}": (0, 1)
            for kind in kinds
            for name in ("held", "ammunition")
        }

    @override
    def _bound(self, games: Games, out: Floats) -> Callable[[], None]:
        return partial(sensing.weapons, out, games.players, self._kinds)


class _Nearest(_Compiled):
    """The nearest things of some kinds that are in line of sight, within `fov` degrees."""

    def __init__(
        self,
        name: str,
        kinds: Sequence[Kind],
        features: Sequence[str],
        count: int,
        reach: float,
        fov: float,
    ) -> None:
        count, reach = whole("count", count, 1, 256), number("reach", reach, 1, MAX_REACH)
        bounds = NEIGHBOUR | {"distance": (0, reach / LENGTH)}
        self.inputs = {f"{name}{n}.{each}": bounds[each] for n in range(count) for each in features}
        self.sighted = sorted({kind.category for kind in kinds})
        self._arguments = (
            np.isin(np.arange(len(Kind)), kinds),
            np.array([list(NEIGHBOUR).index(feature) for feature in features], np.int64),
            count,
            reach,
            math.cos(math.radians(number("fov", fov, 1, 360) / 2)),
        )

    @override
    def _bound(self, games: Games, out: Floats) -> Callable[[], None]:
        return partial(sensing.nearest, out, games.players, games.things, *self._arguments)


class Players(_Nearest):
    """The nearest other players in line of sight: where each is, how he moves and faces.

    `distance` is as seen from above, and `sin` and `cos` are of the angle from straight ahead.
    `bearing` magnifies that angle for aiming: it is ±1 from 30 degrees on. Velocities are the
    other's own, along this player's axes. `facing` is 1 when he looks this way, and -1 when away.
    """

    def __init__(
        self, count: int = 1, *, reach: float = REACH, fov: float = 360, name: str = "player"
    ) -> None:
        super().__init__(name, [Kind.PLAYER], (*_PLACE, *_MOTION, "facing"), count, reach, fov)


class Projectiles(_Nearest):
    """The nearest of other players' projectiles in line of sight, described as in `Players`."""

    def __init__(
        self, count: int = 1, *, reach: float = REACH, fov: float = 360, name: str = "projectile"
    ) -> None:
        kinds = [kind for kind in Kind if kind.category == Category.PROJECTILE]
        super().__init__(name, kinds, (*_PLACE, *_MOTION), count, reach, fov)


class Items(_Nearest):
    """The nearest items in line of sight, placed as in `Players`.

    `kind` is an item such as "railgun", or one of "health", "armour", "weapon", "ammunition" and
    "powerup". Without it all items count, and four more inputs say which sort each is.
    """

    def __init__(
        self,
        count: int = 1,
        kind: Kind | str | None = None,
        *,
        reach: float = REACH,
        fov: float = 360,
        name: str | None = None,
    ) -> None:
        if kind is None:
            sorts = "health", "armour", "weapon", "ammunition"
            super().__init__(name or "item", PLACEABLE, (*_PLACE, *sorts), count, reach, fov)
            return
        label = kind.name.lower() if isinstance(kind, Kind) else kind.replace("armor", "armour")
        kinds = [each for each in PLACEABLE if each.category.name.lower() == label]
        kinds = kinds or [kind_named(kind, PLACEABLE, "item")]
        super().__init__(name or label, kinds, _PLACE, count, reach, fov)


class Threat(_Compiled):
    """The most pressing projectile that is in sight and approaching, as a dodger needs it.

    It will pass in `time` seconds, so far to the `right` of a player who faces it and so far `up`
    from his muzzle, if he stays where he is. `sin` and `cos` say where it comes from.
    """

    inputs = {f"threat.{name}": bounds for name, bounds in THREAT.items()}  # noqa: RUF012
    sighted = (Category.PROJECTILE,)

    @override
    def _bound(self, games: Games, out: Floats) -> Callable[[], None]:
        return partial(sensing.threat, out, games.players, games.things)


class LastSeen(_Compiled):
    """Where the player last saw another, placed as in `Players`, for a learner without a memory.

    `freshness` is 1 while the other is in sight, and then falls by a twentieth each step. All reads
    0 from an episode's start, and from the player's kill or death, until he sees someone.
    """

    inputs = {  # noqa: RUF012
        "last_seen.freshness": (0, 1),
        "last_seen.distance": (0, 2),
        **{f"last_seen.{name}": (-1, 1) for name in ("sin", "cos", "bearing")},
    }
    sighted = (Category.PLAYER,)
    _memory: Floats | None = None

    @override
    def _bound(self, games: Games, out: Floats) -> Callable[[], None]:
        if self._memory is None:
            self._memory = np.zeros((*games.players.shape, 3))
        seen = games.players, games.things, games.starting
        return partial(sensing.last_seen, out, *seen, self._memory)


class Goal(_Compiled):
    """Where `game.goal` is, through any wall, placed as in `Players`. `reach` caps the distance."""

    sighted = ()

    def __init__(self, *, reach: float = REACH) -> None:
        self._reach = number("reach", reach, 1, MAX_REACH)
        bounds = NEIGHBOUR | {"distance": (0, self._reach / LENGTH)}
        self.inputs = {f"goal.{name}": bounds[name] for name in _PLACE[1:]}

    @override
    def _bound(self, games: Games, out: Floats) -> Callable[[], None]:
        return partial(sensing.goal, out, games.players, games.goals, self._reach)


class Rays(_Compiled):
    """A fan of rays: each one's `distance`, then each one's `label`, the `Category` it hit.

    One row is level, starts at the waist, and goes clockwise all round from straight ahead, or from
    left to right across a smaller `fov`. Several rows are a camera, 90 degrees wide by default,
    that tilts with the view and is read from the top left. Without `labels`, rays meet walls only.
    """

    sighted = ()

    def __init__(
        self,
        columns: int = 8,
        rows: int = 1,
        *,
        fov: float | None = None,
        reach: float = 1000,
        labels: bool = True,
        name: str = "ray",
    ) -> None:
        count = whole("columns", columns, 1, wire.MAX_RAYS) * whole("rows", rows, 1, wire.MAX_RAYS)
        if count > wire.MAX_RAYS:
            raise TaskError(
                f"{columns} × {rows} rays are more than the limit of {wire.MAX_RAYS:,}."
            )
        self._reach, self._labels = number("reach", reach, 1, MAX_REACH), bool(labels)
        if rows == 1:
            ways = _fan(columns, number("fov", 360 if fov is None else fov, 0, 360))
        else:
            ways = _camera(
                columns, rows, number("A camera's fov", 90 if fov is None else fov, 1, 170)
            )
        self.rays = np.zeros(count, wire.RAY)
        self.rays["forward"], self.rays["right"], self.rays["up"] = ways * self._reach
        self.rays["mask"], self.rays["tilts"] = WALLS | (BODIES | THINGS if labels else 0), rows > 1
        kinds = {"distance": self._reach / LENGTH} | ({"label": Category.POWERUP} if labels else {})
        self.inputs = {
            f"{name}{n}.{kind}": (0, high) for kind, high in kinds.items() for n in range(count)
        }

    @override
    def _bound(self, games: Games, out: Floats) -> Callable[[], None]:
        return partial(
            sensing.rays, out, games.hits, self.first_ray, len(self.rays), self._reach, self._labels
        )


def _fan(columns: int, fov: float) -> Floats:
    if fov == 360 or columns == 1:
        angles = np.arange(columns) * math.tau / columns
    else:
        angles = np.radians(np.linspace(-fov / 2, fov / 2, columns))
    return np.array([np.cos(angles), np.sin(angles), np.zeros(columns)])


def _camera(columns: int, rows: int, fov: float) -> Floats:
    pixel = 2 * math.tan(math.radians(fov) / 2) / columns
    down, across = np.indices((rows, columns)).reshape(2, -1)
    right, up = (across - (columns - 1) / 2) * pixel, ((rows - 1) / 2 - down) * pixel
    return np.array([np.ones(rows * columns), right, up] / np.sqrt(1 + right**2 + up**2))
