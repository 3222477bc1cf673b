import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from bridge.quagent.grid import STEP_REWARD
from controllers import ControllerError

GRID = "bridge.gym:tickbridge/Grid-v0"


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("world", ["4x3", "10x10-corner", "10x10-centre"])
def test_gymnasium_accepts_it(world):
    check_env(gymnasium.make(GRID, world=world, random_starts=True).unwrapped)


def test_the_optimal_policy_earns_the_starts_utility():
    envs = gymnasium.make_vec(GRID, 200)
    policy = np.maximum(0, envs.grid.solve().policy)
    states, _ = envs.reset(seed=0)
    total = episodes = 0
    for _ in range(1000):
        states, rewards, terminated, _, _ = envs.step(policy[states])
        total, episodes = total + rewards.sum(), episodes + terminated.sum()
    assert total / episodes == pytest.approx(0.705 - STEP_REWARD, abs=0.01)


def test_a_batch_plays_as_gymnasiums_own_would(tmp_path):
    (plan := tmp_path / "plan.txt").write_text("S..+\n.#.-\n")
    settings = {"world": plan, "random_starts": True, "max_episode_steps": 6}
    ours = gymnasium.make_vec(GRID, 3, **settings)
    theirs = gymnasium.make_vec(GRID, 3, vectorization_mode="sync", **settings)
    np.testing.assert_equal(ours.reset(seed=[1, 2, 3]), theirs.reset(seed=[1, 2, 3]))
    ends = np.zeros(2, int)
    for actions in np.random.default_rng(0).integers(4, size=(200, 3)):
        np.testing.assert_equal(step := ours.step(actions), theirs.step(actions))
        ends += np.sum(step[2:4], axis=1)
    assert ends.all()


@pytest.mark.parametrize("seed", [1.5, -1, [0, 1.5], [-1, None]])
def test_a_batch_refuses_what_is_no_seed(seed):
    with pytest.raises(ControllerError, match="seed must be a whole number"):
        gymnasium.make_vec("bridge.gym:tickbridge/Grid-v0", 2).reset(seed=seed)
