"""The daemon plays the learner that was asked for."""

import contextlib
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bridge.address import LOOPBACK, Address
from bridge.arena.experiment import NAMED
from bridge.client.session import run_engine
from bridge.daemon.saved import list_saved, remove_saved
from bridge.errors import BridgeError
from bridge.storage.brain import Brain
from bridge.storage.store import Store
from tests.bridge.daemon.support import Peer, session
from tests.bridge.vector_engine import VectorEngine
from tests.support import listening, refusal

COUNTER = " k = 0\n def act(self, o, r):\n  self.k += 1\n  return int(self.k > 5)"


@pytest.fixture(autouse=True)
def quick_handover(monkeypatch):
    monkeypatch.setattr("bridge.storage.store.HANDOVER", 0)


def greeting(port, **hello):
    with Peer(port) as peer:
        return peer.hello(**hello)


def vector_actions(port, agents, ticks=20, **hello):
    """Each agent's actions, or the refusal."""
    with VectorEngine(port, agents, **hello) as engine:
        if (reply := engine.read()).tag == "error":
            return reply.text
        actions = [engine.tick(n, np.zeros((agents, 3))) for n in range(ticks)]
        engine.bye()
    return list(zip(*actions, strict=True))


def test_without_a_controller_each_problem_gets_its_default_and_a_session_its_own(daemon):
    with daemon("idle") as port:
        session(port, 0, 5, session="monday")
    with daemon(None) as port:
        assert greeting(port)["controller"] == "planner"
        assert greeting(port, inputs=1, continuous=1)["controller"] == "ppo"
        assert greeting(port, session="monday")["controller"] == "idle"


def test_the_engine_prints_why_its_session_is_not_the_learner_asked_for(daemon, tmp_path):
    with daemon("idle") as port:
        session(port, 0, 5, session="monday")
    with daemon("planner", brain=tmp_path / "bot.brain") as port:
        said = refusal("engine", "mock", "--connect", f"{LOOPBACK}:{port}", "--session", "monday")
        assert "holds the controller idle, not planner; give the engine a new session" in said
        session(port, 0, 3)
    assert Brain.read(tmp_path / "bot.brain").header.ticks == 3


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("as_controller", [False, True])
def test_a_session_resumes_only_under_a_brain_that_it_holds(
    daemon, tmp_path, frozen, as_controller
):
    brain = tmp_path / "bot.brain"
    with daemon() as port:
        session(port, 0, 5, session="stranger")
    with daemon(brain=brain) as port:
        session(port, 0, 5, session="author")
    with daemon(brain) as port:
        session(port, 0, 5, session="pupil")
    naming = {"controller": brain} if as_controller else {"controller": None, "brain": brain}
    with daemon(frozen=frozen, **naming) as port:
        assert "another learner than the one in" in greeting(port, session="stranger")["text"]
        assert greeting(port, session="pupil")["tag"] == ("error" if frozen else "welcome")
        assert greeting(port, session="author")["resumed"] == "1"
        for start in 0, 5:
            session(port, start, start + 5, session="new")


def test_a_name_is_held_by_one_daemon_at_a_time(daemon, tmp_path):
    with daemon() as second:
        with daemon() as first, Peer(first) as peer:
            peer.hello(session="bot")
            peer.play(0, 10)
            assert greeting(second, session="bot")["code"] == "in-use"
            with pytest.raises(BridgeError, match="disconnect its engine first"):
                remove_saved(tmp_path / "state", "bot")
        assert greeting(second, session="bot")["resumed"] == "1"


def test_a_name_is_free_once_its_session_has_ended_or_its_daemon_has_died(
    daemon, tmp_path, monkeypatch
):
    monkeypatch.setattr("bridge.storage.store.HANDOVER", 60)
    options = "--state", tmp_path / "state", "--controller", "idle"
    with daemon("idle") as second, listening("serve", *options) as (process, first):
        session(first, 0, 10, session="ended")
        assert greeting(second, session="ended")["resumed"] == "1"
        with Peer(first) as peer:
            peer.hello(session="orphan")
            process.kill(), process.wait()
            assert greeting(second, session="orphan")["tag"] == "welcome"


