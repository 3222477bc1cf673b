"""Levels made from a seed, and what an explorer must have achieved on one."""

import itertools
import random

import numpy as np
from scipy import ndimage

from quake2_quagent.plan import CELL, Plan


def rooms(seed, across=3, down=2, opening=2):
    """Rooms joined by openings, a drop along one wall, and items anywhere but in doorways."""
    rng = random.Random(seed)
    xs, ys = ([0, *np.cumsum([rng.randint(6, 9) for _ in range(n)])] for n in (across, down))
    cells = np.full((ys[-1] + 1, xs[-1] + 1), ".")
    cells[ys, :] = cells[:, xs] = "#"
    near_door = np.zeros(cells.shape, bool)
    for row, column in itertools.product(range(down), range(across)):
        if column:
            at = rng.randint(ys[row] + 1, ys[row + 1] - opening)
            near_door[at : at + opening, xs[column]] = True
        if row and (column == 0 or rng.random() < 0.5):
            at = rng.randint(xs[column] + 1, xs[column + 1] - opening)
            near_door[ys[row], at : at + opening] = True
    cells[near_door] = "."
    near_door = ndimage.binary_dilation(near_door, np.ones((3, 3)), iterations=2)
    column = rng.randrange(across)
    drop = np.s_[1 : rng.randint(2, 3), xs[column] + 1 : xs[column + 1]]
    cells[drop] = np.where(near_door[drop], ".", "~")
    cells[1, xs[column] + 1 : xs[column + 1]][2:-2] = "~"

    free = [tuple(cell) for cell in np.argwhere((cells == ".") & ~near_door)]
    rng.shuffle(free)
    for symbol in "S" + "+-" * across + "+" * across:
        cell = free.pop()
        cells[cell] = symbol
        if symbol != "+":  # kryptonite must not wall anything in
            free = [other for other in free if np.abs(np.subtract(other, cell)).max() > 2]
    return Plan(tuple(map("".join, cells)), f"rooms-{seed}")


def assert_explored(plan, report):
    symbols = np.array([list(row) for row in plan.rows])
    regions, _ = ndimage.label(np.isin(symbols, list(".S+")))
    reachable = regions == regions[plan.starts[0]]
    assert report["finished"]
    assert report["collected"].count("data") >= ((symbols == "+") & reachable).sum() > 0

    spacing, origin = report["spacing"], np.array(report["origin"])
    path = np.array(report["path"])
    legs = itertools.pairwise(path)
    trodden = np.concatenate([np.linspace(start, end, 20) for start, end in legs])
    states = set(map(tuple, np.round((trodden - origin) / spacing)))
    for cell in plan.find("-"):
        assert tuple(np.round((plan.centre(cell) - origin) / spacing)) not in states

    drops = np.array([plan.centre(cell) for cell in plan.find("~")])
    assert report["cliffs"] == len(report["cliff_positions"]) > 0
    for cliff in report["cliff_positions"]:
        assert np.abs(drops - cliff).max(axis=1).min() <= CELL
