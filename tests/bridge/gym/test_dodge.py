import contextlib
import os

import gymnasium
import numpy as np
import pytest
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.utils.env_checker import check_env

from bridge.arena.experiment import Experiment
from bridge.errors import BridgeError
from bridge.lab.job import Job
from controllers import ControllerError, Spec
from controllers.seeds import nth_seed
from quake2_quagent.errors import Quake2Error
from tests.quake2_quagent.support import require_quake2

DODGE = "bridge.gym:tickbridge/Dodge-v0"
SHORT = Experiment("short", duration=12, interval=2, spread=50)
STEPS = 119


def batch(count, **settings):
    return contextlib.closing(gymnasium.make_vec(DODGE, count, experiment=SHORT, **settings))


def strafe(envs, seed, steps):
    observations, _ = envs.reset(seed=seed)
    history = []
    for _ in range(steps):
        history.append(step := envs.step(observations[:, 0].astype(int)))
        observations = step[0]
    return history


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("actions", [3, 8])
def test_gymnasium_accepts_it(engine, actions):
    with gymnasium.make(DODGE, engine=engine, actions=actions) as env:
        check_env(env.unwrapped)


def test_a_batch_scores_what_a_job_scores(engine):
    with batch(2, engine=engine) as envs:
        *earlier, (_, _, terminated, truncated, info) = strafe(envs, 5, STEPS)
    scores = Job(engine, SHORT, Spec("strafe")).run([nth_seed(5, run) for run in range(2)])
    assert info["overall"].tolist() == [score.overall.fitness for score in scores]
    assert info["final"].tolist() == [score.final.fitness for score in scores]
    assert truncated.all()
    assert not terminated.any()
    assert not np.any([step[2:4] for step in earlier])
    returns = sum(step[1] for step in earlier)
    assert returns == pytest.approx([-s.overall.damage - s.overall.moves for s in scores], abs=1)


def test_a_batch_plays_episode_after_episode_as_gymnasiums_own_would(engine):
    with (
        batch(2, engine=engine) as ours,
        batch(2, engine=engine, vectorization_mode="sync") as theirs,
    ):
        assert ours.observation_space == theirs.observation_space
        assert ours.action_space == theirs.action_space
        found, expected = (strafe(envs, [3, 4], 2 * STEPS + 5) for envs in (ours, theirs))
    np.testing.assert_equal(found, expected)
    observations = np.array([step[0] for step in found])
    assert (observations[:, 0] != observations[:, 1]).any()
    assert (observations[:STEPS] != observations[STEPS + 1 : 2 * STEPS + 1]).any()


def test_unseeded_environments_differ():
    with batch(1) as envs, batch(1) as others:
        first, second = ([step[0] for step in strafe(e, None, 50)] for e in (envs, others))
    assert not np.array_equal(first, second)


def test_quake2_ends_with_its_episode_and_with_close():
    require_quake2()
    processes = []
    with batch(2, engine="quake2") as envs:
        for _ in range(2):
            envs.reset()
            processes += [
                part.arena.physics.server.engine.process.pid for part in envs.environment.parts
            ]
        for process in processes[2:]:
            os.kill(process, 0)
    for process in processes:
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


def test_a_missing_quake2_is_named(tmp_path):
    with (
        gymnasium.make(DODGE, engine="quake2", quake2_folder=tmp_path) as env,
        pytest.raises(Quake2Error, match=tmp_path.name),
    ):
        env.reset()


@pytest.mark.parametrize("actions", [[0, 3], [0, -1], [0.0, 1.0], [0], [[0, 1]], None])
def test_bad_actions_are_refused(actions):
    with batch(2) as envs:
        envs.reset()
        with pytest.raises(InvalidAction, match="from 0 to 2"):
            envs.step(actions)


def test_a_step_needs_a_running_episode():
    with batch(1) as envs, pytest.raises(ResetNeeded):
        envs.step([0])
    with gymnasium.make(DODGE, experiment=SHORT) as env:
        env.reset()
        while not env.step(0)[3]:
            pass
        with pytest.raises(ResetNeeded):
            env.step(0)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"engine": "ut2004"}, "Remote-v0"),
        ({"experiment": "nope"}, "no experiment"),
        ({"experiment": Experiment("brief", duration=1), "period": 5}, "two periods"),
        ({"actions": 9}, "from 3 to 8"),
        ({"period": 0}, "period must be"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises((BridgeError, ControllerError), match=words):
        gymnasium.make(DODGE, **settings)


def test_a_list_of_seeds_may_leave_some_to_chance():
    with batch(2) as envs:
        first, second = (np.array([s[0] for s in strafe(envs, [5, None], STEPS)]) for _ in "12")
    assert (first[:, 0] == second[:, 0]).all()
    assert (first[:, 1] != second[:, 1]).any()


def test_rescaled_observations_are_of_a_useful_size():
    with gymnasium.make(DODGE, experiment=SHORT) as env:
        env = gymnasium.wrappers.RescaleObservation(env, np.float32(-1), np.float32(1))
        env.reset(seed=0)
        seen = np.array([env.step(1)[0] for _ in range(STEPS)])
    assert (np.ptp(seen[:, :3], axis=0) > 0.1).all()


def test_a_batch_takes_a_render_mode_and_a_time_limit():
    settings = {"render_mode": "rgb_array", "max_episode_steps": 7}
    with batch(2, **settings) as ours, batch(2, vectorization_mode="sync", **settings) as theirs:
        found, expected = (strafe(envs, [3, 4], 20) for envs in (ours, theirs))
        np.testing.assert_equal(ours.render(), theirs.render())
    np.testing.assert_equal([step[:4] for step in found], [step[:4] for step in expected])
    assert [n for n, step in enumerate(found) if step[3].all()] == [6, 14]


def test_the_reward_can_be_rebuilt_from_the_info():
    with batch(2) as envs:
        history = strafe(envs, 0, STEPS)
    info = history[-1][4]
    assert sum(step[1] for step in history) == pytest.approx(-info["damage"] - info["moves"])
    assert info["shots"].tolist() == [6, 6]


def test_an_interrupted_step_asks_for_a_reset(engine, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    with gymnasium.make(DODGE, engine=engine) as env:
        env.reset(seed=0)
        monkeypatch.setattr(env.unwrapped.environment.arena.physics, "advance", interrupted)
        with pytest.raises(KeyboardInterrupt):
            env.step(0)
        with pytest.raises(ResetNeeded, match="interrupted"):
            env.step(0)
        env.reset()
        assert env.step(0)[4]["time"] == 0.1
