"""Engines with problems of their own, over real sockets."""

import contextlib
import json

import numpy as np
import pytest

from bridge.daemon.replay import Replayed, replay
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from controllers import BatchController, Controller, ControllerError, Discretiser, Problem, Spec
from controllers.seeds import nth_seed
from tests.bridge.vector_engine import VectorEngine
from tests.support import tickbridge


class Sums(Controller):
    """Its actions depend on its seed and on all that it has been told."""

    total = 0.0

    def act(self, observation, reward):
        self.total += observation.sum() + reward + (self.did if reward else 0)
        return (int(self.total * 10) + self.seed) % self.problem.actions

    def state(self):
        return {"total": np.array(self.total)}

    def restore(self, state):
        self.total = float(state["total"])


class Compares(BatchController):
    def act(self, observations, rewards, did, status):
        return observations.argmax(axis=1)


class Sign(Discretiser):
    size = 2

    def index(self, observation):
        return int(observation[0] > 0)


class Listens(Controller):
    def __init__(self, problem, seed):
        super().__init__(problem, seed)
        self.heard = []

    def act(self, observation, reward):
        self.heard.append(("act", observation[0], reward))
        return 2

    def end_episode(self, observation, reward, truncated):
        self.heard.append(("truncated" if truncated else "terminated", observation[0], reward))


class EchoesDid(Controller):
    def act(self, observation, reward):
        return (self.did + 1) % self.problem.actions


LEARNERS = ["sarn-40", "planner", f"q-learning,states={__name__}:Sign"]
GENERAL = [*LEARNERS, "idle", "random", f"{__name__}:Sums", f"{__name__}:Compares"]


def daemon_with(controller, **settings):
    return serve_in_background(Settings(Spec.parse(controller), **settings))


@contextlib.contextmanager
def engine_on(daemon, agents=1, **hello):
    with VectorEngine(daemon.address.port, agents, **hello) as engine:
        engine.welcome = engine.read()
        assert engine.welcome.tag == "welcome", engine.welcome.text
        yield engine


def script(agents, ticks=80):
    """Each tick's rows, terminated and truncated."""
    random = np.random.default_rng(0)
    rows = random.uniform(-1, 1, (ticks, agents, 3)).round(3)
    return list(zip(rows, *(1 * (random.random((2, ticks, agents)) < 0.06)), strict=True))


def play(engine, ticks, first=0, agents=slice(None)):
    return [
        engine.tick(n, rows[agents], terminated=ends[agents], truncated=cuts[agents])
        for n, (rows, ends, cuts) in enumerate(ticks, first)
    ]


def plug_ins(daemon, engine):
    return daemon.sessions.leases[engine.welcome.get("session")].session.controller.members


@pytest.mark.parametrize("controller", GENERAL)
def test_an_agent_acts_alone_as_it_does_in_a_batch(controller):
    ticks = script(4)
    with daemon_with(controller) as daemon:
        with engine_on(daemon, 4, seed=7) as engine:
            together = np.array(play(engine, ticks))
            assert engine.bye().get("ticks") == "80"
        for agent in range(4):
            with engine_on(daemon, seed=nth_seed(7, agent)) as engine:
                assert play(engine, ticks, agents=[agent]) == together[:, [agent]].tolist()
    assert together.any() or controller == "idle"


@pytest.mark.parametrize("controller", LEARNERS)
def test_learners_find_the_action_that_a_cue_asks_for(controller):
    random, agents, right = np.random.default_rng(0), 10, []
    with (
        daemon_with(controller) as daemon,
        engine_on(daemon, agents, inputs=1, actions=2) as engine,
    ):
        for episode in range(300):
            cues = random.choice([-0.8, 0.8], agents)
            actions = engine.tick(2 * episode, np.c_[np.zeros(agents), cues])
            right.append(actions == (cues > 0))
            engine.tick(2 * episode + 1, np.c_[2.0 * right[-1] - 1, cues], terminated=[1] * agents)
    assert np.mean(right[-50:]) > 0.8


def test_the_hello_describes_the_problem_to_the_controller():
    hello = {"low": [0, -5], "high": [1, 5], "reward_scale": 10, "reward_neutral": -1}
    with daemon_with(f"{__name__}:Listens") as daemon, engine_on(daemon, 2, **hello) as engine:
        first, second = plug_ins(daemon, engine)
    assert first.problem == Problem((0, -5), (1, 5), 3, 10, -1)
    assert first.seed == int(engine.welcome.get("seed")) != second.seed


