import pytest

from bridge.storage.brain import Brain
from tests.bridge.daemon.support import Peer, session
from tests.bridge.vector_engine import VectorEngine
from tests.support import listening, refusal, tickbridge


@pytest.fixture
def brain(tmp_path):
    return tmp_path / "brains" / "bot.brain"


def ticks_by_file(brain):
    """The ticks of the session that wrote the brain, then of those that saved beside it."""
    beside = set(brain.parent.glob("bot.*.brain"))
    return Brain.read(brain).header.ticks, sorted(Brain.read(p).header.ticks for p in beside)


def test_each_session_goes_on_from_the_last(daemon, brain):
    with daemon() as port:
        session(port, 0, 100, seed=1, session="a")
        expected = session(port, 0, 100, session="a")
        assert expected != session(port, 0, 100, seed=2)
    with daemon(brain=brain) as port:
        session(port, 0, 100, seed=1)
        assert session(port, 0, 100, seed=2) == expected
    assert ticks_by_file(brain) == (100, [])


def test_sessions_and_daemons_that_overlap_save_beside_it_if_there_is_no_store(daemon, brain):
    bare = {"brain": brain, "state": None}
    with daemon(**bare) as port, daemon(**bare) as other_port, Peer(port) as first:
        first.hello()
        first.play(0, 10)
        session(port, 0, 20)
        session(other_port, 0, 30)
    assert ticks_by_file(brain) == (10, [20, 30])


def test_a_resumed_session_never_overwrites_later_learning(daemon, brain):
    with daemon(brain=brain) as port:
        session(port, 0, 10, session="a", bye=False)
        session(port, 10, 20, session="a")
    assert ticks_by_file(brain) == (20, [])
    with daemon(brain=brain) as port:
        session(port, 0, 5)
        session(port, 20, 30, session="a")
    assert ticks_by_file(brain) == (5, [30])


def test_an_exported_brain_plays_frozen_and_stays_untouched(daemon, brain, tmp_path):
    with daemon("sarn-20,alpha=0.2", actions=8) as port:
        session(port, 0, 200, session="a")
    export = "sessions", "export", "a", brain, "--state", tmp_path / "state"
    tickbridge(*export)
    before = brain.read_bytes()
    assert "exists already" in refusal(*export)
    with listening("serve", "--brain", brain, "--frozen") as (_, port), Peer(port) as peer:
        assert peer.hello(session="b")["controller"] == "sarn-20,alpha=0.2"
        assert peer.play(0, 100) == session(port, 0, 100)
    tickbridge("sessions", "export", "b", tmp_path / "after")
    weights = [Brain.read(path).state["weights"].tolist() for path in (brain, tmp_path / "after")]
    assert weights[0] == weights[1]
    assert [path.read_bytes() for path in brain.parent.iterdir()] == [before]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda data: data[:-1], [], "damaged"),
        (lambda data: b"", [], "not a tickbridge brain"),
        (lambda data: data.replace(b"brain 2", b"brain 3", 1), [], "upgrade tickbridge"),
        (lambda data: data, ["--controller", "sarn-80"], "was made with"),
        (lambda data: data, ["--actions", "8"], "another problem"),
    ],
)
def test_a_bad_brain_is_refused_and_left_untouched(daemon, brain, change, options, message):
    with daemon(brain=brain) as port:
        session(port, 0, 5)
    brain.write_bytes(data := change(brain.read_bytes()))
    assert message in refusal("serve", "--port", 0, "--brain", brain, *options)
    assert brain.read_bytes() == data


def test_a_session_with_another_problem_cannot_touch_the_brain(daemon, brain):
    with daemon(brain=brain) as port, Peer(port) as peer:
        session(port, 0, 5)
        assert peer.hello(inputs=4, actions=3)["code"] == "mismatch"
        session(port, 0, 7)
    assert ticks_by_file(brain) == (7, [])


def test_a_plug_in_keeps_its_state_through_the_hook(daemon, brain, plug_in):
    name = plug_in(
        " seen = 0\n def act(self, o, r):\n  self.seen += 1\n  return int(self.seen > 5)\n"
        " def state(self): return {'seen': self.seen}\n"
        " def restore(self, state): self.seen = int(state['seen'])"
    )
    for expected in ["idle"] * 4, ["idle"] + ["right"] * 3:
        with daemon(name, brain=brain) as port:
            assert session(port, 0, 4) == expected
    assert "name it again" in refusal("serve", "--port", 0, "--brain", brain)


@pytest.mark.parametrize("meddle", [lambda p: p.write_bytes(b"mine"), lambda p: p.chmod(0o444)])
def test_a_brain_that_the_user_replaces_or_protects_is_left_alone(daemon, brain, meddle):
    with daemon(brain=brain) as port:
        session(port, 0, 5)
    with daemon(brain=brain) as port, Peer(port) as peer:
        peer.hello()
        meddle(brain)
        before = brain.read_bytes()
        peer.play(0, 9)
    assert brain.read_bytes() == before
    assert [Brain.read(path).header.ticks for path in brain.parent.glob("bot.*.brain")] == [9]


def test_a_resumed_session_with_other_actions_does_not_become_the_brain(daemon, brain):
    with daemon() as port:
        session(port, 0, 5, session="old")
    with daemon(brain=brain, actions=8) as port, Peer(port) as peer:
        assert "holds 3 actions, not 8" in peer.hello(session="old")["text"]
        session(port, 0, 3)
    assert ticks_by_file(brain) == (3, [])


def test_a_brain_of_one_agent_starts_any_number_and_stays_one(daemon, brain):
    with daemon(brain=brain) as port:
        for agents in 1, 5, 7, 1:
            with VectorEngine(port, agents) as engine:
                assert engine.read().tag == "welcome"
                engine.tick(0, [[0, 0, 0]] * agents)
                engine.bye()
    assert sorted(Brain.read(path).header.agents for path in brain.parent.glob("bot*")) == [1, 5, 7]
