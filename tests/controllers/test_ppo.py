from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from controllers import ControllerError, Problem, Spec, Status, ppo

MIXED = Problem((-1,) * 3, (1,) * 3, (3, 2), continuous=2)
CHOICE = Problem((-1,), (1,), 3)
STEP, FIRST, TERMINATED, TRUNCATED = Status


def build(problem=MIXED, rows=16, frozen=False, **parameters):
    return Spec.of("ppo", **parameters).build(problem, range(rows), frozen=frozen)


def play(controller, ticks, reward, performed=lambda chosen, random: chosen, scale=1.0):
    """The rewards in an endless task, where each depends on the last inputs and action."""
    random, rows = np.random.default_rng(0), controller.agents
    did, earned, status, rewards = controller.actions, np.zeros(rows), np.full(rows, FIRST), []
    for _ in range(ticks):
        seen = random.uniform(-1, 1, (rows, controller.problem.inputs))
        did = performed(controller.act(seen * scale, earned * scale, did, status).copy(), random)
        earned, status = reward(seen, did).astype(float), np.full(rows, STEP)
        rewards.append(earned)
    return np.array(rewards)


def follows_the_inputs(seen, did):
    """At most 2, and about 0 by chance."""
    right = (did[:, 0] == 2 * (seen[:, 0] > 0)) * 1 + (did[:, 1] == (seen[:, 1] > 0))
    return right - abs(did[:, 2] - seen[:, 2] / 2) - (did[:, 3] < 0.5) / 2


def network(layers, inputs):
    for layer in layers[:-1]:
        inputs = np.tanh(inputs @ layer[:-1] + layer[-1])
    return inputs @ layers[-1][:-1] + layers[-1][-1]


def textbook_terms(networks, batch):
    """Log-probabilities, entropies and values, in double precision."""
    inputs, rows = batch.observations.astype(float), np.arange(len(batch.returns))
    *parts, means = np.split(network(networks.actor, inputs), [3, 5], axis=1)
    log_std = networks.log_std.astype(float)
    log_prob = -(((batch.actions[:, 2:] - means) / np.exp(log_std)) ** 2 / 2 + log_std).sum(axis=1)
    entropy = (log_std + np.log(2 * np.pi * np.e) / 2).sum()
    for logits, taken in zip(parts, batch.actions.T.astype(int), strict=False):
        log_probs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        log_prob += log_probs[rows, taken]
        entropy -= (np.exp(log_probs) * log_probs).sum(axis=1)
    return log_prob, entropy, network(networks.critic, inputs)[:, 0]


