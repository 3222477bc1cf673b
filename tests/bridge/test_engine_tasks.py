"""Any task against a daemon, and the daemon from Python."""

import json

import pandas as pd
import pytest

import tickbridge as api
from bridge.client.session import play_task, task_on
from bridge.env.engines import Launch
from bridge.env.loop import play_episodes, seeds_of
from bridge.errors import BridgeError
from controllers import Controller, ControllerError, Spec
from controllers.loading.spec import default_for
from tests.bridge.daemon.support import Peer, session
from tests.quake2_quagent.support import require_quake2
from tests.support import tickbridge


@pytest.mark.parametrize(
    ("task", "controller", "games", "steps"),
    [
        ("gym:CartPole-v1", None, 4, 3000),
        ("gym:Pendulum-v1", "random", 2, 0),
        ("dodge,experiment=direct", None, 2, 0),
        ("aim,seconds=3", None, 2, 100),
        ("gather,seconds=3", "random", 1, 0),
        ("navigate,seconds=3", "random", 1, 0),
        ("duel,seconds=8", "sarn-40", 2, 0),
        ("deathmatch,seconds=3", "random", 1, 0),
    ],
)
def test_a_seed_gives_the_same_episodes_as_in_process(task, controller, games, steps):
    spec = task_on(None, task, None)
    if spec.build().engine == "quake2":
        require_quake2()
    with spec.open(games) as environment:
        chosen = Spec(controller) if controller else default_for(environment.problem)
        learner = chosen.build(environment.problem, seeds_of(5, environment.rows))
        expected = play_episodes(environment, learner, seeds_of(5, games), steps)
    with api.serve(controller, port=0) as daemon:
        played = play_task(spec, daemon.address, Launch(), games=games, steps=steps, seed=5)
    assert played.episodes == expected
    assert dict(played.result.metrics).keys() >= expected[0].metrics.keys()
    assert daemon.results()[0]["controller"] == chosen.name


def test_the_command_plays_a_trained_brain_on_the_real_engine(tmp_path):
    require_quake2()
    task, brain = "duel,seconds=3", tmp_path / "duel.brain"
    api.train(task=task, brain=brain, steps=200, games=4)
    before = brain.read_bytes()
    with api.serve(brain, port=0, frozen=True) as daemon:
        options = "--task", task, "--connect", daemon.address, "--games", 2, "--json"
        printed = json.loads(tickbridge("engine", "quake2", *options).stdout)
    assert printed["metrics"].keys() >= {"return", "frags", "deaths"}
    assert daemon.results()[0]["return"] == pytest.approx(printed["metrics"]["return"])
    assert brain.read_bytes() == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("mock", "gym:CartPole-v1", None), "runs on gymnasium"),
        (("mock", "dodge,engine=quake2", None), "runs on quake2"),
        ((None, "gym:CartPole-v1", "yd"), "--experiment is a setting of dodge"),
        (("quake", None, None), "did you mean quake2"),
        ((None, None, None), "Name an engine"),
    ],
)
def test_a_task_and_an_engine_that_do_not_go_together(words, message):
    with pytest.raises(BridgeError, match=message):
        task_on(*words)


async def test_serve_takes_a_class_inside_a_running_loop():
    class Lefty(Controller):
        def act(self, observation, reward):
            return 2

    with api.serve(Lefty, port=0, web=0, max_sessions=1) as daemon:
        assert daemon.page.startswith("http://127.0.0.1:")
        assert session(daemon.address.port, 0, 30, session="a") == ["left"] * 30
    table = pd.DataFrame(daemon.results())
    assert table[["session", "controller", "ticks"]].values.tolist() == [["a", "Lefty", 30]]
    with pytest.raises(ConnectionError):
        Peer(daemon.address.port)
    with pytest.raises(ControllerError, match="port must be"):
        api.serve(port=-1)
