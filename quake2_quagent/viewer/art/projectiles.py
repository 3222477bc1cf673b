"""What weapons fire, and what it leaves where it lands."""

import math

from quake2_quagent.viewer.art.images import Files
from quake2_quagent.viewer.art.mesh import Mesh, Paint, Y, Z, ball, block, lathe, md2, skin, union

# An explosion lasts 15 frames, but ours is soon gone, so as not to hide the bot.
_BLAST_SIZES = 0.35, 0.8, 1, 0.9, 0.55, 0.2, *[0] * 9
_BLAST_COLOURS = "#fff0b0", "#ffc24d", *["#ff8a3d"] * 5


def files() -> Files:
    """The rocket, the blaster's bolt, their bursts, and the puff of a bullet."""
    skins = [f"models/objects/r_explode/skin{n}" for n in range(len(_BLAST_COLOURS))]
    blast, spark = _blast(), ball(Paint.FLAME, 3)
    models = {
        "rocket": md2([_rocket()]),
        "r_explode": md2([*map(blast.scaled, _BLAST_SIZES)] * 2, skins),
        "laser": md2([block(Paint.FLAME, 16, 3, 3)]),
        "explode": md2([spark] * 5),
        "smoke": md2([ball(Paint.STEEL, radius) for radius in (1, 2, 3, 3, 3)]),
        "flash": md2([spark.scaled(0.6)] * 3),
    }
    found = {f"models/objects/{name}/tris.md2": model for name, model in models.items()}
    for name, colour in zip(skins, _BLAST_COLOURS, strict=True):
        found |= skin(name, {Paint.FLAME: colour})
    return found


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
