"""Floor plans: one text file that is a grid world, a mock level and a Quake II map."""

import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from quake2_quagent.errors import Quake2Error
from quake2_quagent.kinds import Kind
from quake2_quagent.textfile import read_text

CELL = 64
"""A cell's side, in Quake units."""
MAX_SIDE = 1000

WALL, FLOOR, START, DROP, DATA, KRYPTONITE = "#", ".", "S", "~", "+", "-"
ITEMS = {
    "H": Kind.LARGE_HEALTH,
    "h": Kind.MEDIUM_HEALTH,
    "A": Kind.COMBAT_ARMOUR,
    "a": Kind.JACKET_ARMOUR,
    "M": Kind.MACHINEGUN,
    "m": Kind.BULLETS,
    "G": Kind.RAILGUN,
    "g": Kind.SLUGS,
    "R": Kind.ROCKET_LAUNCHER,
    "r": Kind.ROCKETS,
}
"""Floor with one of Quake II's items on it. Anywhere but in Quake II, it is plain floor."""
WALKABLE = FLOOR + START + DATA + KRYPTONITE + "".join(ITEMS)
SYMBOLS = WALL + DROP + WALKABLE

Cell = tuple[int, int]
"""(row, column), counted from the north-west corner as in the file."""


class PlanError(Quake2Error):
    """A floor plan that cannot be used."""


@dataclass(frozen=True)
class Plan:
    """Rows of equal length, north first. The south-west corner is the point (0, 0)."""

    rows: tuple[str, ...]
    name: str = "plan"

    @classmethod
    def parse(cls, text: str, name: str = "plan") -> Self:
        """Reads a plan from text; `name` stands for the file in errors."""
        rows: list[str] = []
        lines = text.removeprefix("\ufeff").splitlines()
        _refuse_empty_cells(lines, name)
        for number, line in enumerate(lines, 1):
            if row := line.strip().replace("\t", "").replace("s", START):
                if fault := _fault(row, rows):
                    raise PlanError(f"{name}, line {number}: {fault}.")
                rows.append(row)
        if not any(symbol in row for row in rows for symbol in (FLOOR, START)):
            raise PlanError(f"{name} has no floor to start on; add a {FLOOR!r} or an {START!r}.")
        return cls(tuple(rows), name)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a plan's file."""
        return cls.parse(read_text(Path(path), PlanError), str(path))

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> Self:
        """Reads the file, or if there is none, the shipped plan of that name."""
        if Path(source).is_file():
            return cls.read(source)
        name = str(source).lower().replace("×", "x").replace("center", "centre")
        if name not in shipped_plans():
            names = ", ".join(shipped_plans())
            raise PlanError(f"There is no plan {str(source)!r}; give a file or one of {names}.")
        return cls.parse((_SHIPPED / f"{name}.txt").read_text("utf-8"), name)

    @property
    def width(self) -> int:
        """In cells, from west to east."""
        return len(self.rows[0])

    @property
    def height(self) -> int:
        """In cells, from north to south."""
        return len(self.rows)

    @property
    def starts(self) -> list[Cell]:
        """The cells marked S or, without any, the first floor cell."""
        return self.find(START) or self.find(FLOOR)[:1]

    def __getitem__(self, cell: Cell) -> str:
        """A cell's symbol; all outside the plan is wall."""
        row, column = cell
        return (
            self.rows[row][column] if 0 <= row < self.height and 0 <= column < self.width else WALL
        )

    def find(self, symbols: str) -> list[Cell]:
        """The cells that hold any of the symbols, in reading order."""
        return [
            (row, column)
            for row, line in enumerate(self.rows)
            for column, symbol in enumerate(line)
            if symbol in symbols
        ]

    def columns(self) -> NDArray[np.str_]:
        """The symbols indexed [x, y], from the south-west corner."""
        return np.array([list(row) for row in reversed(self.rows)]).T

    def centre(self, cell: Cell) -> tuple[float, float]:
        """The (x, y) of a cell's middle."""
        row, column = cell
        return (column + 0.5) * CELL, (self.height - row - 0.5) * CELL

    def cell_at(self, x: float, y: float) -> Cell:
        """The cell that holds a point."""
        return self.height - 1 - int(y // CELL), int(x // CELL)


_SHIPPED = files("quake2_quagent.maps") / "plans"


def shipped_plans() -> list[str]:
    """The names that `Plan.load` knows."""
    return sorted(entry.name.removesuffix(".txt") for entry in _SHIPPED.iterdir())


def _refuse_empty_cells(lines: list[str], name: str) -> None:
    """In a plan saved from a spreadsheet, leaving a cell out would shift those after it."""
    table = {n: line.split("\t") for n, line in enumerate(lines, 1) if "\t" in line}
    filled = {n: [i for i, cell in enumerate(row) if cell.strip()] for n, row in table.items()}
    if all(len(columns) < 2 for columns in filled.values()):
        return  # any tabs stand round the rows
    used = {number: columns for number, columns in filled.items() if columns}
    top, bottom = min(used), max(used)
    left, right = min(map(min, used.values())), max(map(max, used.values()))
    for number, columns in filled.items():
        if top <= number <= bottom and len(columns) <= right - left:
            column = min(set(range(left, right + 1)) - set(columns))
            raise PlanError(
                f"{name}, line {number}: the cell in column {column + 1} is empty; "
                "fill it with # (wall) or . (floor)."
            )


def _fault(row: str, above: list[str]) -> str | None:
    if max(len(row), len(above) + 1) > MAX_SIDE:
        return f"a plan has at most {MAX_SIDE} cells a side"
    for column, symbol in enumerate(row, 1):
        if symbol not in SYMBOLS:
            return (
                f"{symbol!r} in column {column} is no cell; "
                "use # (wall), . (floor), S (start), ~ (drop), + (data), - (kryptonite) "
                f"or an item's letter ({' '.join(ITEMS)})"
            )
    if above and len(row) != len(above[0]):
        return f"this row has {len(row)} cells and the first has {len(above[0])}; fill up with #"
    return None
