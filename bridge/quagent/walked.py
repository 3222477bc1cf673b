"""A grid world whose every move is walked by a bot.

The protocol has no slip and no reset. So we draw the outcomes just as in a simulation, and the
bot walks them, and walks to each new start. Items are left lying.
"""

import heapq

from typing_extensions import override

from bridge.errors import BridgeError
from bridge.quagent.grid import Grid, GridWorld
from bridge.quagent.pilot import Pilot
from controllers.mdp import Percept
from quake2_quagent.plan import WALKABLE


class WalkedWorld(GridWorld):
    """A grid world in which the bot walks to each state that is entered."""

    def __init__(
        self, pilot: Pilot, grid: Grid, seed: int = 0, random_restarts: bool = True
    ) -> None:
        super().__init__(grid, seed, random_restarts)
        self._pilot = pilot
        self._standing: int | None = None

    @override
    def enter(self, state: int) -> Percept:
        if self._standing is None:
            self._standing = self._find_bot()
        for waypoint in self._route(self._standing, state):
            self._walk_to(waypoint)
        self._standing = state
        return super().enter(state)

    def _find_bot(self) -> int:
        plan = self.grid.plan
        x, y = self._pilot.locate()
        if plan[cell := plan.cell_at(x, y)] not in WALKABLE:
            raise self._wrong_level(f"stands at ({x:.0f}, {y:.0f}), where {plan.name} has no floor")
        self._walk_to(state := self.grid.cells.index(cell))
        return state

    def _walk_to(self, state: int) -> None:
        plan, (row, column) = self.grid.plan, self.grid.cells[state]
        if not self._pilot.go_to(plan.centre((row, column))):
            raise self._wrong_level(
                f"cannot get to row {row + 1}, column {column + 1}, which is floor in {plan.name}"
            )

    def _route(self, start: int, goal: int) -> list[int]:
        """The states after `start` on the shortest way, which goes round kryptonite if it can."""
        rewards = self.grid.mdp.rewards
        came_from: dict[int, int] = {}
        queue = [(0.0, start, start)]
        while goal not in came_from:
            if not queue:
                raise self._wrong_level(f"is walled off from the start of {self.grid.plan.name}")
            cost, state, previous = heapq.heappop(queue)
            if state not in came_from:
                came_from[state] = previous
                for onward in self.grid.neighbours[state].tolist():
                    toll = 0 if onward == goal else 1 + 100 * (rewards[onward] <= -1)
                    heapq.heappush(queue, (cost + toll, onward, state))
        route = []
        while goal != start:
            route.append(goal)
            goal = came_from[goal]
        return route[::-1]

    def _wrong_level(self, symptom: str) -> BridgeError:
        return BridgeError(
            f"The bot {symptom}; start the host with --map on the same plan and keep the way "
            "clear, or let --engine start one."
        )
