import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from bridge.env.loop import play_episodes
from bridge.errors import BridgeError
from bridge.tasks.catalogue import TaskSpec
from controllers import Spec


class Echo(gymnasium.Env):
    """Takes any spaces, and keeps the actions that it is given."""

    def __init__(self, observations=None, actions=None, reward=1.0):
        self.observation_space = observations or spaces.Box(-np.inf, np.inf, (2, 2))
        self.action_space = actions or spaces.Discrete(2)
        self.reward = reward
        self.given = []

    def reset(self, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        self.given.append(action)
        return self.observation_space.sample(), self.reward, False, False, {}


gymnasium.register("Echo-v0", Echo, max_episode_steps=50)


def play(name, **parameters):
    environment = TaskSpec.of(name, **parameters).open()
    episodes = play_episodes(environment, Spec("random").build(environment.problem, [0]), [3])
    return environment, episodes


def test_the_return_is_gymnasiums_own():
    with TaskSpec.of("gym:CartPole-v1").open() as environment:
        (episode,) = play_episodes(environment, Spec("idle").build(environment.problem, [0]), [3])
    env, total, over = gymnasium.make("CartPole-v1"), 0, False
    env.reset(seed=3)
    while not over:
        _, reward, over, _, _ = env.step(0)
        total += reward
    assert episode.metrics == {"return": total, "length": total}


@pytest.mark.parametrize(
    ("space", "discrete", "continuous"),
    [
        (spaces.Discrete(3, start=-1), (3,), 0),
        (spaces.MultiDiscrete([[2, 3], [4, 5]]), (2, 3, 4, 5), 0),
        (spaces.MultiBinary(2), (2, 2), 0),
        (spaces.Box(10, 20, (2,)), (), 2),
        (spaces.Box(1, 3, (1,), np.int64), (3,), 0),
        (spaces.Dict(a=spaces.Box(0, 1, ()), b=spaces.Tuple([spaces.Discrete(4)])), (4,), 1),
    ],
)
def test_any_numeric_actions_reach_the_environment_in_its_own_form(space, discrete, continuous):
    environment, _ = play("gym:Echo-v0", actions=space)
    assert (environment.problem.discrete, environment.problem.continuous) == (discrete, continuous)
    given = environment._copies[0].unwrapped.given
    assert all(
        space.contains(np.asarray(a) if space.shape else a)
        for a in given
        if not isinstance(a, dict)
    )
    assert len(set(map(str, given))) > 2


def test_observations_of_any_numeric_kind_become_a_row():
    environment, _ = play(
        "gym:Echo-v0", observations=spaces.Dict(a=spaces.Discrete(3), b=spaces.Box(0, np.inf, (1,)))
    )
    assert (environment.problem.low, environment.problem.high) == ((0,) * 4, (1, 1, 1, 2))


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("gym:CartPol-v1", {}, "Did you mean"),
        ("gym:CartPole-v1", {"colour": 1}, "colour"),
        ("gym:FrozenLake-v1", {"map_name": "9x9"}, "9x9"),
        ("gym:CartPole-v1", {"max_episode_steps": 0}, "max_episode_steps"),
        ("gym:Echo-v0", {"observations": spaces.Text(5)}, "not a fixed count of numbers"),
        ("gym:Echo-v0", {"actions": spaces.Text(5)}, "Text are not supported"),
        ("gym:Echo-v0", {"reward": np.nan}, "not finite"),
        ("dodge,engine=quake", {}, "did you mean quake2"),
        ("dodge,experimnt=yd", {}, "did you mean experiment"),
    ],
)
def test_mistakes_are_named(name, parameters, words):
    with pytest.raises(BridgeError, match=words):
        play(name, **parameters)


def test_a_module_in_the_current_folder_may_register_the_environment(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_echo.py").write_text(
        f"import gymnasium; gymnasium.register('MyEcho-v0', '{__name__}:Echo', max_episode_steps=3)"
    )
    assert play("gym:my_echo:MyEcho-v0")[1][0].metrics["length"] == 3
