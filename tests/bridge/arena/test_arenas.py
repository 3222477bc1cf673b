"""One suite for the mock and the real Quake II."""

import contextlib
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from bridge.arena import physics
from bridge.arena.engines import open_arena
from bridge.arena.environment import DodgeEnvironment
from bridge.arena.experiment import NAMED, Experiment
from bridge.dodge.task import dodge_problem
from bridge.errors import BridgeError
from bridge.lab.job import Job
from controllers import Spec
from tests.quake2_quagent.support import require_quake2

ON_TIME = Experiment("on time", jitter=0)


@contextlib.contextmanager
def started(engine, experiment=ON_TIME):
    with open_arena(engine, experiment, [1]) as arena:
        yield DodgeEnvironment.around(arena, dodge_problem(8), 0.1)


def hold(run, action, ticks):
    """The observations of each tick, each followed by the reward."""
    rows = []
    for _ in range(ticks):
        run.step(np.array([action]))
        rows.append([*run.observer.observations[0], run.observer.rewards[0]])
    return np.array(rows)


def means(engine, experiment, controller, runs):
    scores = Job(engine, NAMED[experiment], Spec.parse(controller)).run(range(7000, 7000 + runs))
    return fmean(s.overall.fitness for s in scores), fmean(s.final.fitness for s in scores)


def test_a_level_shot_takes_a_second_and_hurts(engine):
    with started(engine) as run:
        rows = hold(run, physics.IDLE, 12)
    np.testing.assert_allclose(rows[:8, 1], np.arange(0.9, 0.15, -0.1), atol=0.02)
    np.testing.assert_allclose(rows[:8, 2:4], 0, atol=0.5)
    assert rows[:, 0].tolist() == [1] * 9 + [0] * 3
    assert np.flatnonzero(rows[:, -1]).tolist() == [9]
    assert -120 < rows[9, -1] < -80


@pytest.mark.parametrize(("action", "side"), [(physics.RIGHT, -1), (physics.LEFT, 1)])
def test_stepping_right_leaves_the_rocket_on_the_left(engine, action, side):
    with started(engine) as run:
        assert hold(run, action, 3)[-1, 2] * side > 40
        # The learner looks along -x with z up, so its right is +y.
        assert run.arena.physics.scenes["y"][0] * side < 0
        after = hold(run, physics.IDLE, 12)
    assert not after[:, -1].any()
    assert after[-1, 0] == 0


@pytest.mark.parametrize(("action", "sign"), [(physics.FORWARD, -1), (physics.BACK, 1)])
def test_walking_changes_the_range_until_the_reset(engine, action, sign):
    with started(engine) as run:
        scene = run.arena.physics.scenes
        start = scene["x"][0]
        hold(run, action, 5)
        assert (scene["x"][0] - start) * sign > 100
        hold(run, physics.IDLE, 196)
        assert scene["x"][0] == pytest.approx(start, abs=0.2)


def test_a_held_jump_repeats(engine):
    with started(engine, replace(ON_TIME, spread=1000)) as run:
        vz, _, jumping = hold(run, physics.JUMP, 20)[:, 4:7].T
    assert jumping[0] == 1
    assert vz[0] > 150
    assert (np.diff(vz) > 150).sum() >= 2


def test_ducking_avoids_a_shot_in_flight_but_not_the_next(engine):
    with started(engine) as run:
        rows = hold(run, physics.DUCK, 70)
    assert rows[1:50, 5].all()
    assert rows[3, 3] > 25
    assert rows[:50, -1].min() == pytest.approx(-1)
    assert rows[50:, -1].min() < -50


def test_the_learners_own_rockets_fly_and_are_no_threat(engine):
    with started(engine) as run:
        hold(run, physics.IDLE, 15)
        rows = hold(run, physics.FIRE, 3)
        game = run.arena.physics
        if engine == "mock":
            assert (game.rockets["vx"] * game.rockets["flying"]).min() < -1000
        else:
            assert [rocket.owner for rocket in game.frame.rockets] == [game.learner]
        assert not rows[:, 0].any()
        hold(run, physics.FIRE, 300)
        assert run.observer.overall().shots == 7


