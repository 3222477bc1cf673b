"""Fights in the real client, on a private display."""

import contextlib
import re
import shlex
import signal

import numpy as np
import pytest

from bridge.env.engines import Launch
from bridge.env.loop import interact
from bridge.errors import BridgeError
from bridge.lab.training.trainer import train
from bridge.play import fight
from bridge.play.attack import learner_settings
from bridge.play.fight_hud import FightHud, Standing
from bridge.play.lineup import Lineup
from bridge.tasks.catalogue import TaskSpec
from quake2_quagent.kinds import Kind
from quake2_quagent.server import MAX_LAYOUT
from quake2_quagent.viewer import client
from tests.docs import code_blocks
from tests.quake2_quagent.screen import (  # noqa: F401
    complaints,
    descendants,
    screen_fixture,
    teal,
)
from tests.quake2_quagent.support import is_running
from tests.support import eventually, refusal, running

HALL = "S.....S\n.......\nS.....S\n"
HUNTER = """
import math
from controllers import Controller

class Hunter(Controller):
    def act(self, observation, reward):
        senses = dict(zip(self.problem.names, observation))
        right = math.degrees(math.atan2(senses["player0.sin"], senses["player0.cos"]))
        turns = [abs(right - turn) for turn in (0, 3, -3, 10, -10, 30, -30)]
        fire = senses["player0.visible"] and min(turns) < 2
        return 0, 0, turns.index(min(turns)), 0, int(fire)

class Clumsy(Controller):
    def act(self, observation, reward):
        return {}["aim"]
"""


def lineup(task, *controllers, spectate=False):
    return Lineup.of(TaskSpec.of(task), list(controllers), spectate=spectate)


def news(screen, colour):
    """Whether the plate above the crosshair has writing of that colour."""
    plate = screen.pixels()[54:74, 140:340].reshape(-1, 3)
    is_dark = (plate.max(axis=1) < 45).mean() > 0.7
    return is_dark and (np.abs(plate - colour).max(axis=1) < 70).sum() > 20


RED, TEAL, WHITE = (255, 107, 107), (79, 224, 208), (244, 246, 250)


@pytest.fixture
def hall(tmp_path, monkeypatch):
    (tmp_path / "hall.txt").write_text(HALL)
    (tmp_path / "hunter.py").write_text(HUNTER)
    monkeypatch.chdir(tmp_path)


@contextlib.contextmanager
def joined(task, monkeypatch):
    """Gives a fight against idle bots, its window, and a function that plays until a condition."""
    monkeypatch.setattr(fight, "COUNTDOWN", 1)
    (from_the_manual,), own = code_blocks("play.md", "cfg"), client.settings_file()
    own.write_text(f"{from_the_manual}{own.read_text()}set logfile 2")
    players = lineup(task, "idle")
    with players.task.open(1, Launch(real_time=True)) as environment:
        bots = players.controller.build(environment.problem, range(environment.rows))
        next(steps := interact(environment, bots, [1]))
        window, clock = fight.FightWindow(environment, players), fight.frame_clock()
        window.admit_human()

        def until(condition):
            def played():
                next(clock), next(steps), window.show_step()
                assert window.is_attended()
                return condition()

            eventually(played)

        until(lambda: True)
        yield environment, window, until
        assert complaints(environment.servers[0]) == []


def scores(output):
    rows = re.findall(r"^(\S.*?) +(-?\d+) +(\d+) *$", output, re.MULTILINE)
    return {name: (int(frags), int(deaths)) for name, frags, deaths in rows}


def test_a_bot_senses_the_human_and_frags_him(screen, hall):
    with running(
        "play", "--task", "duel,level=hall.txt", "--controller", "hunter.py:Hunter"
    ) as game:
        eventually(lambda: news(screen, RED), 120)
        screen.send("key", "F10")
        totals = scores(game.communicate(timeout=60)[0])
    assert game.returncode == 0
    assert totals["hunter.py:Hunter"][0] >= 1
    assert totals["You"] == (0, totals["hunter.py:Hunter"][0] + totals["hunter.py:Hunter"][1])


def test_a_human_frags_a_bot_wins_the_round_and_plays_on(screen, hall, monkeypatch):
    with joined("duel,level=hall.txt", monkeypatch) as (environment, window, until):
        game = environment.game()
        bot, me = game.players
        until(lambda: me.weapon == Kind.ROCKET_LAUNCHER)
        me.place((32, 96), yaw=0)
        bot.place((300, 96), yaw=180)
        with screen.holding("Control_L"):
            until(lambda: game.projectiles)
        until(lambda: news(screen, TEAL))
        assert window.totals == [Standing(0, 1), Standing(1, 0)]

        game.frames = 590
        until(lambda: news(screen, WHITE))
        assert (me.frags, bot.deaths, window.totals[1]) == (0, 0, Standing(1, 0))
        until(lambda: me.weapon == Kind.ROCKET_LAUNCHER and me.ammunition == 600)


