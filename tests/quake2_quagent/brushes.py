"""Maps with what a floor plan lacks: slopes, liquids and moving parts. They have no faces, so
only the server can load them."""

import struct
from typing import NamedTuple

import numpy as np

from quake2_quagent.level import Level
from quake2_quagent.maps.bsp import HEADER, MAGIC, VERSION

SOLID, LAVA, WATER = 1, 8, 32


class Brush(NamedTuple):
    low: tuple
    high: tuple
    contents: int = SOLID
    slope: tuple | None = None
    """The plane that cuts the top off, as a normal and a distance."""


def ramp(low, high, *, rising=True):
    """Fills half of a box, rising or falling towards the east."""
    run, _, rise = np.subtract(high, low)
    normal = np.array([-rise if rising else rise, 0, run]) / np.hypot(run, rise)
    foot = (low[0] if rising else high[0], 0, low[2])
    return Brush(low, high, SOLID, (*normal, normal @ foot))


def enclosure(low, high):
    """The six walls round a box."""
    for axis in range(3):
        for inner, outer in (low[axis], low[axis] - 16), (high[axis], high[axis] + 16):
            near, far = [at - 16 for at in low], [at + 16 for at in high]
            near[axis], far[axis] = sorted((inner, outer))
            yield Brush(near, far)


def build(brushes, *entities):
    """Each entity is a dict of its keys. One that moves has its shape under `brush`."""
    writer = _Writer()
    writer.add_model(brushes)
    text = '{ "classname" "worldspawn" }\n'
    for entity in map(dict, entities):
        if brush := entity.pop("brush", None):
            entity["model"] = f"*{len(writer.models)}"
            writer.add_model([brush])
        text += "{ " + " ".join(f'"{key}" "{value}"' for key, value in entity.items()) + " }\n"
    return Level.from_bsp(writer.finish(text), "course.bsp")


class _Writer:
    def __init__(self):
        self.planes, self.nodes, self.models = [], [], []
        self.brushes, self.sides, self.leaf_brushes = [], [], []
        self.leaves = [struct.pack("<i8h4H", SOLID, -1, *[0] * 11)]  # the engine wants this first

    def add_model(self, brushes):
        numbered = {self.add_brush(brush): brush for brush in brushes}
        head = len(self.nodes)
        self.nodes.append(b"")  # the world's root must be node 0
        self.divide(numbered, [-4096] * 3, [4096] * 3)
        self.nodes[head] = self.nodes.pop()
        low, high = np.min([b.low for b in brushes], 0), np.max([b.high for b in brushes], 0)
        self.models.append(struct.pack("<9f3i", *low, *high, 0, 0, 0, head, 0, 0))

    def add_brush(self, brush):
        planes = [brush.slope] if brush.slope else []
        for normal, low, high in zip(np.eye(3), brush.low, brush.high, strict=True):
            planes += (*-normal, -low), (*normal, high)
        self.brushes.append(struct.pack("<3i", len(self.sides), len(planes), brush.contents))
        self.sides += [struct.pack("<Hh", self.add_plane(plane), 0) for plane in planes]
        return len(self.brushes) - 1

    def add_plane(self, plane):
        self.planes.append(struct.pack("<4fi", *plane, 3))  # a type that promises nothing
        return len(self.planes) - 1

    def divide(self, brushes, low, high):
        """Cuts a box along the brushes' sides until each fills the parts that it touches."""
        inside = {
            number: brush
            for number, brush in brushes.items()
            if all(np.less(brush.low, high) & np.greater(brush.high, low))
        }
        for brush in inside.values():
            for axis in range(3):
                for at in brush.low[axis], brush.high[axis]:
                    if low[axis] < at < high[axis]:
                        front = self.divide(inside, [*low[:axis], at, *low[axis + 1 :]], high)
                        back = self.divide(inside, low, [*high[:axis], at, *high[axis + 1 :]])
                        return self.add_node((*np.eye(3)[axis], at), front, back)
        for number, brush in inside.items():
            if brush.slope:
                above = {other: inside[other] for other in inside if other != number}
                return self.add_node(brush.slope, self.add_leaf(above), self.add_leaf(inside))
        return self.add_leaf(inside)

    def add_node(self, plane, front, back):
        self.nodes.append(struct.pack("<3i16x", self.add_plane(plane), front, back))
        return len(self.nodes) - 1

    def add_leaf(self, brushes):
        contents = sum({brush.contents for brush in brushes.values()})
        first = len(self.leaf_brushes)
        self.leaves.append(struct.pack("<i2h16x2H", contents, 0, 1, first, len(brushes)))
        self.leaf_brushes += [struct.pack("<H", number) for number in brushes]
        return -len(self.leaves)

    def finish(self, entities):
        lumps = {
            0: [entities.encode(), b"\0"],
            1: self.planes,
            4: self.nodes,
            5: [bytes(76)],  # one nameless texture
            8: self.leaves,
            10: self.leaf_brushes,
            13: self.models,
            14: self.brushes,
            15: self.sides,
            17: [bytes(16)],  # two areas without portals
        }
        body, directory = b"", []
        for number in range(19):
            lump = b"".join(lumps.get(number, []))
            directory += [HEADER.size + len(body), len(lump)]
            body += lump + bytes(-len(lump) % 4)
        return HEADER.pack(MAGIC, VERSION, *directory) + body