def test_many_may_open_a_new_state_folder_at_once(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        for attempt in range(5):
            for store in list(pool.map(Store, [tmp_path / str(attempt)] * 8)):
                with contextlib.closing(store):
                    assert store.names() == {}


def test_a_result_covers_the_experiment_just_played(daemon, tmp_path):
    with daemon("idle") as port:
        address = Address(LOOPBACK, port)
        alone = run_engine("mock", NAMED["catch"], address, seed=4)
        run_engine("mock", NAMED["direct"], address, seed=4, session="a")
        assert run_engine("mock", NAMED["catch"], address, seed=4, session="a") == alone
    (row,) = (row for row in list_saved(tmp_path / "state") if row["session"] == "a")
    assert (row["fitness"], row["experiment"]) == (alone.overall, "catch")


def test_a_new_experiment_brings_new_shots_unless_a_seed_is_given(daemon):
    with daemon("idle") as port:

        def fitnesses(**hello):
            address = Address(LOOPBACK, port)
            return {run_engine("mock", NAMED["yd"], address, **hello).overall for _ in range(3)}

        assert len(fitnesses(session="a")) == 3
        assert len(fitnesses(session="a", seed=1)) == 1


def test_a_refused_resume_keeps_a_learner_that_is_only_in_memory(daemon, plug_in, tmp_path):
    brain = tmp_path / "bot.brain"
    with daemon(plug_in(COUNTER), brain=brain) as port:
        session(port, 0, 5, session="a")
        assert greeting(port, session="a", inputs=1, actions=2)["code"] == "mismatch"
        sound = brain.read_bytes()
        brain.write_bytes(sound[:-1])
        assert greeting(port, session="a")["code"] == "storage"
        brain.write_bytes(sound)
        assert session(port, 5, 6, session="a") == ["right"]


def test_only_the_session_that_goes_on_with_a_brain_keeps_its_generator(daemon, tmp_path):
    brain = tmp_path / "bot.brain"
    with daemon("random") as port:
        (unbroken,) = vector_actions(port, 1, 40, seed=1)
    with daemon("random", brain=brain) as port:
        vector_actions(port, 1, seed=1)
        assert len(set(vector_actions(port, 20, seed=2))) == 20
        assert vector_actions(port, 1, seed=2) == [unbroken[20:]]
    with daemon(brain) as port:
        assert vector_actions(port, 1, seed=3) != vector_actions(port, 1, seed=4)


def test_one_of_a_brains_independent_agents_can_be_picked(daemon, tmp_path):
    brain = tmp_path / "eight.brain"
    with daemon(brain=brain) as port:
        vector_actions(port, 8)
        assert "holds 8 independent agents" in vector_actions(port, 16)
    with daemon(f"{brain},agent=3") as port:
        assert [len(vector_actions(port, agents)) for agents in (1, 16)] == [1, 16]


def test_a_shared_brain_goes_on_with_any_number_of_rows(daemon, tmp_path):
    brain = tmp_path / "brains" / "ppo.brain"
    with daemon(None, brain=brain) as port:
        for agents in 3, 5:
            vector_actions(port, agents)
    assert [Brain.read(path).header.agents for path in brain.parent.glob("ppo*")] == [5]


def test_an_unknown_attribute_is_logged_once_a_session():
    with listening("serve", "--controller", "idle", stderr=subprocess.PIPE) as (process, port):
        with VectorEngine(port, colour="red") as engine:
            engine.read()
            for n in range(200):
                engine.tick(n, [0, 0, 0], done=1, **{f"x{n}": 1})
        process.terminate()
        warnings = [line for line in process.stderr if "unknown attribute" in line]
    assert [sum(f"{name} is" in line for line in warnings) for name in ("colour", "done")] == [1, 1]
    assert len(warnings) <= 20


def test_a_session_is_refused_once_its_brain_holds_another_controller(daemon, tmp_path):
    brain = tmp_path / "bot.brain"
    for controller in "idle", "random":
        brain.unlink(missing_ok=True)
        with daemon(controller, brain=brain) as port:
            session(port, 0, 5, session=controller)
    with daemon(None, brain=brain) as port:
        assert "another learner than the one in" in greeting(port, session="idle")["text"]