def test_a_flagged_row_ends_that_agents_episode_and_the_next_starts_one():
    with daemon_with(f"{__name__}:Listens") as daemon, engine_on(daemon, 3, inputs=1) as engine:
        engine.tick(0, [[9, 0]] * 3)
        engine.tick(1, [[1, 1]] * 3, terminated=[1, 0, 0], truncated=[0, 1, 0])
        engine.tick(2, [[2, 2]] * 3, terminated=[0, 0, 1], truncated=[0, 0, 1])
        engine.tick(3, [[3, 3]] * 3)
        assert [plug_in.heard for plug_in in plug_ins(daemon, engine)] == [
            [("act", 0, 0), ("terminated", 1, 1), ("act", 2, 0), ("act", 3, 3)],
            [("act", 0, 0), ("truncated", 1, 1), ("act", 2, 0), ("act", 3, 3)],
            [("act", 0, 0), ("act", 1, 1), ("terminated", 2, 2), ("act", 3, 0)],
        ]


def test_a_repeat_teaches_nothing_and_no_reward_crosses_a_gap():
    with daemon_with(f"{__name__}:Listens") as daemon, engine_on(daemon, inputs=1) as engine:
        assert [engine.tick(n, [5, n]) for n in (0, 1, 1, 7, 8)] == [[2]] * 5
        (plug_in,) = plug_ins(daemon, engine)
    assert plug_in.heard == [("act", 0, 0), ("act", 1, 5), ("act", 7, 0), ("act", 8, 5)]


def test_did_is_the_last_reply_unless_the_engine_says_otherwise():
    rows = np.zeros((2, 3))
    with daemon_with(f"{__name__}:EchoesDid") as daemon, engine_on(daemon, 2, actions=9) as engine:
        assert engine.tick(0, rows) == [1, 1]
        assert engine.tick(1, rows) == [2, 2]
        assert engine.tick(2, rows, did=[2, 6]) == [3, 7]
        assert engine.tick(3, rows) == [4, 8]


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        ([0] * 5, {}),
        ([0] * 5 + [np.nan], {}),
        (["0,5"] * 6, {}),
        ([0] * 6, {"terminated": [1]}),
        ([0] * 6, {"truncated": [0, 2]}),
        ([0] * 6, {"did": [0, 3]}),
    ],
)
def test_a_bad_message_is_refused_and_changes_nothing(rows, flags):
    ticks = script(2, 10)
    with daemon_with(f"{__name__}:Sums") as daemon:
        with engine_on(daemon, 2, seed=1) as engine:
            expected = play(engine, ticks)
        with engine_on(daemon, 2, seed=1) as engine:
            actions = play(engine, ticks[:5])
            engine.send_tick(5, rows, **flags)
            assert engine.read().attrib == {"code": "bad-value"}
            assert actions + play(engine, ticks[5:], 5) == expected


def test_thousands_of_agents_share_a_message():
    ticks = script(5000, 10)
    with daemon_with("sarn-40") as daemon:
        with engine_on(daemon, 5000, seed=3) as engine:
            together = np.array(play(engine, ticks))
        with engine_on(daemon, seed=nth_seed(3, 4999)) as engine:
            assert play(engine, ticks, agents=[4999]) == together[:, -1:].tolist()
    assert together.shape == (10, 5000)
    assert set(together[-1]) == {0, 1, 2}


@pytest.mark.parametrize("controller", GENERAL)
def test_a_session_resumes_in_a_new_daemon_and_its_recording_replays(controller, tmp_path):
    ticks, hello = script(3), {"session": "orchard", "seed": 5}
    ticks[39][1][0] = 1  # an episode ends just before the restart
    with daemon_with(controller) as daemon, engine_on(daemon, 3, **hello) as engine:
        expected = play(engine, ticks)

    folders = {"state": tmp_path / "state", "record": tmp_path / "recordings"}
    with daemon_with(controller, **folders) as daemon, engine_on(daemon, 3, **hello) as engine:
        assert play(engine, ticks[:40]) == expected[:40]
    with daemon_with(controller, **folders) as daemon, engine_on(daemon, 3, **hello) as engine:
        assert engine.welcome.get("resumed") == "1"
        assert play(engine, ticks[39:], 39) == expected[39:]

    (recording,) = folders["record"].iterdir()
    steps = [s for s in replay(recording, Spec.parse(controller)) if isinstance(s, Replayed)]
    assert len(steps) == 81
    assert not any(step.differs for step in steps)


