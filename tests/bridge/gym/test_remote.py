import contextlib
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest

from bridge.arena.experiment import Experiment
from bridge.client.session import run_engine
from bridge.errors import BridgeError
from bridge.lab.job import Job
from controllers import Spec
from tests.bridge.daemon.support import Peer
from tests.bridge.vector_engine import VectorEngine
from tests.quake2_quagent.support import require_quake2

REMOTE = "bridge.gym:tickbridge/Remote-v0"
SHORT = Experiment("short", duration=12, interval=2, spread=50)


def single(**settings):
    return gymnasium.make(REMOTE, port=0, **settings)


def batch(count, **settings):
    return contextlib.closing(gymnasium.make_vec(REMOTE, count, port=0, **settings))


@contextlib.contextmanager
def engine_on(env, agents=1, **hello):
    with VectorEngine(env.unwrapped.address.port, agents, inputs=1, **hello) as engine:
        engine.greeting = engine.read()
        yield engine


def plain(step):
    """Observations, rewards and flags as lists."""
    return [np.ravel(part).tolist() for part in step[:4]]


@pytest.mark.parametrize("engine", ["mock", "quake2"])
def test_each_engine_that_connects_is_an_episode_of_the_dodge_task(engine):
    if engine == "quake2":
        require_quake2()
    with ThreadPoolExecutor(1) as thread, single() as env:
        for seed in 1, 2:
            result = thread.submit(run_engine, engine, SHORT, env.unwrapped.address, seed=seed)
            (observation, _), truncated = env.reset(), False
            while not truncated:
                assert observation in env.observation_space
                observation, _, terminated, truncated, info = env.step(int(observation[0]))
                assert not terminated
            (expected,) = Job(engine, SHORT, Spec("strafe")).run([seed])
            assert info["overall"] == result.result().overall == expected.overall.fitness


def test_the_engine_brings_the_spaces_and_gets_the_period_and_seed():
    with single(period=0.5, seed=9) as env, engine_on(env, actions=5) as engine:
        assert (env.observation_space.shape, env.action_space.n) == ((1,), 5)
        assert (engine.greeting.get("period"), engine.greeting.get("seed")) == ("0.5", "9")


def test_one_agents_episodes():
    with single() as env, engine_on(env) as engine:
        engine.send_tick(0, [9, 0])
        engine.send_tick(1, [1, 1], did=1)
        engine.send_tick(2, [2, 2], terminated=1)
        engine.send_tick(3, [9, 3])
        engine.send_tick(4, [4, 4], truncated=1)
        assert env.reset()[0] == [0]
        assert plain(step := env.step(2)) == [[1], [1], [False], [False]]
        assert step[4] == {"did": 1}
        assert env.reset()[0] == [1]
        assert plain(env.step(1)) == [[2], [2], [True], [False]]
        assert env.reset()[0] == [3]
        assert plain(env.step(2)) == [[4], [4], [False], [True]]
        assert [engine.read_actions() for _ in range(4)] == [[2], [1], [0], [2]]


def test_a_batchs_agents_end_their_episodes_apart_and_together():
    no, yes = [False, False], [True, True]
    with batch(2) as envs, engine_on(envs, 2) as engine:
        for n, ends in enumerate([[0, 0], [1, 0], [0, 0], [1, 1], [0, 0], [0, 0]]):
            engine.send_tick(n, [[n, n], [n, -n]], terminated=ends)
        engine.send("bye")
        envs.reset()
        assert [plain(envs.step([1, 2])) for _ in range(6)] == [
            [[1, -1], [1, 1], [True, False], no],
            [[2, -2], [0, 2], no, no],
            [[3, -3], [3, 3], yes, no],
            [[4, -4], [0, 0], no, no],
            [[5, -5], [5, 5], no, no],
            [[5, -5], [0, 0], no, yes],
        ]
        assert engine.read_actions() == [1, 2]


def test_lost_ticks_truncate_the_episode():
    with single() as env, engine_on(env) as engine:
        for n in 0, 5, 6:
            engine.send_tick(n, [1, n])
        env.reset()
        assert plain(env.step(0)) == [[0], [0], [False], [True]]
        assert env.reset()[0] == [5]
        assert plain(env.step(0)) == [[6], [1], [False], [False]]


def test_a_link_that_drops_and_resumes_goes_unnoticed():
    with ThreadPoolExecutor(1) as thread, single() as env:
        with engine_on(env, session="one") as engine:
            engine.send_tick(0, [0, 0])
            env.reset()
            step = thread.submit(env.step, 2)
            assert engine.read_actions() == [2]
        with engine_on(env, session="one") as engine:
            assert engine.tick(0, [0, 0]) == [2]
            engine.send_tick(1, [7, 1])
            assert plain(step.result()) == [[1], [7], [False], [False]]


def test_a_second_engine_and_another_problem_are_refused():
    with single() as env:
        with engine_on(env) as first, engine_on(env) as second:
            assert second.greeting.get("code") == "too-many-sessions"
            first.bye()
        with engine_on(env, actions=4) as third:
            assert "differ from those of the engine before" in third.greeting.text


def test_a_time_out_names_what_was_awaited():
    with single(patience=0.1) as env:
        with pytest.raises(BridgeError, match=f"No engine connected to {env.unwrapped.address}"):
            env.reset()
        with engine_on(env, 20) as engine, pytest.raises(BridgeError, match="num_envs=20"):
            env.reset()
        assert engine.greeting.get("code") == "mismatch"
        with engine_on(env), pytest.raises(BridgeError, match="sent no good tick"):
            env.reset()


def test_the_token_is_checked(monkeypatch):
    monkeypatch.setenv("TICKBRIDGE_TOKEN", "made-up")
    with single() as env:
        with engine_on(env) as engine:
            assert engine.greeting.get("code") == "bad-token"
        with engine_on(env, token="made-up") as engine:
            assert engine.greeting.tag == "welcome"


def test_a_busy_port_is_named_and_close_frees_it():
    with single() as env, engine_on(env) as engine:
        port = env.unwrapped.address.port
        with pytest.raises(BridgeError, match="Cannot listen"):
            gymnasium.make(REMOTE, port=port)
        engine.send_tick(0, [0, 0])
        env.reset()
        env.close()
        assert engine.read_actions() == [0]
        assert engine.read().get("code") == "shutdown"
    gymnasium.make(REMOTE, port=port).close()


def test_a_time_out_tells_of_an_engine_that_was_mute_or_refused():
    with single(patience=0.3) as env, Peer(env.unwrapped.address.port) as peer:
        with pytest.raises(BridgeError, match="but sent no hello"):
            env.reset()
        peer.say("hello", version=7)
        with pytest.raises(BridgeError, match="was refused: This daemon speaks version 1"):
            env.reset()


def test_a_time_out_tells_of_an_engine_that_left_without_a_word():
    with single(patience=0.3) as env:
        with Peer(env.unwrapped.address.port):
            pass
        with pytest.raises(BridgeError, match="but sent no hello"):
            env.reset()


def test_the_listener_goes_on_while_a_tick_waits_for_its_answer():
    with single() as env, engine_on(env) as first:
        first.send_tick(0, [0, 0])
        env.reset()
        with engine_on(env) as second:
            assert second.greeting.get("code") == "too-many-sessions"
