"""The MDP solver beside its peers, and how ADP and the explorer grow with the world.

Needs `pip install pymdptoolbox`. Times are CPU seconds on one core unless they say otherwise.
"""

import functools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from mdptoolbox.mdp import PolicyIteration
from scipy import sparse
from scipy.sparse.linalg import spsolve
from threadpoolctl import threadpool_limits

from bridge import loop
from bridge.cli.output import print_table
from bridge.quagent.background import learn_on_engine
from bridge.quagent.grid import Grid
from bridge.quagent.learning import Run, Settings
from controllers.mdp import MDP, modified_policy_iteration, policy_iteration
from controllers.mdp.model import Floats
from controllers.mdp.solvers import TOLERANCE
from quake2_quagent.plan import Plan

GAMMA = 0.99  # pymdptoolbox cannot evaluate a policy at 1
ROUNDS = 5


def open_plan(side: int) -> Plan:
    inner = "." * (side - 1)
    return Plan((inner + "+", inner + "-", *[inner + "."] * (side - 3), "S" + inner))


def peer_form(mdp: MDP) -> tuple[list[Any], Floats]:
    """A matrix for each action, with one more state into which the terminal ones drain."""
    size = mdp.states + 1
    matrices = [sparse.lil_array((size, size)) for _ in range(mdp.actions)]
    for action, matrix in enumerate(matrices):
        for state in range(size):
            ends = state == mdp.states or mdp.terminal[state]
            for successor, probability in [(size - 1, 1)] if ends else mdp.outcomes(state, action):
                matrix[state, successor] += probability
    return [matrix.tocsr() for matrix in matrices], np.append(mdp.rewards, 0)


class Toolbox(PolicyIteration):  # type: ignore[misc]
    """Left alone it flips between tied actions to its last iteration, so we stop it as ours."""

    def _bellmanOperator(self, values: Floats | None = None) -> tuple[Any, Floats]:
        policy, improved = super()._bellmanOperator(values)
        settled = values is None and np.abs(improved - self.V).max() <= TOLERANCE
        return self.policy if settled else policy, improved


def sparse_policy_iteration(moves: Any, rewards: Floats) -> Floats:
    size = len(rewards)
    states, identity = np.arange(size), sparse.eye_array(size, format="csr")
    policy = np.zeros(size, int)
    while True:
        utilities = spsolve((identity - GAMMA * moves[policy * size + states]).tocsc(), rewards)
        worth = rewards + GAMMA * (moves @ utilities).reshape(-1, size)
        if np.abs(worth.max(axis=0) - utilities).max() <= TOLERANCE:
            return np.asarray(utilities)
        policy = worth.argmax(axis=0)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def compare_solvers() -> None:
    mdp = Grid(open_plan(50), GAMMA).mdp
    exact = policy_iteration(mdp, tolerance=0).utilities
    matrices, rewards = peer_form(mdp)
    stacked, dense = sparse.vstack(matrices, "csr"), [matrix.toarray() for matrix in matrices]

    def toolbox() -> tuple[float, Any]:
        solver = Toolbox(dense, rewards, GAMMA)  # its checks on the input are not timed
        return timed(solver.run)[0], solver.V

    modified_policy_iteration(mdp)
    contenders = {
        "tickbridge": lambda: timed(lambda: modified_policy_iteration(mdp).utilities),
        "scipy.sparse": lambda: timed(lambda: sparse_policy_iteration(stacked, rewards)),
        "pymdptoolbox": toolbox,
    }
    rounds = [{name: solve() for name, solve in contenders.items()} for _ in range(ROUNDS)]
    rows = []
    for name in contenders:
        ratios = sorted(result[name][0] / result["tickbridge"][0] for result in rounds)
        seconds = statistics.median(result[name][0] for result in rounds)
        error = np.abs(rounds[0][name][1][: mdp.states] - exact).max()
        spread = f"{statistics.median(ratios):.0f} ({ratios[0]:.0f} to {ratios[-1]:.0f})"
        rows.append([name, f"{seconds:.4f}", spread, f"{error:.0e}"])
    print_table(["solver", "seconds", "times ours", "largest error"], rows, "50×50, gamma 0.99")


def time_adp(side: int) -> list[str]:
    run = Run(open_plan(side), Settings("adp"))
    seconds, _ = timed(run.learn)
    per_step, error = f"{seconds / run.steps * 1e6:.1f}", f"{run.rms_error():.3f}"
    return [f"{side}×{side}", f"{seconds:.1f}", str(run.steps), per_step, error]


def time_explorer(side: int) -> list[str]:
    run = Run("sense", Settings("cpi"))
    act, replans = run.learner.act, []

    def timed_act(state: int, reward: float) -> int:
        start = time.perf_counter()
        action = act(state, reward)
        replans.append(time.perf_counter() - start)
        return action

    run.learner.act = timed_act  # type: ignore[method-assign]
    with tempfile.TemporaryDirectory() as folder:
        level = Path(folder, "plan.txt")
        level.write_text("\n".join(open_plan(side).rows))
        start = time.perf_counter()
        loop.run(learn_on_engine(run, "mock", str(level)))
        seconds = time.perf_counter() - start
    mdp = run.world.model()
    whole, _ = timed(functools.partial(modified_policy_iteration, mdp))
    last = replans[-len(replans) // 20 :]
    milliseconds = [f"{1000 * t:.2f}" for t in (statistics.median(last), max(last), whole)]
    return [str(mdp.states), f"{seconds:.1f}", str(run.steps), *milliseconds]


def main() -> None:
    with threadpool_limits(1):
        compare_solvers()
        header = ["world", "seconds", "steps", "µs a step", "RMS error"]
        print_table(header, map(time_adp, (25, 50, 100)), "Active ADP, 2,000 trials")
        time_explorer(12)  # loads the kernels
        print_table(
            ["states", "seconds", "steps", "median replan", "longest", "whole map"],
            map(time_explorer, (26, 52, 104)),
            "The explorer on the mock host; wall time; replans in ms, over the last 5% of steps",
        )


if __name__ == "__main__":
    main()
