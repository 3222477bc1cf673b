import numpy as np
import pytest

from bridge.dodge.task import dodge_problem
from controllers import ControllerError, Problem, Spec, Status
from tests.support import DODGERS

DODGE = dodge_problem()


def feed(controller, seeds, start, stop):
    """Drives each agent with a stream that depends on its seed alone; returns the actions."""
    streams = np.stack([np.random.default_rng(seed).uniform(-1, 1, (400, 6)) for seed in seeds], 1)
    actions = []
    for tick in range(start, stop):
        draws, flying = streams[tick], float(tick % 20 > 9)
        observations = flying * np.c_[np.ones(len(seeds)), abs(draws[:, 0]), draws[:, 1:3] * 60]
        rewards = np.where(draws[:, 3] > 0.9, -80.0, -0.2)
        did = (abs(draws[:, 4]) * 3).astype(np.int64)
        status = np.full(len(seeds), {0: Status.FIRST, 149: Status.TRUNCATED}.get(tick % 150, 0))
        actions.append(controller.act(observations, rewards, did, status).copy())
    return np.array(actions)


def step(controller, observation, reward=0.0, did=0, status=Status.STEP):
    rows = np.array([observation], float), np.array([reward], float)
    return controller.act(*rows, np.array([did]), np.array([status], np.int64))[0]


@pytest.mark.parametrize("name", DODGERS)
class TestEveryBuiltIn:
    def test_an_agent_does_not_depend_on_its_batch(self, name):
        if Spec(name).shared:
            pytest.skip("its agents train one policy")
        together = feed(Spec(name).build(DODGE, [5, 6, 7]), [5, 6, 7], 0, 300)
        alone = feed(Spec(name).build(DODGE, [6]), [6], 0, 300)
        assert together[:, 1].tolist() == alone[:, 0].tolist()

    def test_a_restored_state_goes_on_exactly_whatever_the_seed(self, name):
        original, other = Spec(name).build(DODGE, [1]), Spec(name).build(DODGE, [2])
        feed(original, [1], 0, 115)
        other.restore(original.state())
        assert feed(other, [1], 115, 400).tolist() == feed(original, [1], 115, 400).tolist()
        np.testing.assert_equal(other.state(), original.state())


@pytest.mark.parametrize("name", ["q-learning", "sarn-hand", "sarn-40"])
def test_frozen_weights_stay(name):
    for frozen in True, False:
        controller = Spec(name).build(DODGE, [1], frozen=frozen)
        before = controller.insight()["weights"]
        feed(controller, [1], 0, 100)
        assert np.array_equal(controller.insight()["weights"], before) == frozen


def test_sarn_credits_what_was_done_newest_first():
    sarn = Spec.parse("sarn-hand,winner_strength=false").build(DODGE, [0])
    step(sarn, [1, 0.75, 50, 0], status=Status.FIRST)
    step(sarn, [1, 0.5, 0, 0], reward=-0.5, did=1)
    step(sarn, [0, 0, 0, 0], reward=-50.5, did=2)
    older = 0.5 - 0.1 * 0.7**2 * 0.5 * np.array([1, 0.25, 0.5, -0.5])
    newer = 0.5 - 0.1 * 0.7 * 0.5 * np.array([1, 0.5, 0, 0])
    np.testing.assert_allclose(sarn.weights[0], [[0.5] * 4, older, newer])


@pytest.mark.parametrize(("lead", "plasticity"), [(0.0, 1), (0.04, 1 - 0.1 * 2**0.5), (0.09, 0)])
def test_a_strong_winner_learns_less(lead, plasticity):
    sarn = Spec("sarn-hand").build(DODGE, [0])
    sarn.weights[0, 0, 0] += lead
    step(sarn, [1, 1, 0, 0], status=Status.FIRST)
    step(sarn, [0, 0, 0, 0], reward=-1000)
    assert sarn.weights[0, 0, 0] == pytest.approx(0.5 + lead - 0.07 * plasticity)


def test_aging_drains_weights_to_zero():
    sarn = Spec.parse("sarn-hand,aging=0.2").build(DODGE, [0])
    levels = [(step(sarn, [0] * 4), sarn.weights.max())[1] for _ in range(4)]
    assert levels == pytest.approx([0.3, 0.1, 0, 0])


@pytest.mark.parametrize("nodes", [1, 3, 40, 120])
def test_the_reservoir_follows_its_equation(nodes):
    sarn = Spec(f"sarn-{nodes}").build(DODGE, [3])
    state = sarn.stimulant.state()
    matrix = np.zeros((nodes, nodes + 5))
    matrix[state["targets"][0], state["sources"][0]] = state["weights"][0]
    assert abs(np.linalg.eigvals(matrix[:, :nodes])).max() == pytest.approx(0.7, abs=1e-3)
    assert np.count_nonzero(matrix[:, nodes:-1]) == np.ceil(0.2 * nodes * 4)
    expected = np.zeros(nodes)
    for _ in range(3):
        step(sarn, [1, 0.25, 50, -100])
        expected = np.tanh(matrix @ [*expected, 1, -0.5, 0.5, -1, 1])
    np.testing.assert_allclose(sarn.stimulant.stimuli[0], expected, atol=1e-12)


def test_q_learning_remembers_a_lost_rocket_for_two_ticks():
    learner = Spec("q-learning").build(DODGE, [0])
    flight = [[1, 0.9, 0, 0], [1, 0.6, -30, 0], [1, 0.2, 30, 0], *[[0] * 4] * 3]
    states = [(step(learner, row), learner.state()["previous"][0])[1] for row in flight]
    assert states == [1, 5, 9, 12, 12, 0]


@pytest.mark.parametrize(("status", "future"), [(Status.TRUNCATED, 3), (Status.TERMINATED, 0)])
def test_q_learning_looks_past_a_truncation_only(status, future):
    learner = Spec.parse("q-learning,initial_value=10").build(DODGE, [0])
    step(learner, [0] * 4, status=Status.FIRST)
    step(learner, [1, 0.9, 0, 0], reward=-20, did=2, status=status)
    assert learner.values[0, 0].tolist() == pytest.approx([10, 10, 10 + 0.7 * (-30 + future)])


@pytest.mark.parametrize("name", ["strafe", "q-learning", "sarn-hand"])
def test_hand_made_controllers_refuse_other_problems_by_name(name):
    with pytest.raises(ControllerError, match=name):
        Spec(name).build(Problem((0,) * 4, (1,) * 4, 3), [0])


@pytest.mark.parametrize("name", ["taken", "stimulant.sources", "stimulant.targets"])
def test_a_state_with_a_stray_index_is_refused(name):
    sarn = Spec("sarn-40").build(DODGE, [0])
    state = sarn.state()
    state[name].flat[0] = 50
    with pytest.raises(ControllerError, match="does not fit"):
        sarn.restore(state)
