import numpy as np
import pytest

from bridge.arena.mock import FRAME, MockPhysics
from bridge.arena.physics import IDLE, RIGHT, ROCKET_SLOTS
from bridge.play.browser.commands import Stance, Trigger
from bridge.play.browser.shots import SHOTS_KEPT, Shots

RANGE = 1350


def volley(targets, action=IDLE, frames_apart=1, seen=None):
    physics = MockPhysics()
    physics.reset(RANGE)
    shots, waiting, frame = Shots(physics), list(targets), 0
    while waiting or shots.in_flight:
        if waiting and frame % frames_apart == 0:
            shots.fire(Trigger(waiting.pop(0), seen), frame * FRAME)
        physics.advance(np.array([action]), 1)
        frame += 1
        shots.follow(frame * FRAME, healing=False)
    return shots, physics.scenes[0]["damage"]


@pytest.mark.parametrize(
    ("target", "standing", "running"),
    [
        ((RANGE, 0, 50), "hit", "dodge"),
        ((RANGE, -24, 87), "hit", "dodge"),
        ((RANGE - 100, -50, 0), "splash", "dodge"),
        ((RANGE, -60, 60), "miss", "miss"),
        ((RANGE, 0, 95), "miss", "miss"),
        ((RANGE - 400, 0, 0), "miss", "miss"),
        ((1200, 300, 0), "miss", "splash"),
        ((-RANGE, 0, 82), "miss", "miss"),
        ((30, 0, 1e6), "miss", "miss"),
    ],
)
def test_verdicts(target, standing, running):
    for action, verdict in (IDLE, standing), (RIGHT, running):
        shots, damage = volley([target], action)
        (shot,) = shots.recent
        assert (shot.verdict, shot.health) == (verdict, -damage)
        assert shots.totals[verdict] == sum(shots.totals.values()) == 1


@pytest.mark.parametrize(
    ("seen", "target", "verdict"),
    [
        (Stance(RANGE, -40), (RANGE, -40, 50), "dodge"),
        (Stance(RANGE, 40), (RANGE, -40, 50), "miss"),
        (Stance(RANGE, 0, feet=55), (RANGE, 0, 105), "dodge"),
        (Stance(RANGE, -40, crouching=True), (RANGE, -40, 70), "miss"),
        (Stance(0, 0), (RANGE, -40, 50), "dodge"),  # seen at the very muzzle
    ],
)
def test_aim_is_judged_by_what_the_player_saw(seen, target, verdict):
    (shot,) = volley([target], seen=seen)[0].recent
    assert shot.verdict == verdict


def test_aim_is_measured_from_the_learner():
    shots, _ = volley([(RANGE, 10, 30), (RANGE - 120, -40, 0)])
    level, low = (shot.aim for shot in shots.recent)
    assert (level.right, level.height) == pytest.approx((10, 30))
    assert (low.right, low.short) == pytest.approx((-40, 120))


def test_an_explosion_is_where_the_page_will_draw_it():
    target = RANGE - 120, -40, 0
    (shot,) = volley([target])[0].recent
    place = np.add(shot.start, np.multiply(shot.velocity, shot.settled - shot.fired))
    assert place == pytest.approx(target, abs=1e-6)


def test_every_shot_is_counted_once_though_slots_and_memory_run_out():
    count = SHOTS_KEPT + ROCKET_SLOTS
    shots, damage = volley([(RANGE, 0, 50)] * count, frames_apart=2)
    assert sum(shots.totals.values()) == count
    assert [shot.number for shot in shots.recent] == list(range(ROCKET_SLOTS + 1, count + 1))
    assert sum(shot.health for shot in shots.recent) == pytest.approx(-damage)
