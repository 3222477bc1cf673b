"""The things that a Quagent finds. Each stands on z = 0."""

from quake2_quagent.host.real import ITEM_MODEL
from quake2_quagent.viewer.art.bodies import head
from quake2_quagent.viewer.art.images import Files
from quake2_quagent.viewer.art.mesh import Mesh, Paint, Y, Z, block, lathe, md2, union


def files() -> Files:
    """A model for each kind of thing."""
    meshes = {
        "box": _box(),
        "gold": _gold(),
        "tofu": _tofu(),
        "battery": _battery(),
        "data": _data(),
        "kryptonite": _kryptonite(),
        "head": head().turned(Y, -50).turned(Z, 200).moved(z=9),
    }
    return {ITEM_MODEL.format(name): md2([mesh]) for name, mesh in meshes.items()}


def _box() -> Mesh:
    straps = block(Paint.CREAM, 22.6, 4, 20.6) + block(Paint.CREAM, 4, 22.6, 20.6)
    return (block(Paint.WOOD, 22, 22, 20, bevel=1) + straps).moved(z=10)


def _gold() -> Mesh:
    ingot = lathe(Paint.GOLD, [(0, 7), (6, 5)], sides=4).scaled((2.2, 1, 1))
    return ingot.moved(y=-5.5) + ingot.moved(y=5.5) + ingot.turned(Z, 70).moved(z=6)


def _tofu() -> Mesh:
    plate = lathe(Paint.BLUE, [(0, 10), (2.5, 16)], sides=14)
    herb = block(Paint.POISON, 6, 2.5, 1).turned(Z, 30).moved(z=12.5)
    return plate + block(Paint.CREAM, 16, 14, 10, bevel=1.5).moved(z=7.5) + herb


def _battery() -> Mesh:
    body = lathe(Paint.STEEL, [(0, 7), (15, 7)]) + lathe(Paint.ORANGE, [(15, 7), (23, 7)])
    return body + lathe(Paint.SHELL, [(23, 2.6), (26, 2.6)])


def _data() -> Mesh:
    """A stack of discs, as in a diagram of a database."""
    discs = (lathe(Paint.BLUE, [(z, 11), (z + 6, 11)], sides=14) for z in (0, 8, 16))
    return union([lathe(Paint.EYE, [(1, 10), (21, 10)], sides=14), *discs])


def _kryptonite() -> Mesh:
    shard = lathe(Paint.POISON, [(0, 3), (19, 5), (28, 0.2)], sides=5)
    leaning = (shard.scaled(0.7).turned(Y, 35).turned(Z, yaw).moved(z=2) for yaw in (20, 140, 260))
    return union([shard, *leaning, lathe(Paint.DARK, [(0, 10), (4, 7)], sides=7)])
