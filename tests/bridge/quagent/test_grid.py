import random

import numpy as np
import pytest

from bridge.quagent.grid import Grid, GridWorld
from controllers.mdp import SOLVERS, NoFiniteAnswer
from quake2_quagent.plan import Plan

STEPS = {"^": (-1, 0), ">": (0, 1), "v": (1, 0), "<": (0, -1)}


def random_plan(seed):
    rng = random.Random(seed)
    width = rng.randint(2, 12)
    rows = ["".join(rng.choices(".#~+-", (30, 5, 2, 1, 2), k=width)) for _ in range(8)]
    return Plan(("+" + "." * (width - 1), *rows))


def moves(plan, cells, cell, arrow):
    """A row of the transition matrix, from the plan's rules alone."""
    row = np.zeros(len(cells))
    down, right = STEPS[arrow]
    for (dr, dc), chance in ((down, right), 0.8), ((right, down), 0.1), ((-right, -down), 0.1):
        onward = cell[0] + dr, cell[1] + dc
        row[cells.index(cell if plan[onward] in "#~" else onward)] += chance
    return row


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("gamma", [0.8, 1])
def test_solvers_agree_with_a_dense_linear_solve(solver, gamma):
    solved = 0
    for seed in range(12):
        plan = random_plan(seed)
        grid = Grid(plan, gamma)
        try:
            chart = grid.chart(grid.solve(solver))
        except NoFiniteAnswer:
            continue
        solved += 1
        cells = plan.find(".+-")
        rewards = np.array([{".": -0.04, "+": 1, "-": -1}[plan[cell]] for cell in cells])
        chain = np.zeros((len(cells), len(cells)))
        for row, column in plan.find("."):
            arrow = chart.policy[row][column]
            chain[cells.index((row, column))] = moves(plan, cells, (row, column), arrow)
        exact = np.linalg.solve(np.eye(len(cells)) - gamma * chain, rewards)
        assert [chart.utilities[r][c] for r, c in cells] == pytest.approx(exact, abs=1e-7)
        for cell in plan.find("."):
            best = max(moves(plan, cells, cell, arrow) @ exact for arrow in STEPS)
            assert -0.04 + gamma * best == pytest.approx(exact[cells.index(cell)], abs=1e-7)
    assert solved >= 6


@pytest.mark.parametrize("world", ["10x10-corner", "10x10-centre"])
def test_tied_actions_do_not_loop_at_gamma_one(world):
    grid = Grid.load(world)
    first, *others = (grid.solve(solver).utilities for solver in SOLVERS)
    assert len(first) == 100
    for utilities in others:
        assert utilities == pytest.approx(first, abs=1e-8)


def test_a_closed_off_cell_is_named_at_gamma_one_and_solved_below():
    plan = Plan.parse("S+#.")
    with pytest.raises(NoFiniteAnswer, match="row 1, column 4"):
        Grid(plan).solve()
    grid = Grid(plan, 0.9)
    assert grid.solve().utilities[2] == pytest.approx(-0.4)
    assert grid.restarts == [0]


def test_moves_slip_one_time_in_five():
    world = GridWorld(Grid(Plan.parse("...\n.S.\n..+")), random_restarts=False)
    ends = [(world.reset(), world.step(0))[1][0] for _ in range(5000)]
    assert np.bincount(ends, minlength=6) / 5000 == pytest.approx(
        [0, 0.8, 0, 0.1, 0, 0.1], abs=0.02
    )
