import tracemalloc

import numpy as np
import pytest

from controllers import ControllerError
from controllers.mdp import MDP, Learner, MDPTask, SimulatedWorld, build_learner, run_trial, solve


def corridor(length, gamma=1.0, prizes=(-1, 1)):
    """Action 0 goes left and action 1 right; both ends are terminal."""
    transitions = [(s, a, s + 2 * a - 1, 1) for s in range(1, length - 1) for a in (0, 1)]
    rewards = [prizes[0], *[-0.01] * (length - 2), prizes[1]]
    return MDP.from_transitions(rewards, [0] * length, transitions, actions=2, gamma=gamma)


def learner_for(name, world, policy=None):
    mdp = world.model()
    return build_learner(name, MDPTask(mdp.actions, mdp.gamma, world.model, policy), seed=1)


def passive(name, gamma=1.0):
    return build_learner(name, MDPTask(1, gamma, model=None, policy=[0] * 100_000))


def feed(learner, *percepts, terminal=True):
    for percept in percepts[:-1]:
        learner.act(*percept)
    learner.end_trial(*percepts[-1], terminal)


def test_td_applies_the_papers_update():
    learner = passive("td,rate=0.5", gamma=0.9)
    feed(learner, (0, -0.1), (1, -0.1), (2, 1))
    feed(learner, (0, -0.1), (1, -0.1), (2, 1))
    assert learner.utilities() == pytest.approx({0: 0.105, 1: 0.6, 2: 1})


def test_direct_estimation_averages_returns_when_the_trial_ends():
    learner = passive("due", gamma=0.5)
    feed(learner, (0, 1), (1, 4))
    learner.act(0, 1)
    learner.act(2, 2)
    assert learner.utilities() == {0: 3, 1: 4}
    learner.end_trial(1, 4, True)
    assert learner.utilities() == {0: 3, 1: 4, 2: 4}
    feed(learner, (0, 1), (3, -2))
    assert learner.utilities()[0] == pytest.approx(2)


def test_adp_solves_the_model_that_it_counted():
    learner = passive("adp")
    for end in (1, 1), (1, 1), (1, 1), (2, -1):
        feed(learner, (0, -0.1), end)
    assert learner.utilities() == pytest.approx({0: 0.4, 1: 1, 2: -1})


def test_adp_has_no_estimate_where_it_has_seen_no_way_on():
    learner = passive("adp")
    feed(learner, (0, -0.1), (1, 1))
    feed(learner, (0, -0.1), (2, -0.1), (3, -0.1), (2, -0.1), terminal=False)
    assert learner.utilities() == pytest.approx({0: 0.9, 1: 1})


def test_adp_memory_follows_the_transitions_seen():
    def peak(states):
        learner = passive("adp")
        tracemalloc.start()
        for state in range(1, states):
            feed(learner, (0, -0.1), (state, 1))  # one state with every other as its successor
        assert learner.utilities()[0] == pytest.approx(0.9)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(2)  # loads the kernels
    assert peak(4000) < 6 * peak(1000)


@pytest.mark.parametrize("name", ["due", "adp", "td", "cpi"])
def test_states_may_appear_during_the_run(name):
    worlds = [SimulatedWorld(corridor(4), [1])]
    learner = build_learner(name, MDPTask(2, 1.0, lambda: worlds[-1].model()))
    for length in 4, 8:
        worlds.append(SimulatedWorld(corridor(length), [1]))
        for _ in range(300):
            run_trial(worlds[-1], learner, 100)
    assert learner.policy() == dict.fromkeys(range(1, 7), 1)
    assert learner.utilities()[1] == pytest.approx(0.94, abs=0.02)


@pytest.mark.parametrize("name", ["due", "adp", "td"])
def test_exploring_finds_the_far_prize_that_greed_misses(name):
    def choice(text):
        world = SimulatedWorld(corridor(12, prizes=(0.3, 1)), [1])
        learner = learner_for(text, world)
        for _ in range(500):
            run_trial(world, learner, 200)
        return learner.policy()[1]

    assert (choice(name), choice(f"{name},greedy=true")) == (1, 0)


@pytest.mark.parametrize("name", ["due", "adp", "td"])
def test_a_world_without_an_end_can_be_learned(name):
    transitions = [(0, 0, 0, 1), (0, 1, 1, 1), (1, 0, 0, 1), (1, 1, 1, 1)]
    mdp = MDP.from_transitions([0, 1], [0, 0], transitions, actions=2, gamma=0.5)
    world = SimulatedWorld(mdp, [0])
    learner = learner_for(name, world)
    assert [run_trial(world, learner, 30) for _ in range(100)] == [30] * 100
    assert learner.utilities() == pytest.approx({0: 1, 1: 2}, abs=0.01)


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_planning_nearby_is_as_good_as_planning_everything(gamma):
    rng = np.random.default_rng(0)
    size = 600
    terminal = rng.random(size) < 0.05
    rewards = np.where(terminal, rng.choice([-1, 0.5, 1], size), -0.02)
    transitions = [
        (s, a, (s + step) % size, 1) for s in range(size) for a, step in enumerate((-1, 1, 7))
    ]
    mdp = MDP.from_transitions(rewards, terminal, transitions, actions=3, gamma=gamma)
    best = solve(mdp).utilities
    for state in np.flatnonzero(~terminal)[::5].tolist():
        action = build_learner("cpi", MDPTask(3, gamma, lambda: mdp)).act(state, -0.02)
        ((successor, _),) = mdp.outcomes(state, action)
        assert -0.02 + gamma * best[successor] == pytest.approx(best[state])


def test_cpi_keeps_its_way_where_discounting_underflows():
    world = SimulatedWorld(corridor(1000, gamma=0.1), [100])
    assert run_trial(world, learner_for("cpi", world), 2000) == 899


def test_an_action_out_of_range_is_refused():
    class Wild(Learner):
        def act(self, state, reward):
            return 2

        def utilities(self):
            return {}

    world = SimulatedWorld(corridor(4), [1])
    with pytest.raises(ControllerError, match=r"Wild\.act gave 2"):
        run_trial(world, Wild(MDPTask(2, 1.0, world.model)), 10)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tdd", "did you mean td"),
        ("adp,rate=1/n", "it takes greedy, explore"),
        ("td,explore=-1", "explore must be a number"),
        ("cpi", "cannot be passive"),
        ("json:dumps", "derived from controllers.mdp.Learner"),
    ],
)
def test_a_wrong_learner_is_refused(text, cause):
    with pytest.raises(ControllerError, match=cause):
        passive(text)


def test_a_number_may_be_spelled_in_any_way():
    learners = [passive(f"td,explore={text},greedy=True") for text in ("0.50", ".5", "5e-1")]
    assert {(learner.explore, learner.greedy) for learner in learners} == {(0.5, True)}
