"""What every `Environment` must do."""

import itertools

import numpy as np
import pytest

from bridge.arena.experiment import Experiment
from bridge.env import Step
from bridge.env.joined import Joined
from bridge.env.loop import interact, play_episodes
from bridge.gym.grid import GridEnvironment
from bridge.tasks import catalogue
from bridge.tasks.catalogue import TaskSpec
from controllers import Spec, Status
from tests.quake2_quagent.support import require_quake2

SHORT = Experiment("short", duration=3, interval=1.5, spread=50)
SEEDS = [5, 6]


def task(name, **parameters):
    spec = TaskSpec.of(name, **parameters)
    if spec.build().engine == "quake2":
        require_quake2()
    return spec.open(2)


MAKERS = {
    "dodge": lambda: task("dodge", experiment=SHORT, actions=8),
    "dodge in Quake II": lambda: task("dodge", experiment=SHORT, engine="quake2"),
    "discrete gym": lambda: task("gym:CartPole-v1"),
    "continuous gym": lambda: task("gym:Pendulum-v1,max_episode_steps=30"),
    "grid": lambda: GridEnvironment(2),
    "joined": lambda: Joined([GridEnvironment(1), GridEnvironment(1)]),
    **{
        name: lambda name=name: task(name, seconds=3)
        for name in catalogue.BUILT_INS.keys() - {"dodge"}
    },
}


@pytest.fixture(params=sorted(MAKERS))
def environment(request):
    with MAKERS[request.param]() as environment:
        yield environment


def random(environment):
    return Spec("random").build(environment.problem, range(environment.rows))


def history(environment, seeds, ticks=120):
    steps = itertools.islice(interact(environment, random(environment), seeds), ticks)
    return [(Step(*map(np.copy, step)), [*environment.metrics()]) for step in steps]


def test_steps_fit_the_problem_and_episodes_end_with_their_metrics(environment):
    problem, rows, played = environment.problem, environment.rows, history(environment, SEEDS)
    low, high = environment.bounds
    ended = np.ones(rows, bool)
    for step, episodes in played:
        assert [array.shape[0] for array in step] == [rows] * 4
        assert step.observations.shape[1:] == low.shape == (problem.inputs,)
        assert ((low <= step.observations) & (step.observations <= high)).all()
        assert np.isfinite(step.rewards).all()
        assert problem.read_actions(step.did, rows).dtype == step.did.dtype
        assert (step.status == Status.FIRST).tolist() == ended.tolist()
        assert not step.rewards[ended].any()
        ended = step.status >= Status.TERMINATED
        assert [episode.row for episode in episodes] == np.flatnonzero(ended).tolist()
        for episode in episodes:
            assert episode.metrics.keys() & {"return", "overall"}
            assert np.isfinite(list(episode.metrics.values())).all()
    assert any(episodes for _, episodes in played)
    assert environment.period > 0
    assert all(len(values) == rows for values in environment.info().values())


def test_the_seeds_decide_all(environment):
    first, other, again = (history(environment, seeds, 50) for seeds in (SEEDS, [7, 8], SEEDS))
    np.testing.assert_equal(again, first)
    assert not np.array_equal(*([step.observations for step, _ in h] for h in (first, other)))


def test_an_episode_can_be_ended_early(environment):
    idle = environment.problem.idle_actions(environment.rows)
    environment.reset(SEEDS)
    assert Status.FIRST not in environment.step(idle).status
    environment.end_episodes([0, 1])
    assert (environment.step(idle).status == Status.FIRST).all()


def test_a_run_finishes_each_rows_last_episode(environment):
    rows = environment.rows
    once = play_episodes(environment, random(environment), SEEDS)
    assert sorted(episode.row for episode in once) == list(range(rows))
    longer = play_episodes(environment, random(environment), SEEDS, steps=100 * rows)
    assert len(longer) > rows
    assert all(episode in longer for episode in once)
    environment.close()  # and again, by the fixture


@pytest.mark.parametrize("name", [name for name in sorted(MAKERS) if "gym" not in name])
def test_pictures_show_the_game_as_it_moves(name):
    with MAKERS[name]() as environment:
        steps = itertools.islice(interact(environment, random(environment), SEEDS), 8)
        pictures = [environment.render(1) for _ in steps]
    assert {(picture.shape, picture.dtype) for picture in pictures} == {
        (pictures[0].shape, np.dtype(np.uint8))
    }
    assert pictures[0].shape[2] == 3
    below_the_caption = [picture[32:] for picture in pictures]
    assert any((picture != below_the_caption[0]).any() for picture in below_the_caption)