def test_a_human_picks_up_and_fires_each_weapon_in_a_full_deathmatch(screen, monkeypatch):
    with joined("deathmatch,players=16", monkeypatch) as (environment, window, until):
        game = environment.game()
        me = game.players[-1]
        wanted = Kind.COMBAT_ARMOUR, Kind.MACHINEGUN, Kind.RAILGUN, Kind.ROCKET_LAUNCHER
        for kind in wanted:
            item = next(item for item in game.items if item.kind == kind)
            me.place((item.x, item.y))
            until(lambda item=item: not next(i for i in game.items if i.id == item.id).present)
        assert me.armour == 50
        for key, weapon in zip("234", wanted[1:], strict=True):
            screen.send("key", key)
            until(lambda weapon=weapon: me.weapon == weapon and me.ammunition)
            with screen.holding("Control_L"):
                until(lambda full=me.ammunition: me.ammunition < full)

        until(lambda: game.time > 5)  # the game allows no suicide before
        deaths = window.totals[-1].deaths
        me.set_health(0)
        until(lambda: window.totals[-1].deaths > deaths and news(screen, RED))
        assert (me.health, me.armour, me.weapon) == (100, 0, Kind.BLASTER)


def test_a_controller_that_raises_gets_one_message(screen, hall):
    message = refusal("play", "--task", "deathmatch", "--controller", "hunter.py:Clumsy")
    assert re.search(r"KeyError: 'aim' \(hunter.py, line \d+\)", message)


def test_a_spectator_watches_two_controllers_until_ctrl_c(screen, hall):
    sides = "--controller", "hunter.py:Hunter", "--controller", "idle"
    with running("play", "--task", "duel,level=hall.txt", "--spectate", *sides) as game:
        eventually(lambda: news(screen, TEAL), 120)
        assert screen.where(teal)
        started = descendants(game.pid)
        game.send_signal(signal.SIGINT)
        totals = scores(game.communicate(timeout=60)[0])
    assert game.returncode == 0
    assert totals.keys() == {"hunter.py:Hunter", "idle"}
    assert totals["idle"][1] >= 1
    assert len(started) >= 2
    assert not any(map(is_running, started))


@pytest.mark.parametrize(
    ("task", "controllers", "spectate", "names"),
    [
        ("duel", [], False, "fighter|You"),
        ("duel", [], True, "fighter|regular"),
        ("duel,opponent=idle", [], False, "idle|You"),
        ("duel,opponent=self", ["random"], False, "random|You"),
        ("duel,opponent=self", ["random"], True, "random 1|random 2"),
        ("duel,opponent=idle", ["random"], True, "random|idle"),
        ("deathmatch,players=3", ["idle"], False, "idle 1|idle 2|You"),
        ("deathmatch", ["idle", "random"], False, "idle|random 1|random 2|You"),
    ],
)
def test_who_plays(task, controllers, spectate, names):
    players = lineup(task, *controllers, spectate=spectate)
    assert players.names() == names.split("|")
    assert players.task.problem == TaskSpec.of(task).build().problem


@pytest.mark.parametrize(
    ("task", "controllers", "cause"),
    [
        ("gather", [], "no opponent"),
        ("duel,opponent=idle", ["random"], "no room"),
        ("deathmatch,opponent=idle", ["random", "random"], "two sides"),
    ],
)
def test_a_fight_that_cannot_be_is_refused(task, controllers, cause):
    with pytest.raises(BridgeError, match=cause):
        lineup(task, *controllers)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--task duel --controller idle --brain a.brain", "use --controller a.brain"),
        ("--task duel --controller idle --engine mock", "--engine is for dodge alone"),
        ("--task dodge,experiment=yd --experiment yzd", "give it once"),
    ],
)
def test_options_that_would_do_nothing_are_refused(options, cause):
    assert cause in refusal("play", *shlex.split(options))


def test_the_scoreboard_fits_a_packet_and_never_drops_the_viewer():
    hud = FightHud(['a "very" long name\n' * 9] * 16, viewer=15, human=True)
    hud.note_death(victim=15, killer=14)
    layout = hud.layout([Standing(-100 - n, 1000) for n in range(16)], 1e7)
    names = re.findall(r"picn (\w+)", layout)
    assert names == ["head", "row0", "row1", "row2", "row15", "by14"]
    assert all(f"pics/{name}.pcx" in hud.pictures() for name in names[-2:])
    assert len(layout) < MAX_LAYOUT - 50


@pytest.mark.parametrize("option", ["fighter", "brain", "controller"])
def test_a_fighter_named_without_its_task_gets_the_command_for_a_fight(tmp_path, option):
    brain = train("gym:Acrobot-v1", tmp_path / "a.brain", controller="idle", steps=1).file
    options = dict.fromkeys(["controller", "actions", "brain", "seed", "state", "record"])
    options |= {"controller": "veteran"} if option == "fighter" else {option: brain}
    with pytest.raises(BridgeError, match="play --task duel --controller"):
        learner_settings(frozen=False, **options)


def test_a_trained_policy_fights_without_exploring(tmp_path):
    train("gym:CartPole-v1", brain := tmp_path / "a.brain", steps=64)

    def frozen(*controllers, asked=False):
        lineup = Lineup.of(TaskSpec.of("duel"), [*map(str, controllers)], spectate=True)
        return lineup.frozen_sides(asked)

    assert frozen(brain, "fighter") == (True, False)
    assert frozen("ppo", brain) == (False, True)
    assert frozen("ppo", "fighter", asked=True) == (True, True)