def test_the_replay_command_needs_a_plug_in_named_again(tmp_path):
    for name, controller in ("built-in", "sarn-40"), ("plug-in", f"{__name__}:Sums"):
        with (
            daemon_with(controller, record=tmp_path) as daemon,
            engine_on(daemon, 3, session=name) as engine,
        ):
            play(engine, script(3))
    built_in, plug_in = sorted(tmp_path.iterdir())
    assert tickbridge("replay", built_in).stdout == "80 ticks replayed, all as recorded\n"
    with pytest.raises(ControllerError, match="name it again with --controller"):
        next(replay(plug_in))


def test_a_brain_carries_what_was_learned_to_a_new_session(tmp_path):
    ticks, brain = script(3), tmp_path / "orchard.brain"
    with daemon_with("sarn-40", brain=brain) as daemon, engine_on(daemon, 3, seed=1) as engine:
        play(engine, ticks)
    with daemon_with("sarn-40") as daemon, engine_on(daemon, 3, seed=1) as engine:
        naive, practised = play(engine, ticks), play(engine, ticks)
    with daemon_with("sarn-40", brain=brain) as daemon, engine_on(daemon, 3, seed=2) as engine:
        assert play(engine, ticks) == practised != naive


def test_a_session_cannot_resume_with_another_problem():
    with daemon_with("idle") as daemon, engine_on(daemon, 2, session="one") as engine:
        with VectorEngine(daemon.address.port, 3, session="one") as other:
            assert other.read().attrib == {"code": "mismatch"}
        assert engine.tick(0, np.zeros((2, 3))) == [0, 0]


@pytest.mark.parametrize("controller", ["strafe", "sarn-hand", "q-learning"])
def test_a_controller_of_the_dodge_task_is_refused_by_name(controller):
    with daemon_with(controller) as daemon, VectorEngine(daemon.address.port, inputs=4) as engine:
        refusal = engine.read()
    assert refusal.attrib == {"code": "mismatch"}
    assert refusal.text.startswith(controller)
    assert "needs the dodge task's inputs" in refusal.text


class Parts(Controller):
    def act(self, observation, reward):
        return [2, int(self.did[1]), observation[0]]


def test_actions_of_several_parts_cross_the_wire_and_the_disk(tmp_path):
    hello = {"inputs": 1, "actions": [3, 2], "continuous": 1, "session": "a", "period": 0.5}
    names = {"names": "x", "action_names": "walk fire turn"}
    with (
        daemon_with(f"{__name__}:Parts", state=tmp_path) as daemon,
        engine_on(daemon, 2, **hello, **names) as engine,
    ):
        engine.send_tick(0, [0, -0.25, 0, 7], did=[0, 0, 0.5, 1, 1, 0])
        assert engine.read().text == "2 0 -0.25 2 1 1.0"
        first, _ = plug_ins(daemon, engine)
        assert (first.problem.action_names, first.period) == (("walk", "fire", "turn"), 0.5)
    with (
        daemon_with(f"{__name__}:Parts", state=tmp_path) as daemon,
        engine_on(daemon, 2, **hello) as engine,
    ):
        engine.send_tick(0, [0] * 4)
        assert engine.read().text == "2 0 -0.25 2 1 1.0"


def test_the_result_and_the_list_give_the_metrics_and_a_curve(tmp_path):
    with daemon_with("idle", state=tmp_path) as daemon, engine_on(daemon, inputs=1) as engine:
        for n in range(300):  # episodes of two steps, the k-th of which earns k
            last = {"terminated": 1, "metrics": f"frags={n // 3 % 2}"} if n % 3 == 2 else {}
            engine.tick(n, [n // 3 / 2, 0], **last)
        result = engine.bye().attrib
    assert result["metrics"] == "frags=0.5 length=2.0 return=49.5 reward=24.75"
    assert float(result["overall"]) == 49.5 < 90 < float(result["final"])
    curve = [float(point) for point in result["curve"].split()]
    assert curve == sorted(set(curve))
    (row,) = json.loads(tickbridge("sessions", "list", "--json", "--state", tmp_path).stdout)
    assert (row["curve"], row["metrics"]["frags"], len(curve)) == (curve, 0.5, 10)
