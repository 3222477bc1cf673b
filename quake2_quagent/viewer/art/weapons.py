"""The four weapons: in a human's hands, on a robot's shoulder, and on the floor."""

from dataclasses import dataclass

import numpy as np

from quake2_quagent.viewer.art import bodies
from quake2_quagent.viewer.art.images import Files
from quake2_quagent.viewer.art.mesh import Mesh, Paint, Y, block, icon, lathe, md2, union

_HELD_AT = 11, -8.5, -8
_LOWERED = -10


@dataclass(frozen=True)
class _Weapon:
    """The game counts a weapon's frames: it is raised, fires, rests and is put away."""

    model: str
    icon: str
    mesh: Mesh
    firing_from: int
    recoil: tuple[float, ...]
    lowering_from: int
    frames: int


def files() -> Files:
    """Each weapon's three models, and its icon."""
    found: Files = {}
    for weapon in (
        _Weapon("blast", "w_blaster", _blaster(), 5, (0, -1.5, -0.7), 53, 56),
        _Weapon("machn", "w_machinegun", _machine_gun(), 4, (-1.2, -0.2), 46, 50),
        _Weapon("rail", "w_railgun", _railgun(), 4, (0, -4, -3.2, -2.4, -1.6, -0.8), 57, 62),
        _Weapon("rocket", "w_rlauncher", _launcher(), 5, (0, -3, -2.2, -1.4, -0.7), 51, 56),
    ):
        level = weapon.mesh.turned(Y, 90)
        centred = level.moved(x=-float(level.points[:, 0].mean()))
        found[f"models/weapons/v_{weapon.model}/tris.md2"] = md2(_held(weapon, level))
        found[f"models/weapons/g_{weapon.model}/tris.md2"] = md2([centred.scaled(1.6)])
        found[f"players/male/{weapon.icon}.md2"] = bodies.carried(centred.scaled(1.1))
        found |= icon(weapon.icon, centred.turned(Y, -35))
    return found


def _held(weapon: _Weapon, level: Mesh) -> list[Mesh]:
    rest = level.scaled(0.7).moved(*_HELD_AT)

    def lowered(count: int) -> list[Mesh]:
        return [rest.moved(z=_LOWERED * share**2) for share in np.linspace(0.3, 1, count)]

    frames = lowered(weapon.firing_from)[::-1] + [rest.moved(x=x) for x in weapon.recoil]
    frames += [rest] * (weapon.lowering_from - len(frames))
    return frames + lowered(weapon.frames - weapon.lowering_from)


# Each is built pointing up, so that x becomes its underside.


def _blaster() -> Mesh:
    return union(
        [
            block(Paint.STEEL, 3.6, 3.2, 10, bevel=0.6).moved(z=11),
            block(Paint.DARK, 5, 2.2, 3).moved(x=3.5, z=8),
            lathe(Paint.DARK, [(16, 1), (20, 1)]),
            lathe(Paint.GOLD, [(17, 1.7), (18, 1.7)]),
            lathe(Paint.GOLD, [(19.5, 1.2), (21, 1.7)]),
        ]
    )


def _machine_gun() -> Mesh:
    return union(
        [
            block(Paint.STEEL, 4.4, 3.6, 17, bevel=0.7).moved(z=6.5),
            block(Paint.GOLD, 7, 2.4, 3.4).moved(x=5, z=10),
            block(Paint.DARK, 5, 2.2, 2.6).moved(x=4, z=2),
            block(Paint.GOLD, 1, 1.4, 9).moved(x=-2.6, z=9),
            lathe(Paint.DARK, [(15, 1.5), (21, 1.5)]),
            lathe(Paint.SHELL, [(21, 0.8), (25, 0.8), (25.1, 1.3), (27, 1.3)]),
        ]
    )


def _railgun() -> Mesh:
    coils = (lathe(Paint.EYE, [(z, 2.3), (z + 1, 2.3)], sides=12) for z in (13, 16, 19, 22))
    return union(
        [
            block(Paint.BLUE, 4.8, 4.4, 15, bevel=1).moved(z=3.5),
            block(Paint.DARK, 5, 2.2, 2.6).moved(x=4, z=2),
            lathe(Paint.DARK, [(11, 1.4), (25, 1.4)]),
            *(block(Paint.SHELL, 1.4, 0.9, 18).moved(y=side, z=20) for side in (-2.4, 2.4)),
            *coils,
        ]
    )


def _launcher() -> Mesh:
    return union(
        [
            lathe(Paint.STEEL, [(-4, 2.1), (22, 2.1)], sides=12),
            lathe(Paint.SHELL, [(-2, 2.2), (-1, 2.8), (13, 2.8), (14, 2.2)], sides=12),
            lathe(Paint.ORANGE, [(10, 2.9), (11.5, 2.9)], sides=12),
            lathe(Paint.ORANGE, [(19, 2.2), (20, 2.9), (23, 2.9)], sides=12),
        ]
    )
