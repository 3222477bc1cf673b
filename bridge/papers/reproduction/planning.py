"""Van Dam and Briggs on policy iteration: its answer for the 4×3 world, and its run time."""

import time
from typing import NamedTuple

import numpy as np

from bridge.lab import style
from bridge.lab.estimate import Estimate
from bridge.papers.reproduction.bench import Bench
from bridge.papers.reproduction.claims import Check, Report
from bridge.quagent.grid import Grid
from controllers.mdp import DirectEstimation, MDPTask, SimulatedWorld, rms_error, run_trial, solve
from quake2_quagent.plan import Plan

PRINTED = 0.812, 0.868, 0.918, 0.762, 0.660, 0.705, 0.655, 0.611, 0.388
"""The utilities of the nine cells that end no trial, in reading order."""
PRINTED_ERROR = 0.052
TRIALS = 20
GAMMAS = {1.0: style.PALETTE[11], 0.9: style.PALETTE[10], 0.8: style.PALETTE[9]}
"""With the colour of each."""

_SOLVERS = {"mpi": "evaluating by sweeps, like the paper's", "pi": "evaluating exactly"}
_REPEATS = 5
_TIMED_SECONDS = 0.01


class _Case(NamedTuple):
    solver: str
    gamma: float
    side: int


def study(bench: Bench, report: Report) -> None:
    """Adds the sections on policy iteration to the report."""
    _utilities(bench, report)
    _run_time(bench, report)


def _average(grid: Grid, policy: list[int], starts: list[int], seed: int) -> dict[int, float]:
    """The mean return from each state that twenty trials of the policy pass through."""
    world = SimulatedWorld(grid.mdp, starts, seed)
    learner = DirectEstimation(MDPTask(grid.mdp.actions, 1.0, world.model, policy))
    for _ in range(TRIALS):
        run_trial(world, learner, 10_000)
    return dict(learner.utilities())


def _utilities(bench: Bench, report: Report) -> None:
    grid = Grid.load("4x3")
    solution, states = grid.solve("pi"), grid.restarts
    truth = {state: float(solution.utilities[state]) for state in states}
    policy, seeds = solution.policy.tolist(), bench.seeds(bench.scale.runs)
    averages = {
        "20 trials in all": [_average(grid, policy, states, seed) for seed in seeds],
        "20 from each cell": [
            {s: _average(grid, policy, [s], seed + s)[s] for s in states} for seed in seeds
        ],
    }
    errors = {name: [rms_error(run, truth) for run in runs] for name, runs in averages.items()}

    def row(name: str, values: dict[int, float]) -> list[str]:
        cells = (f"{values[s]:.3f}" if s in values else "-" for s in states)
        return [name, *cells, f"{rms_error(values, truth):.3f}"]

    report.section("The utilities of the 4×3 world")
    places = (f"({column + 1},{3 - row})" for row, column in (grid.cells[s] for s in states))
    report.table(
        ["cell", *places, "RMS error"],
        [
            row("paper", dict(zip(states, PRINTED, strict=True))),
            row("policy iteration", truth),
            *(row(name, runs[0]) for name, runs in averages.items()),
        ],
        "Cells are (column, row) from the south-west. The paper's twenty-trial average can be read "
        "in two ways; the last rows show the first run of each.",
    )
    same = sum(
        round(ours, 3) == theirs for ours, theirs in zip(truth.values(), PRINTED, strict=True)
    )
    ranges = {name: np.percentile(values, (2.5, 97.5)) for name, values in errors.items()}
    claims = {
        "Policy iteration gives the textbook's utilities.": [
            Check(f"{same} of {len(PRINTED)} agree to three decimals", same == len(PRINTED))
        ],
        f"A twenty-trial average is off by {PRINTED_ERROR} RMS.": [
            Check(
                f"{name}: {Estimate.of(errors[name])}; 95% of runs from {low:.3f} to {high:.3f}",
                bool(low <= PRINTED_ERROR <= high),
            )
            for name, (low, high) in ranges.items()
        ],
    }
    report.judge("Quagent, policy iteration", claims)


def _time(case: _Case) -> tuple[int, Estimate]:
    """The rounds and milliseconds for an open square with its goal in a corner."""
    rows = ("." * (case.side - 1) + "+", *["." * case.side] * (case.side - 1))
    mdp = Grid(Plan(rows, "square"), case.gamma).mdp
    rounds, times = solve(mdp, case.solver).rounds, []
    for _ in range(_REPEATS):
        started, solves = time.process_time(), 0
        while (spent := time.process_time() - started) < _TIMED_SECONDS:
            solve(mdp, case.solver)
            solves += 1
        times.append(1000 * spent / solves)
    return rounds, Estimate.of(times)


def _run_time(bench: Bench, report: Report) -> None:
    sides = bench.scale.sides
    cases = [
        _Case(solver, gamma, side) for solver in _SOLVERS for gamma in GAMMAS for side in sides
    ]
    timed = bench.map("policy iteration", _time, cases)
    report.section("The run time of policy iteration")
    with (chart := style.Chart(1, 2)) as panels:
        for axes, (solver, heading) in zip(panels, _SOLVERS.items(), strict=True):
            for gamma, colour in GAMMAS.items():
                times = [timed[_Case(solver, gamma, side)][1] for side in sides]
                line = {"color": colour, "marker": "o", "label": f"gamma {gamma:g}"}
                style.band(axes, np.square(sides), times, **line)
            axes.set(title=heading, xlabel="states", ylabel="CPU time (ms)", ylim=(0, None))
        chart.legend()
    report.named_figure(
        "policy-iteration",
        chart.png,
        f"Open square worlds, each timed {_REPEATS} times, with 95% intervals. Times depend on "
        "the machine, so the verdicts count the rounds of the first solver instead.",
    )

    def rounds(gamma: float, side: int = sides[-1]) -> int:
        return timed[_Case("mpi", gamma, side)][0]

    fewest, most = rounds(1, sides[0]), rounds(1)
    claims = {
        "At gamma 1 the work grows faster than the world.": [
            Check(
                f"{fewest} rounds over {sides[0] ** 2} states, {most} over {sides[-1] ** 2}",
                most > fewest,
            )
        ],
        "A lower gamma holds that growth back.": [
            Check(f"gamma {gamma}: {rounds(gamma)} rounds against {most}", rounds(gamma) < most)
            for gamma in (0.9, 0.8)
        ],
    }
    report.judge("Quagent, run time", claims)
