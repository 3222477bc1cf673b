"""The launcher in a human's hands, the rocket and its explosion."""

import math

from quake2_quagent.viewer.art.images import Files
from quake2_quagent.viewer.art.mesh import Mesh, Paint, Y, Z, ball, block, lathe, md2, skin, union

# The game counts frames: 0 to 4 raise a weapon, and from 5 it fires.
_WEAPON_FRAMES = 56
_RAISING = -10, -7, -4, -2, -1
_RECOIL = 0, -3, -2.2, -1.4, -0.7

# An explosion lasts 15 frames, but ours is soon gone, so as not to hide the bot.
_BLAST_SIZES = 0.35, 0.8, 1, 0.9, 0.55, 0.2, *[0] * 9
_BLAST_COLOURS = "#fff0b0", "#ffc24d", *["#ff8a3d"] * 5


def files() -> Files:
    launcher = _launcher()
    held = [launcher.moved(z=z) for z in _RAISING] + [launcher.moved(x=x) for x in _RECOIL]
    held += [launcher] * (_WEAPON_FRAMES - len(held))
    skins = [f"models/objects/r_explode/skin{n}" for n in range(len(_BLAST_COLOURS))]
    blast = _blast()
    found = {
        "models/weapons/v_rocket/tris.md2": md2(held),
        # Everyone arrives with a blaster, and a visitor to a Quagent level keeps it.
        "models/weapons/v_blast/tris.md2": md2([launcher.scaled(0)] * _WEAPON_FRAMES),
        "models/objects/laser/tris.md2": md2([block(Paint.FLAME, 12, 2, 2)]),
        "models/objects/explode/tris.md2": md2([ball(Paint.FLAME, 3)] * 5),
        "models/objects/rocket/tris.md2": md2([_rocket()]),
        "models/objects/r_explode/tris.md2": md2([*map(blast.scaled, _BLAST_SIZES)] * 2, skins),
    }
    for name, colour in zip(skins, _BLAST_COLOURS, strict=True):
        found |= skin(name, {Paint.FLAME: colour})
    return found


def _launcher() -> Mesh:
    """As seen from the eyes."""
    barrel = union(
        [
            lathe(Paint.STEEL, [(-4, 2.1), (22, 2.1)], sides=12),
            lathe(Paint.SHELL, [(-2, 2.2), (-1, 2.8), (13, 2.8), (14, 2.2)], sides=12),
            lathe(Paint.ORANGE, [(10, 2.9), (11.5, 2.9)], sides=12),
            lathe(Paint.ORANGE, [(19, 2.2), (20, 2.9), (23, 2.9)], sides=12),
        ]
    )
    return barrel.turned(Y, 90).scaled(0.7).moved(11, -8.5, -8)


def _rocket() -> Mesh:
    fin = block(Paint.ORANGE, 13, 0.8, 5).moved(z=-7)
    upright = union(
        [
            lathe(Paint.SHELL, [(-10, 2.6), (-6, 3.6), (5, 3.6)]),
            lathe(Paint.ORANGE, [(5, 3.6), (9, 2.6), (13, 0.3)]),
            lathe(Paint.FLAME, [(-24, 0.3), (-14, 3.2), (-10, 2)]),
            fin.turned(Z, 45),
            fin.turned(Z, -45),
        ]
    )
    return upright.turned(Y, 90).scaled(0.8)


def _blast() -> Mesh:
    """A core with puffs spread evenly round it."""
    puffs = (
        ball(Paint.FLAME if n % 3 else Paint.ORANGE, 10 + 2 * (n % 4))
        .moved(z=23)
        .turned(Y, math.degrees(math.acos(1 - (2 * n + 1) / 11)))
        .turned(Z, 137.5 * n)
        for n in range(11)
    )
    return union([ball(Paint.FLAME, 24), *puffs])
