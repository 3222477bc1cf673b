"""The task `navigate`."""

import functools
import itertools
import zlib

import numpy as np
from typing_extensions import override

from tickbridge import Game, Plan, Task, controls, senses

Cell = tuple[int, int]

SIDE = 9
WALLS = 7
POOLS = "train", "test"
LEAST_STEPS = 6
"""From the start to the goal, in cells."""
NEAR = 40


class Navigate(Task):
    """Reach a goal in one of a pool of levels. The pools `train` and `test` share none."""

    senses = senses.Body(), senses.Goal(), senses.Rays(16, reach=400, labels=False)
    controls = controls.Walk(), controls.Strafe(), controls.Turn()

    def __init__(self, *, pool: str = "train", levels: int = 64, seconds: float = 15) -> None:
        if pool not in POOLS or not 1 <= levels <= 144:
            raise ValueError("pool must be train or test, and levels from 1 to 144")
        self.level, self.seconds = draw_pool(pool, levels), seconds

    @override
    def reset(self, game: Game, rng: np.random.Generator) -> None:
        assert game.plan
        self.plan, floor = game.plan, game.plan.find(".")
        goal = floor[rng.integers(len(floor))]
        self.steps = steps_to(self.plan, goal)
        least = min(LEAST_STEPS, max(self.steps.values()))
        starts = [cell for cell in floor if self.steps[cell] >= least]
        start = starts[rng.integers(len(starts))]
        game.goal = self.goal = self.plan.centre(goal)
        game.player.place(self.plan.centre(start))
        self.steps_left = self.steps[start]

    @override
    def reward(self, game: Game) -> float:
        """A tenth for each cell gained along the shortest way, and 1 at the goal."""
        before = self.steps_left
        self.steps_left = self.steps[self.plan.cell_at(game.player.x, game.player.y)]
        return (before - self.steps_left) / 10 + self.terminated(game)

    @override
    def terminated(self, game: Game) -> bool:
        return game.player.distance_to(self.goal) < NEAR

    @override
    def metrics(self, game: Game) -> dict[str, float]:
        return {"reached": self.terminated(game), "seconds": game.time}


@functools.cache
def draw_pool(pool: str, count: int) -> tuple[Plan, ...]:
    """The first levels of a pool. A level's checksum decides which pool it can be in."""
    found: dict[Plan, None] = {}
    for seed in itertools.count():
        plan = _draw_level(np.random.default_rng(seed))
        floor = plan.find(".")
        if POOLS[zlib.crc32("".join(plan.rows).encode()) % 2] != pool:
            continue
        if len(steps_to(plan, floor[0])) == len(floor):
            found[plan] = None
        if len(found) == count:
            break
    return tuple(found)


def steps_to(plan: Plan, goal: Cell) -> dict[Cell, int]:
    """The length of the shortest way to the goal, from each cell that has one."""
    steps, queue = {goal: 0}, [goal]
    for row, column in queue:
        for cell in (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1):
            if cell not in steps and plan[cell] != "#":
                steps[cell] = steps[row, column] + 1
                queue.append(cell)
    return steps


def _draw_level(rng: np.random.Generator) -> Plan:
    cells = np.full((SIDE, SIDE), ".")
    for _ in range(WALLS):
        row, column, length = rng.integers(SIDE), rng.integers(SIDE - 1), rng.integers(2, 4)
        (cells if rng.random() < 0.5 else cells.T)[row, column : column + length] = "#"
    return Plan(tuple(map("".join, cells)))
