import numpy as np

from bridge.address import LOOPBACK, Address
from bridge.client.session import play_task
from bridge.env.engines import Launch
from bridge.env.loop import play_episodes, seeds_of
from bridge.storage.brain import Brain
from bridge.tasks.catalogue import TaskSpec
from controllers import Spec
from tests.support import tickbridge


def test_it_learns_the_same_in_process_in_the_daemon_and_in_a_replay(daemon, tmp_path):
    task, seeds = TaskSpec.of("gym:Pendulum-v1").settled(), seeds_of(3, 5)
    with task.open(5) as environment:
        learner = Spec("ppo").build(environment.problem, seeds)
        play_episodes(environment, learner, seeds, 2100)
    with daemon(None, brain=tmp_path / "p.brain", record=tmp_path) as port:
        play_task(task, Address(LOOPBACK, port), Launch(), games=5, steps=2100, seed=3, session="a")
    assert learner.state()["learner.counts"].min() > 20
    np.testing.assert_equal(Brain.read(tmp_path / "p.brain").state, learner.state())
    assert "all as recorded" in tickbridge("replay", tmp_path / "a.ticks").stdout