def test_point_blank_shots_still_count(engine):
    with started(engine) as run:
        hold(run, physics.FORWARD, 190)
        assert run.observer.overall().shots == 4


def test_a_floor_shot_crosses_the_plane_below_the_feet(engine):
    with started(engine, replace(ON_TIME, short=120)) as run:
        rows = hold(run, physics.IDLE, 12)
    expected_z, damage = {"mock": (-90, 47.9), "quake2": (-42, 86)}[engine]
    assert rows[0, 3] == pytest.approx(expected_z, abs=1)
    assert rows[:, -1].sum() == pytest.approx(-damage, abs=2)


@pytest.mark.parametrize("knock_back", [False, True])
def test_a_hit_pushes_the_learner_on_request(knock_back):
    with open_arena("mock", replace(ON_TIME, knock_back=knock_back), [1]) as arena:
        start = arena.physics.scenes["x"].item()
        hold(DodgeEnvironment.around(arena, dodge_problem(8)), physics.IDLE, 25)
        pushed = arena.physics.scenes["x"].item() - start
    assert pushed > 50 if knock_back else pushed == 0


def test_quake2_refuses_a_knock_back_that_it_would_not_give():
    with pytest.raises(BridgeError, match="its own knock-back"):
        Job("quake2", replace(ON_TIME, knock_back=True), Spec("idle")).run([0])


def test_a_late_penalty_and_healing(engine):
    with started(engine, replace(ON_TIME, late_penalty=1, heal_after=3)) as run:
        rewards = hold(run, physics.IDLE, 70)[:, -1]
    assert np.flatnonzero(rewards).tolist() == [10, 60]
    assert rewards[10] < -80
    assert rewards[60] > 80


@pytest.mark.parametrize("name", NAMED)
def test_every_experiment_completes_and_repeats(engine, name):
    first, again, other = Job(engine, NAMED[name], Spec("sarn-40")).run([4, 4, 5])
    assert first == again
    assert first != other
    assert [window.shots for window in first.windows] == [4] * int(NAMED[name].duration / 20)


def test_the_nearest_period_is_taken_and_the_shorter_in_a_tie(engine):
    with open_arena(engine, ON_TIME, [0]) as arena:
        frames = [arena.frames_per_tick(period) for period in (0.01, 0.1, 0.25, 0.26)]
    assert frames == {"mock": [1, 8, 20, 21], "quake2": [1, 1, 2, 3]}[engine]


def test_quake2_refuses_a_rate_of_fire_that_it_lacks():
    with pytest.raises(BridgeError, match="between shots"):
        Job("quake2", Experiment("rapid", interval=1), Spec("idle")).run([0])


def test_a_run_does_not_depend_on_its_batch():
    job = Job("mock", Experiment("busy", interval=0.5, jitter=0.5, spread=80), Spec("random"), 8)
    assert job.run([1, 2, 3])[2] == job.run([3])[0]


@pytest.mark.parametrize(
    ("controller", "table_4_1", "tolerance"),
    [
        ("idle", [0.180, 0.587, 0.536], 0.02),
        ("random", [0.269, 0.250, 0.251], 0.05),
        ("sarn-hand", [0.728, 0.718, 0.736], 0.06),
        ("sarn-40", [0.688, 0.722, 0.712], 0.06),
    ],
)
def test_the_mock_agrees_with_the_thesis(controller, table_4_1, tolerance):
    ours = [means("mock", name, controller, 200)[0] for name in ("direct", "yd", "yzd")]
    assert ours == pytest.approx(table_4_1, abs=tolerance)


@pytest.mark.parametrize("name", ["direct", "yd", "yzd"])
def test_sarn_learns_to_dodge_real_rockets(name):
    require_quake2()
    idle, random, sarn = (means("quake2", name, c, 20) for c in ("idle", "random", "sarn-40"))
    assert sarn[1] > max(idle[1], random[1])
    if name == "yd":
        assert 0.45 < idle[0] < 0.65  # about half of the shots hit
