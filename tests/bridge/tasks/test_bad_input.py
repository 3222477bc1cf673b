"""Each mistake in a task gets one message that names its cause."""

import math
import random
import threading

import numpy as np
import pytest

from bridge.env.engines import Launch
from bridge.errors import BridgeError
from bridge.tasks.catalogue import TaskSpec
from bridge.tasks.check import check
from controllers import ControllerError
from quake2_quagent.errors import Quake2Error
from tests.bridge.tasks.support import Blank, playing, task
from tickbridge import Task, controls, senses

ERRORS = BridgeError, ControllerError, Quake2Error


def sense(read, inputs=None):
    return [type("Odd", (senses.Sense,), {"inputs": inputs or {"x": (0, 1)}, "read": read})()]


def fail(*_):
    return {}["key"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        *(
            ({hook: fail}, r"Mine\.fail raised KeyError: 'key' \(test_bad_input.py, line \d+\)")
            for hook in ("reset", "spawn", "step", "reward", "terminated", "metrics")
        ),
        ({"reset": lambda self, game: 0}, "Calling Mine raised TypeError: .* takes 2 positional"),
        ({"reward": lambda *_: math.nan}, r"Mine\.reward gave nan; it must be finite"),
        ({"reward": lambda *_: [-math.inf]}, r"Mine\.reward gave -inf"),
        ({"reward": lambda *_: None}, "Mine's reward is None; it must be a number"),
        ({"reward": lambda *_: [1, 2]}, r"reward is \[1, 2\]; .* a list of 1"),
        ({"reward": Task.reward}, "Mine must define reward"),
        ({"metrics": lambda *_: {"a": math.nan}}, "metric 'a' is nan, which is not finite"),
        ({"metrics": lambda *_: [1]}, "must give a dict"),
        ({"metrics": lambda *_: {"length": 1}}, "has the metric 'length' already"),
        ({"terminated": lambda *_: [False]}, r"terminated gave \[False\]; it must give one True"),
        ({"level": property(fail)}, r"Mine\.fail raised KeyError"),
        ({"opponent": "random"}, "has an opponent but only one player"),
        ({"step": lambda _, game: setattr(game, "goal", np.zeros(10))}, r"A point is \(x, y\)"),
        ({"players": 3}, "Mine.level has 2 usable spawn points for 3 players; add an S"),
        ({"players": 2, "spawn_points": [(50, 50), (60, 60)]}, "has 1 usable spawn point for 2"),
        ({"players": 33}, "players must be a whole number from 1 to 32"),
        ({"learners": 2}, "learners must be a whole number from 1 to 1"),
        ({"seconds": 0}, "seconds must be a number from 0.1"),
        ({"level": "S..\n.x."}, "Mine.level, line 2: 'x' in column 2 is no cell"),
        ({"level": "S" * 127 + "\n"}, "is 127 × 1 cells and Quake II's limit is 126"),
        ({"level": [("S" * 60 + "\n") * 2] * 90}, "The 90 levels do not fit"),
        ({"level": 7}, "must be a floor plan's text"),
        ({"senses": [senses.Body]}, r"a list of instances, such as \[senses.Body\(\)\]"),
        ({"senses": [senses.Body(), senses.Body()]}, "has 'health' twice"),
        ({"senses": sense(fail)}, r"Odd\.fail raised KeyError"),
        ({"senses": sense(fail, {"x": (1, 0)})}, "Odd.inputs must give .* finite bounds"),
        (
            {"senses": sense(lambda *_: np.zeros(3))},
            r"Odd.read gave the shape \(3,\); .*\(1, 1, 1\)",
        ),
        ({"senses": sense(lambda *_: [[math.nan]])}, "input 'x' is nan"),
        ({"controls": [controls.Control(name="a")]}, r"needs apply\(\), or a `key`"),
        ({"controls": [controls.Turn([0, math.nan])]}, "must be finite numbers"),
        ({"step": lambda _, game: game.player.place((-40, 40))}, "is outside the level"),
        ({"step": lambda _, game: game.player.place((math.nan, 40))}, "is outside the level"),
        ({"step": lambda _, game: game.player.arm("rocket")}, "no weapon 'rocket'"),
        ({"step": lambda _, game: game.player.press(turn=math.nan)}, "a key that is not finite"),
        (
            {"step": lambda _, game: [game.add_item("slugs", (99, 99)) for _ in range(65)]},
            "at most 64 added items",
        ),
        ({"__init__": lambda self: setattr(self, "a", threading.Lock())}, "cannot be copied"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_faulty_task(body, message):
    with pytest.raises(ERRORS, match=message), playing(**{"seconds": 0.2} | body) as play:
        play.act(2)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dual", "no task 'dual'; did you mean duel"),
        ("duel,oponent=idle", "no parameter 'oponent'; did you mean opponent"),
        ("duel,opponent=nobody", "no controller 'nobody'"),
        ("duel,weapon=spoon", "no weapon 'spoon'; choose from blaster"),
        ("duel,level=palace", "no plan 'palace'"),
        ("deathmatch,players=17", "players must be from 2 to 16, not 17"),
        ("deathmatch,level=4x3", "4x3 has 1 usable spawn point for 4 players"),
        ("gather,packs=many", "packs must be a whole number, not 'many'"),
        ("aim,speed=nan", "speed must be a number"),
        ("navigate,pool=final", "pool must be train or test"),
        ("json:loads", "must be a class derived from tickbridge.Task"),
    ],
)
def test_a_faulty_name_or_parameter(name, message):
    with pytest.raises(ERRORS, match=message):
        TaskSpec.of(name).settled()


def test_too_many_games_are_refused_before_any_engine_starts():
    with pytest.raises(BridgeError, match=r"a server holds 32 .* use 4,096 or fewer"):
        task().open(5000)


def test_without_quake2_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.delenv("TICKBRIDGE_QUAKE2", raising=False)
    monkeypatch.setattr("quake2_quagent.engine.install.Installation.complete", False)
    with pytest.raises(Quake2Error, match=r"not installed; .* yamagi-quake2-core"):
        task().open().reset([0])


def test_numbers_and_texts_in_a_tasks_body_are_its_parameters():
    class Far(Blank):
        reach = 5

    made = TaskSpec.of(Far, reach=7, seconds=2, level="room").build()
    assert (made.reach, made.seconds, made.level, Far.reach) == (7, 2, "room", 5)


@pytest.mark.parametrize(
    ("body", "failed"),
    [
        ({}, {}),
        ({"senses": sense(lambda _, games: np.zeros(len(games)))}, {"shapes": "the shape (3,)"}),
        ({"metrics": lambda *_: {"a": math.nan}, "seconds": 999}, {"shapes": "'a' is nan"}),
        ({"senses": sense(lambda _, games: games.players["z"])}, {"inputs": "'x' was 24.125"}),
        ({"reward": lambda *_: random.random()}, {"same": "The reward differed at step 1"}),
    ],
)
def test_the_check_finds_faults(body, failed):
    findings = list(check(TaskSpec.of(type(task(**body))), Launch()))
    failures = {f.check.split()[0]: f.detail for f in findings if f.passed is False}
    assert (len(findings), failures.keys()) == (4, failed.keys())
    assert all(words in failures[name] for name, words in failed.items())
