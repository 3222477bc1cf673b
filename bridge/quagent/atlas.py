"""The map that a bot makes as it goes, kept in the form of an MDP."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from bridge.quagent.chart import BLOCKED, FRINGE, MOVES, TELEPORTER, UNKNOWN, Layout, Point
from controllers.mdp import MDP
from controllers.mdp.model import check_gamma
from quake2_quagent.plan import DATA, DROP, FLOOR, KRYPTONITE, START, WALL, Cell

STEP_REWARD = -1e-5
"""So small that no goal is ever far enough away for kryptonite to look the better end."""
END_REWARDS = {
    DATA: 1.0,
    FRINGE: 0.5,
    KRYPTONITE: -1.0,
    DROP: -1.0,
    BLOCKED: -1.0,
    START: 1.0,
    TELEPORTER: 0.0,
}


def beside(cell: Cell, action: int) -> Cell:
    """The cell one move away."""
    return cell[0] + MOVES[action][0], cell[1] + MOVES[action][1]


def opposite(action: int) -> int:
    """The action that undoes another."""
    return (action + 2) % len(MOVES)


class Atlas:
    """States lie on a square lattice through `origin`.

    A link between two runs both ways, until a ledge, a lift or a teleporter proves otherwise.
    After changing one of the public collections, `refresh` the cell.
    """

    def __init__(self, spacing: float, gamma: float) -> None:
        self.origin: Point = (0.0, 0.0)
        self.spacing = spacing
        self.cells: list[Cell] = []
        self.states: dict[Cell, int] = {}
        self.here: Cell = (0, 0)
        self.stands: dict[Cell, Point] = {}
        """Where the bot stood in each cell that it has visited: near a wall, off the lattice."""
        self.heights: dict[Cell, float] = {}
        """The bot's z at each of those places."""
        self.out_of_reach: set[Cell] = set()
        self.teleporters: set[Cell] = set()
        self.walls: set[Cell] = set()
        self.cliffs: set[Cell] = set()
        self.harmful: set[Cell] = set()
        self.lures: set[Cell] = set()
        """The cells from which a useful item is still to be fetched."""
        self.finds: set[Cell] = set()
        self.home: Cell | None = None
        self.goals: set[Cell] = set()
        self._gamma = check_gamma(gamma)
        self._failed: set[tuple[Cell, int]] = set()
        self._one_way = False
        self._model: MDP | None = None
        self._rewards = np.empty(0)
        self._terminal = np.empty(0, np.bool_)
        self._successors = np.empty((0, len(MOVES)), np.int64)
        self._grow()
        self.add(self.here)

    def cell_at(self, point: Point) -> Cell:
        """The cell whose middle is nearest to a point."""
        (x, y), (west, north) = point, self.origin
        return round((north - y) / self.spacing), round((x - west) / self.spacing)

    def centre(self, cell: Cell) -> Point:
        """A cell's point on the lattice."""
        return self.origin[0] + cell[1] * self.spacing, self.origin[1] - cell[0] * self.spacing

    def add(self, cell: Cell) -> None:
        """Gives a cell a state, if it has none."""
        if cell not in self.states:
            if len(self.cells) == len(self._rewards):
                self._grow()
            state = self.states[cell] = len(self.cells)
            self.cells.append(cell)
            self._successors[state] = state
            self.refresh(cell)

    def linked(self, cell: Cell, action: int) -> bool:
        """Whether an action is thought to lead out of a cell."""
        return bool(self._successors[self.states[cell], action] != self.states[cell])

    def link(self, cell: Cell, action: int) -> None:
        """Notes that a move and the move back look possible, unless tried in vain."""
        if (cell, action) not in self._failed and not self.linked(cell, action):
            self.add(other := beside(cell, action))
            self._lead(cell, action, other)
            if (other, opposite(action)) not in self._failed:
                self._lead(other, opposite(action), cell)

    def unlink(self, cell: Cell, action: int) -> None:
        """Notes that a move has failed. So would the move back, unless it goes up or down."""
        other, moves = beside(cell, action), [(cell, action)]
        if other not in self.stands or abs(self.heights[other] - self.heights[cell]) < 1:
            moves.append((other, opposite(action)))
        for move in moves:
            self._failed.add(move)
            self._lead(*move, move[0])
        self._one_way |= len(moves) == 1

    def note_teleport(self, cell: Cell, action: int, arrival: Cell) -> None:
        """Notes that a move leads to `arrival`, and not to the state beside it."""
        self.teleporters.add(beside(cell, action))
        self.unlink(cell, action)
        self.add(arrival)
        self._lead(cell, action, arrival)
        self._one_way = True

    def forget(self, cell: Cell) -> None:
        """Makes a visited state new again, with none of its moves known."""
        del self.stands[cell]
        for action in range(len(MOVES)):
            self._failed.discard((cell, action))
            self._lead(cell, action, cell)
        self._one_way = True

    def update_reach(self, *, surprised: bool) -> None:
        """Finds the states to which no safe way is left. They are no goals until there is one.

        Where every link runs both ways, only a move that was `surprised` can change that.
        """
        if not (surprised or self._one_way or self.out_of_reach):
            return
        size = len(self.cells)
        passable = np.zeros(size, np.bool_)
        for cell in self.stands.keys() - self.harmful | {self.here}:
            passable[self.states[cell]] = True
        ways = np.where(passable[:, None], self._successors[:size], np.arange(size)[:, None])
        offsets = np.arange(size + 1) * len(MOVES)
        graph: sparse.csr_array[np.float64] = sparse.csr_array(
            (np.ones(ways.size), ways.ravel(), offsets), (size, size)
        )
        reached, _ = breadth_first_order(graph, self.states[self.here])
        before = self.out_of_reach
        self.out_of_reach = {self.cells[state] for state in np.delete(np.arange(size), reached)}
        for cell in before ^ self.out_of_reach:
            self.refresh(cell)

    def kind(self, cell: Cell) -> str:
        """A state's symbol. All but floor are terminal."""
        if cell == self.home:
            return START
        if cell == self.here:
            return FLOOR if cell in self.stands else FRINGE
        if cell in self.harmful:
            return KRYPTONITE
        if cell not in self.stands and not any(self.linked(cell, a) for a in range(len(MOVES))):
            if cell in self.teleporters:
                return TELEPORTER
            return DROP if cell in self.cliffs else BLOCKED
        if cell in self.lures and cell not in self.out_of_reach:
            return DATA
        return FLOOR if cell in self.stands else FRINGE

    def refresh(self, cell: Cell) -> None:
        """Brings a cell's reward, and whether it is a goal, up to date."""
        if (state := self.states.get(cell)) is None:
            return
        kind = self.kind(cell)
        if kind in (DATA, FRINGE) and cell not in self.out_of_reach:
            self.goals.add(cell)
        else:
            self.goals.discard(cell)
        reward = END_REWARDS.get(kind, STEP_REWARD)
        # At gamma 1, floor that leads to no end would have no finite utility.
        terminal = kind != FLOOR or cell in self.out_of_reach
        if (reward, terminal) != (self._rewards[state], self._terminal[state]):
            self._rewards[state], self._terminal[state] = reward, terminal
            self._model = None

    def model(self) -> MDP:
        """Shares the atlas's arrays, so it costs nothing and holds until the next change."""
        if self._model is None:
            size = len(self.cells)
            rows = size * len(MOVES)
            self._model = MDP(
                self._rewards[:size],
                self._terminal[:size],
                len(MOVES),
                self._offsets[: rows + 1],
                self._successors[:size].ravel(),
                self._certainty[:rows],
                self._gamma,
            )
        return self._model

    def layout(self, path: list[Point]) -> Layout:
        """The map so far, cropped to what is known."""
        symbols = dict.fromkeys(self.walls, WALL) | {cell: self.kind(cell) for cell in self.cells}
        if self.home not in (None, (0, 0)):
            symbols |= {self.here: FLOOR, (0, 0): START}
        symbols |= dict.fromkeys(self.finds, DATA) | dict.fromkeys(self.harmful, KRYPTONITE)
        (top, left), (bottom, right) = np.min(list(symbols), 0), np.max(list(symbols), 0)
        rows, columns = range(top, bottom + 1), range(left, right + 1)
        return Layout(
            ["".join(symbols.get((row, column), UNKNOWN) for column in columns) for row in rows],
            [(row - rows.start, column - columns.start) for row, column in self.cells],
            self.centre((rows.start, columns.start)),
            self.spacing,
            (-rows.start, -columns.start),
            path,
        )

    def _lead(self, cell: Cell, action: int, outcome: Cell) -> None:
        self._successors[self.states[cell], action] = self.states[outcome]
        self._model = None
        self.refresh(cell)

    def _grow(self) -> None:
        extra = max(64, len(self._rewards))
        self._rewards = np.pad(self._rewards, (0, extra))
        self._terminal = np.pad(self._terminal, (0, extra))
        self._successors = np.pad(self._successors, ((0, extra), (0, 0)))
        self._offsets = np.arange(self._successors.size + 1, dtype=np.int64)
        self._certainty = np.ones(self._successors.size)
