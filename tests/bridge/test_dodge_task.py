import numpy as np
import pytest

from bridge.dodge.task import Observer, dodge_problem
from bridge.dodge.wire import Tick
from controllers import Status


def task_after(*ticks, actions=3, **options):
    task = Observer(dodge_problem(actions), 1, 100, **options)
    previous = None
    for tick in ticks:
        task.put(tick._replace(did=max(0, tick.did)))
        task.observe(follows=tick.n - 1 == previous)
        previous = tick.n
    return task


def test_reward_is_health_less_ten_a_second_of_moving():
    task = task_after(Tick(0, 3.0, 0, 500), Tick(1, 3.25, 1, 470, did=2))
    assert (task.rewards[0], task.did[0], task.status[0]) == (-32.5, 2, Status.STEP)


def test_fitness_is_damage_times_action():
    ticks = [Tick(0, 0, 0, 0), Tick(1, 1, 1, -50, did=1), *(Tick(n, n, 2, -50) for n in (2, 3, 4))]
    overall = task_after(*ticks).score().overall
    assert (overall.damage_fitness, overall.action_fitness) == (0.75, 0.75)
    assert overall.fitness == 0.75 * 0.75


def test_a_shot_counts_in_the_window_where_it_lands():
    flight = [Tick(0, 0, 0, 0), Tick(1, 20, 1, 0, p=True, t=0.5)]
    assert task_after(*flight).score().overall.fitness is None
    score = task_after(*flight, Tick(2, 20.5, 1, 80)).score()
    assert [window.fitness for window in score.windows] == [None, 1.8]


def test_final_is_the_last_twenty_seconds_and_old_windows_are_dropped():
    ticks = [Tick(n, n / 10, n // 10, -100 * min(n // 10, 55)) for n in range(701)]
    score = task_after(*ticks, seconds_kept=40).score()
    assert (score.final.shots, score.final.fitness) == (20, 0.75)
    assert (score.first_window, [window.fitness for window in score.windows]) == (2, [0.25, 1])
    assert score.overall.steps == 700


@pytest.mark.parametrize(
    "after_break", [Tick(5, 9, 7, 10), Tick(1, -1, 7, 10), Tick(1, 1e300, 7, 10), Tick(1, 1, 0, 10)]
)
def test_nothing_counts_across_a_break(after_break):
    task = task_after(Tick(0, 0, 1, 1000), after_break)
    assert (task.rewards[0], task.status[0], task.overall().steps) == (0, Status.FIRST, 0)
    task.put(after_break._replace(health=4, did=0))
    task.observe(follows=True)
    assert (task.rewards[0], task.overall().shots) == (-6, 0)


def test_an_action_that_the_learner_lacks_is_scored_but_not_learned():
    task = task_after(Tick(0, 0, 0, 0), Tick(1, 0.1, 0, 0, did=5))
    assert (task.status[0], task.overall().moves) == (Status.FIRST, 1)


def test_extreme_numbers_stay_finite():
    task = task_after(Tick(0, 0, 0, 1e308), Tick(1, 0.1, 1, -1e308, p=True, t=1e308))
    assert np.isfinite([*task.observations[0], task.rewards[0], task.overall().damage]).all()


def test_more_actions_bring_the_body_into_view():
    task = task_after(Tick(0, 0, 0, 0, 0, True, 0.5, -3, 4, 200, False, True), actions=8)
    assert task.observations[0].tolist() == [1, 0.5, -3, 4, 200, 0, 1]


def test_shots_that_are_still_flying_have_not_landed():
    volley = [Tick(0, 0, 0, 0), Tick(1, 1, 3, 0, p=True, t=0.5, flying=3)]
    assert task_after(*volley).overall().shots == 0
    assert task_after(*volley, Tick(2, 2, 3, -90, flying=2)).overall().shots == 1
    assert task_after(volley[0], volley[1]._replace(flying=0)).overall().shots == 2