def test_the_gradient_is_that_of_the_papers_loss():
    random, settings = (
        np.random.default_rng(1),
        ppo.Hyperparameters(0.0, 1.0, 0.9, 0.9, 0.2, 0.3, 1, 40),
    )
    networks, gradient = ppo._new_networks(MIXED, 5), ppo._new_networks(MIXED, 5)
    batch = ppo._new_transitions(MIXED, 40)
    for array in networks.flat, *batch:
        array[:] = random.normal(0, 0.6, array.shape)
    batch.actions[:, :2] = random.integers((3, 2), size=(40, 2))
    # Some ratios on each side of each edge of the clipped range, and none on an edge.
    batch.log_probs[:] = textbook_terms(networks, batch)[0] + np.tile([-0.5, -0.1, 0.1, 0.5], 10)
    advantages = batch.advantages - batch.advantages.mean()
    advantages = advantages / (advantages.std() + ppo.ADVANTAGE_FLOOR)

    def losses():
        log_prob, entropy, values = textbook_terms(networks, batch)
        ratio = np.exp(log_prob - batch.log_probs)
        policy = -np.minimum(ratio * advantages, ratio.clip(0.8, 1.2) * advantages)
        return policy.mean(), ((values - batch.returns) ** 2).mean(), entropy.mean()

    def slope(index):
        weight, totals = networks.flat[index], []
        for nudge in 1e-3, -1e-3:
            networks.flat[index] = weight + nudge
            totals.append(np.dot(losses(), (1, ppo.VF_COEF, -settings.ent_coef)))
        networks.flat[index] = weight
        return (totals[0] - totals[1]) / 2e-3

    found = ppo._loss_gradient(networks, np.array([3, 2]), batch, settings, gradient)
    assert found[:3] == pytest.approx(losses(), abs=1e-4)
    assert found[4] == 0.5
    numerical = [slope(index) for index in range(networks.flat.size)]
    assert np.median(np.abs(numerical)) > 0.01
    np.testing.assert_allclose(gradient.flat, numerical, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(("rows", "ticks"), [(1, 12_000), (64, 250), (2000, 80)])
def test_the_defaults_learn_every_kind_of_part_with_any_number_of_rows(rows, ticks):
    learner = build(rows=rows)
    play(learner, ticks, follows_the_inputs)
    frozen = build(frozen=True)
    frozen.restore(learner.state())
    assert play(frozen, 50, follows_the_inputs).mean() > 1.2


@pytest.mark.parametrize("scale", [1e-2, 1e6])
def test_the_scale_of_inputs_and_rewards_does_not_matter(scale):
    rewards = play(build(CHOICE), 600, lambda x, did: did == 2 * (x[:, 0] > 0), scale=scale)
    assert rewards[-50:].mean() > 0.7


def test_credit_goes_to_what_was_done():
    learner = build(CHOICE)
    play(learner, 500, lambda _, did: did == 2, lambda chosen, random: random.integers(3, size=16))
    learner.frozen = True
    assert play(learner, 20, lambda _, did: did == 2).mean() > 0.95


def transitions(statuses, rewards, **parameters):
    """The returns that one row's ticks leave, oldest first, if every state is worth 5."""
    learner = build(CHOICE, 1, n_steps=len(statuses), gamma=0.5, hidden=1, **parameters)
    learner._networks.critic[-1][:, 0] = 0, 5
    learner._learner.return_moments[0] = 1e18, 0, 1  # so that the rewards' scale stays 1
    for status, reward in zip(statuses, rewards, strict=True):
        learner.act(
            np.zeros((1, 1)), np.array([reward], float), learner.actions, np.array([status])
        )
    return learner._window.returns[: learner._learner.counts[ppo.TRANSITIONS]][::-1].tolist()


@pytest.mark.parametrize(
    ("statuses", "returns"),
    [
        ([FIRST, STEP, STEP, STEP], [1 + 2 / 2 + 4 / 4 + 5 / 8, 2 + 4 / 2 + 5 / 4, 4 + 5 / 2]),
        ([FIRST, STEP, TERMINATED, FIRST], [1 + 2 / 2, 2]),
        ([FIRST, STEP, TRUNCATED, FIRST], [1 + 2 / 2 + 5 / 4, 2 + 5 / 2]),
        ([FIRST, STEP, FIRST, STEP], [1 + 5 / 2, 4 + 5 / 2]),  # ticks were lost
        ([FIRST, TERMINATED, FIRST, TRUNCATED], [1, 4 + 5 / 2]),
    ],
)
def test_only_a_termination_ends_the_future_and_a_first_row_earns_nothing(statuses, returns):
    assert transitions(statuses, [9, 1, 2, 4], gae_lambda=1) == pytest.approx(returns)


def test_gae_lambda_blends_the_rewards_with_the_critic():
    second = 2 + 5 / 2
    first = 1 + (5 + second) / 2 / 2
    assert transitions([FIRST, STEP, STEP], [9, 1, 2], gae_lambda=0.5) == [first, second]


@pytest.mark.parametrize("rows", [1, 20, 64])
def test_no_tick_does_more_than_its_share_of_the_updates(rows):
    learner, updates = build(CHOICE, rows), []

    def count(seen, did):
        updates.append(learner._learner.counts[ppo.UPDATES])
        return did

    play(learner, 4096 // rows + 40, count)
    assert updates[-1] >= 42  # of 4096 steps × 6 epochs / 512
    assert np.diff(updates).max() == 1


def test_threads_change_nothing():
    states = []
    with ThreadPoolExecutor(1) as pool:
        for executor, blas_threads in (None, 1), (None, 2), (pool, 1):
            learner = build(rows=64, hidden=128)
            learner.executor = executor
            with threadpool_limits(blas_threads):
                play(learner, 40, follows_the_inputs)
                states.append(learner.state())
    np.testing.assert_equal(states[1:], [states[0]] * 2)


def test_frozen_it_learns_nothing():
    learner = build()
    play(learner, 50, follows_the_inputs)
    learner.frozen, before = True, learner.state()
    play(learner, 50, follows_the_inputs)
    changed = {name for name, array in learner.state().items() if (array != before[name]).any()}
    assert all(name == "random" or name.startswith("rollouts.") for name in changed)


def test_a_wild_number_leaves_it_able_to_learn():
    learner = build(CHOICE)
    play(learner, 100, lambda _, did: did >= 0)
    wild = np.array([1e300, *[0] * 15])
    learner.act(wild[:, None].copy(), -wild, learner.actions, np.full(16, STEP))
    assert all(np.isfinite(array).all() for array in learner.state().values())
    assert play(learner, 1000, lambda x, did: did == 2 * (x[:, 0] > 0))[-50:].mean() > 0.7


@pytest.mark.parametrize("text", ["hidden=0", "gamma=2", "minibatch_size=9000", "n_steps=x"])
def test_a_wrong_parameter_is_named(text):
    with pytest.raises(ControllerError, match=text.partition("=")[0]):
        Spec.parse(f"ppo,{text}").build(CHOICE, [0])
