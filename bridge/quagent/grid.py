"""Floor plans as slippery grid worlds."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import ndimage
from typing_extensions import override

from bridge.quagent.chart import MOVES, Layout, PolicyChart
from controllers.mdp import MDP, NoFiniteAnswer, Percept, SimulatedWorld, Solution, solve
from controllers.mdp.solvers import TOLERANCE
from quake2_quagent.plan import CELL, DATA, KRYPTONITE, WALKABLE, Plan

STEP_REWARD = -0.04
END_REWARDS = {DATA: 1.0, KRYPTONITE: -1.0}
SLIPS = {0: 0.8, 1: 0.1, -1: 0.1}
"""How likely a move is to turn by so many quarters."""
FORMAT = 1
"""Of the reports that `quagent solve` and `quagent learn` print as JSON."""
LARGE = 100_000
"""The cells from which a plan takes long enough to tell of its progress."""

OnProgress = Callable[[str], None]
"""Takes a line about the work under way."""


class Grid:
    """A plan's MDP. States are the cells that can be walked on, in reading order."""

    def __init__(
        self, plan: Plan, gamma: float = 1.0, on_progress: OnProgress | None = None
    ) -> None:
        self.plan = plan
        self._on_progress = on_progress if plan.width * plan.height >= LARGE else None
        self._tell(f"Building the model of {plan.width:,} × {plan.height:,} cells")
        self.cells = plan.find(WALKABLE)
        rows, columns = np.array(self.cells).T + 1
        states = np.arange(len(self.cells))
        self._numbers = np.full((plan.height + 2, plan.width + 2), -1)
        self._numbers[rows, columns] = states
        self.start = self.cells.index(plan.starts[0])

        beside = np.stack([self._numbers[rows + down, columns + right] for down, right in MOVES])
        self.neighbours = np.where(beside < 0, states, beside).T
        """Where each action leads from each state, slips aside."""
        symbols = [plan[cell] for cell in self.cells]
        transitions = np.empty((len(states), len(MOVES), len(SLIPS), 4))
        for action in range(len(MOVES)):
            for slip, (turn, probability) in enumerate(SLIPS.items()):
                successors = self.neighbours[:, (action + turn) % len(MOVES)]
                fields = np.broadcast_arrays(states, action, successors, probability)
                transitions[:, action, slip] = np.stack(fields, axis=1)
        self.mdp = MDP.from_transitions(
            [END_REWARDS.get(symbol, STEP_REWARD) for symbol in symbols],
            [symbol in END_REWARDS for symbol in symbols],
            transitions,
            actions=len(MOVES),
            gamma=gamma,
        )

    @classmethod
    def load(
        cls, name: str | os.PathLike[str], gamma: float = 1.0, on_progress: OnProgress | None = None
    ) -> Self:
        """The grid of a plan's file, or of a shipped plan's name."""
        return cls(Plan.load(name), gamma, on_progress)

    @cached_property
    def restarts(self) -> list[int]:
        """The non-terminal states to which a bot can walk from the start."""
        regions = ndimage.label(self._numbers >= 0)[0][self._numbers >= 0]
        joined = (regions == regions[self.start]) & ~self.mdp.terminal
        return [int(state) for state in np.flatnonzero(joined)]

    def solve(self, solver: str = "mpi") -> Solution:
        """The optimum. Where there is none, the error names the cell that is to blame."""

        def on_rounds(rounds: int, residual: float) -> None:
            self._tell(f"Round {rounds:,}: the residual is {residual:.0e}")

        self._tell(f"Solving {self.mdp.states:,} states, down to a residual of {TOLERANCE:.0e}")
        try:
            return solve(self.mdp, solver, on_rounds)
        except NoFiniteAnswer as error:
            row, column = self.cells[error.states[0]]
            raise NoFiniteAnswer(
                f"In {self.plan.name} no {DATA} or {KRYPTONITE} can be reached from row {row + 1}, "
                f"column {column + 1}, so at gamma 1 its steps cost without end; "
                "open a way to one, wall the cell up, or use a gamma below 1.",
                error.states,
            ) from None

    def layout(self, path: Sequence[int] = ()) -> Layout:
        """The plan as a layout, with a path through these states."""
        points = [self.plan.centre(self.cells[state]) for state in path]
        origin, start = self.plan.centre((0, 0)), self.cells[self.start]
        return Layout(self.plan.rows, self.cells, origin, CELL, start, points)

    def chart(self, solution: Solution) -> PolicyChart:
        """A solution, laid out on the plan."""
        self._tell("Laying the result out")
        utilities, policy = solution.utilities.tolist(), solution.policy.tolist()
        return PolicyChart.of(self.layout(), dict(enumerate(utilities)), dict(enumerate(policy)))

    def report(self, solver: str = "mpi") -> tuple[dict[str, Any], PolicyChart]:
        """Solves the grid. Gives what `quagent solve --json` prints, and the chart within it."""
        chart = self.chart(solution := self.solve(solver))
        facts = {"format": FORMAT, "world": self.plan.name, "gamma": self.mdp.gamma}
        effort = {"solver": solver, "rounds": solution.rounds, "residual": solution.residual}
        return facts | effort | vars(chart), chart

    def _tell(self, line: str) -> None:
        if self._on_progress:
            self._on_progress(line)


class GridWorld(SimulatedWorld):
    """Trials on a grid, from random cells or always from its start."""

    def __init__(self, grid: Grid, seed: int = 0, random_restarts: bool = True) -> None:
        super().__init__(grid.mdp, grid.restarts if random_restarts else [grid.start], seed)
        self.grid = grid
        self._path: list[int] = []

    @override
    def reset(self) -> Percept:
        self._path.clear()
        return super().reset()

    @override
    def enter(self, state: int) -> Percept:
        self._path.append(state)
        return super().enter(state)

    def layout(self) -> Layout:
        """The plan as a layout, with this trial's path."""
        return self.grid.layout(self._path)
