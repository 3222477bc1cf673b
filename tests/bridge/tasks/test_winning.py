"""Each shipped task can be won: a simple script that sees only the observation beats `random`."""

import numpy as np
import pytest

from bridge.env.loop import play_episodes, seeds_of
from bridge.env.metrics import means
from bridge.tasks.catalogue import TaskSpec
from bridge.tasks.navigate import draw_pool
from controllers import BatchController, Spec

GAMES = 8
ROCKET_SPEED = 0.65
TURNS = np.array([0, 3, -3, 10, -10, 30, -30])


class Script(BatchController):
    def __init__(self, problem, rule):
        super().__init__(problem, range(GAMES))
        self.rule = rule

    def act(self, observations, *_):
        parts = self.rule(dict(zip(self.problem.names, observations.T, strict=True)))
        columns = [parts.get(name, 0) + np.zeros(GAMES, int) for name in self.problem.action_names]
        return np.column_stack(columns)


def score(task, rule=None):
    with TaskSpec.of(task).open(GAMES) as environment:
        problem = environment.problem
        controller = Script(problem, rule) if rule else Spec("random").build(problem, range(GAMES))
        return means(play_episodes(environment, controller, seeds_of(1, GAMES), 300 * GAMES))


def angle(seen, name):
    return np.degrees(np.arctan2(seen[f"{name}.sin"], seen[f"{name}.cos"]))


def turn_by(degrees, turns=TURNS):
    return np.abs(degrees[:, None] - turns).argmin(axis=1)


def lead(seen):
    """The angle at which a rocket meets the nearest player, if he keeps his course."""
    across = seen["player0.velocity_right"] * seen["player0.cos"]
    across -= seen["player0.velocity_forward"] * seen["player0.sin"]
    return angle(seen, "player0") + np.degrees(np.arcsin((across / ROCKET_SPEED).clip(-1, 1)))


def shoot_at(degrees):
    return {
        "turn": turn_by(degrees, np.array([0, 2, -2, 6, -6, 20, -20])),
        "fire": abs(degrees) < 7,
    }


def roam(seen):
    """The angle of the way to go on without meeting a wall."""
    right_is_freer = seen["ray1.distance"] > seen["ray7.distance"]
    cramped = np.minimum(seen["ray1.distance"], seen["ray7.distance"]) < 0.05
    return np.where(right_is_freer, 30, -30) * (cramped | (seen["ray0.distance"] < 0.12))


def fight(seen):
    visible, rockets = seen["player0.visible"] > 0, seen.get("rocket_launcher.held", 0) > 0
    aim = np.where(rockets, lead(seen), angle(seen, "player0"))
    way = roam(seen)
    if "weapon0.visible" in seen:
        way = np.where((seen["weapon0.visible"] > 0) & (way == 0), angle(seen, "weapon0"), way)
    return {
        "walk": ~visible | (seen["player0.distance"] > 0.3),
        "turn": turn_by(np.where(visible, aim, way)),
        "fire": visible & (abs(aim) < 8) & (seen["ray0.distance"] > 0.15),
    }


def collect(seen):
    way = angle(seen, "health0")
    return {"walk": abs(way) < 60, "turn": turn_by(way)}


def find_the_way(seen):
    ways = (np.arange(16) * 22.5 + 180) % 360 - 180
    free = np.column_stack([seen[f"ray{n}.distance"] for n in range(16)])
    wide = np.minimum(free, 2 * np.minimum(np.roll(free, 1, 1), np.roll(free, -1, 1)))
    towards = np.cos(np.radians(ways - angle(seen, "goal")[:, None]))
    enough = np.minimum(0.1, seen["goal.distance"])[:, None]
    way = ways[(towards + 0.7 * np.cos(np.radians(ways)) - 5 * (wide < enough)).argmax(axis=1)]
    return {"walk": abs(way) < 50, "turn": turn_by(way)}


def test_aim_takes_leading():
    leading = score("aim", lambda seen: shoot_at(lead(seen)))["hits"]
    straight = score("aim", lambda seen: shoot_at(angle(seen, "player0")))["hits"]
    assert leading > 8
    assert leading > 3 * max(straight, score("aim")["hits"])


def test_gather():
    assert score("gather", collect)["seconds"] > 55
    assert score("gather")["seconds"] < 15


@pytest.mark.parametrize("pool", ["train", "test"])
def test_navigate(pool):
    assert score(f"navigate,pool={pool}", find_the_way)["reached"] > 0.7
    assert score(f"navigate,pool={pool}")["reached"] < 0.35


@pytest.mark.parametrize("task", ["duel", "duel,weapon=railgun", "deathmatch"])
def test_fights(task):
    script, random = (score(f"{task},opponent=random", rule) for rule in (fight, None))
    assert script["frags"] > 5
    assert script["frags"] / (script["frags"] + script["deaths"]) > 0.75
    assert random["frags"] < 2


def test_the_pools_of_navigate_share_no_level():
    train, test = (set(draw_pool(pool, 144)) for pool in ("train", "test"))
    assert len(train) == len(test) == 144
    assert not train & test
