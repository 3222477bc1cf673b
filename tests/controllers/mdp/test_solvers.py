import numpy as np
import pytest

from controllers import ControllerError
from controllers.mdp import MDP, SOLVERS, NoFiniteAnswer, evaluate, solve

every_solver = pytest.mark.parametrize("solver", SOLVERS)


def random_problem(seed, gamma):
    """Dense tables, and the same as an MDP. Some actions cannot be taken."""
    rng = np.random.default_rng(seed)
    size, actions = rng.integers(3, 25), rng.integers(1, 5)
    weights = rng.random((size, actions, size)) * (rng.random((size, actions, size)) < 0.15)
    weights[np.arange(1, size), 0, np.arange(size - 1)] += 0.05  # a way to state 0
    terminal = np.arange(size) < 2
    rewards = rng.normal(size=size)
    if gamma == 1:
        rewards[2:] = -np.abs(rewards[2:])
    transitions = [(*index, weights[index]) for index in zip(*weights.nonzero(), strict=True)]
    return weights, MDP.from_transitions(
        rewards, terminal, transitions, actions=actions, gamma=gamma
    )


@every_solver
@pytest.mark.parametrize("gamma", [0.5, 0.99, 1])
def test_solutions_satisfy_the_bellman_equation(solver, gamma):
    for seed in range(15):
        weights, mdp = random_problem(seed, gamma)
        solution = solve(mdp, solver)
        totals = weights[2:].sum(axis=2)
        with np.errstate(invalid="ignore"):
            onward = np.nanmax(weights[2:] @ solution.utilities / totals, axis=1)
        assert solution.utilities[2:] == pytest.approx(mdp.rewards[2:] + gamma * onward, abs=1e-8)
        assert solution.utilities[:2] == pytest.approx(mdp.rewards[:2])
        assert evaluate(mdp, solution.policy) == pytest.approx(solution.utilities, abs=1e-6)


def stay_or_leave(reward, gamma=1.0):
    transitions = [(0, 0, 1, 1), (1, 0, 0, 1), (0, 1, 2, 1)]
    return MDP.from_transitions([reward, reward, 1], [0, 0, 1], transitions, actions=2, gamma=gamma)


@every_solver
def test_a_free_loop_ties_with_leaving_and_the_policy_still_ends(solver):
    solution = solve(stay_or_leave(0), solver)
    assert solution.utilities.tolist() == [1, 1, 1]
    assert solution.policy.tolist() == [1, 0, -1]


@every_solver
def test_a_loop_that_pays_has_no_finite_answer(solver):
    with pytest.raises(NoFiniteAnswer, match="collect reward for ever"):
        solve(stay_or_leave(0.1), solver)


@every_solver
def test_a_gamma_next_to_one_does_not_take_an_age(solver):
    assert solve(stay_or_leave(0.1, 1 - 1e-7), solver).utilities[0] == pytest.approx(1e6, rel=1e-4)


@every_solver
def test_a_closed_off_state_is_named(solver):
    mdp = MDP.from_transitions([-1, -1, 1], [0, 0, 1], [(0, 0, 2, 1), (1, 0, 1, 1)], actions=1)
    with pytest.raises(NoFiniteAnswer, match="State 1 cannot reach a terminal state"):
        solve(mdp, solver)


def test_a_policy_is_worth_minus_infinity_if_it_may_never_end():
    assert evaluate(stay_or_leave(-0.1), [0, 0, 0]).tolist() == [-np.inf, -np.inf, 1]


@pytest.mark.parametrize("length", range(20, 60, 5))
def test_a_policy_that_all_but_never_ends_is_not_rounded_to_a_good_one(length):
    uphill = [
        move for s in range(length) for move in ((s, 0, s + 1, 0.1), (s, 0, max(s - 1, 0), 0.9))
    ]
    mdp = MDP.from_transitions([-1] * length + [1], [0] * length + [1], uphill, actions=1)
    assert evaluate(mdp, [0] * (length + 1)).tolist() == [-np.inf] * length + [1]


def test_a_missing_action_is_drawn_at_random():
    assert evaluate(stay_or_leave(-0.1), [-1, -1, -1])[0] == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("rewards", "transition", "gamma", "cause"),
    [
        ([0, np.nan], (0, 0, 1, 1), 1, "finite reward"),
        ([0], (0, 0, 0, 1), 1, "for each state"),
        ([0, 1], (0, 0, 2, 1), 1, "out of range"),
        ([0, 1], (0, 1, 1, 1), 1, "out of range"),
        ([0, 1], (0, 0, 1, -1), 1, "out of range"),
        ([0, 1], (0, 0, 1, np.nan), 1, "out of range"),
        ([0, 1], (0, 0, 1, 1), 1.1, "Gamma"),
        ([0, 1], (0, 0, 1, 1), np.nan, "Gamma"),
    ],
)
def test_a_malformed_problem_is_refused(rewards, transition, gamma, cause):
    with pytest.raises(ControllerError, match=cause):
        MDP.from_transitions(rewards, [0, 1], [transition], actions=1, gamma=gamma)
