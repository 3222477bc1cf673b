"""Tasks through Gymnasium, PettingZoo and the command line, and on maps that we did not write."""

import re
import shlex
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import tickbridge as front_door
from bridge.errors import BridgeError
from bridge.tasks.catalogue import TaskSpec
from tests.bridge.tasks.support import Playing, playing
from tests.docs import code_blocks, save_examples
from tests.quake2_quagent import courses
from tests.support import tickbridge
from tickbridge import senses

TASKS = "aim", "gather", "navigate", "duel", "deathmatch"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", TASKS)
def test_gymnasium_accepts_it(task):
    with gymnasium.make("bridge.gym:tickbridge/Task-v0", task=task) as env:
        check_env(env.unwrapped, skip_close_check=True)


@pytest.mark.parametrize("task", ["duel", "deathmatch"])
def test_pettingzoo_accepts_it(task):
    env = front_door.parallel_env(task, seconds=5)
    assert len(env.possible_agents) > 1
    parallel_api_test(env, num_cycles=100)
    env.close()
    parallel_seed_test(lambda: front_door.parallel_env(task, seconds=5), num_cycles=60)


@pytest.mark.parametrize("height", [24, 36, 48, 72])
def test_a_player_starts_at_rest_on_a_foreign_maps_pad(height, tmp_path):
    (path := tmp_path / "pad.bsp").write_bytes(courses.pad(height).bsp)
    with playing(2, level=path, senses=[senses.Body(), senses.Rays(4)]) as play:
        player, start = play.game.player, play.game.spawn_points[0]
        assert (player.position, player.on_ground) == (start, True)
        assert len(play.environment.servers) == 2
        player.place(start, yaw=0)
        play.act(10, walk=1)
        assert player.position == pytest.approx((300, 0, 24.125), abs=10)
        assert play["ray0.distance"] == pytest.approx((courses.EAST - player.x) / 1000, abs=1e-3)
        assert len(np.unique(play.environment.render().reshape(-1, 3), axis=0)) > 3


@pytest.mark.parametrize("course", [courses.door, courses.teleporter])
def test_a_foreign_maps_doors_and_teleporters_work(course):
    with playing(level=course(), reset=lambda _, game, rng: game.player.place((0, 0), 0)) as play:
        play.act(40, walk=1)
        assert play.game.player.x > 500


def test_a_lift_carries_a_player_and_is_down_again_for_the_next_episode():
    def heights(play):
        return [(play.act(walk=1), play.game.player.z)[1] for _ in range(40)]

    body = {"level": courses.lift(), "reset": lambda _, game, rng: game.player.place((0, 0), 0)}
    with playing(**body) as play:
        first = heights(play)
        assert first[-1] == pytest.approx(184, abs=1)
        for frames in 12, 20:  # while it rises, and while it waits at the top
            play.environment.end_episodes([0])
            play.act(1 + frames, walk=1)
            assert play.game.player.z > 40
            play.environment.end_episodes([0])
            play.act()
            assert heights(play) == pytest.approx(first, abs=1)


def test_a_mega_health_of_the_last_episode_is_there_to_stay():
    mega = {"classname": "item_health_mega", "origin": "200 0 16"}
    level = courses.hall([courses.block(courses.WEST, courses.EAST, 0)], courses.START, mega)
    with playing(level=level, reset=lambda _, game, rng: game.player.place((0, 0), 0)) as play:
        play.act(10, walk=1)
        assert play.game.player.health == 200
        play.environment.end_episodes([0])
        play.act(80)
        assert [item.present for item in play.game.items] == [True]


def test_a_shipped_task_takes_a_foreign_map(tmp_path):
    (path := tmp_path / "hall.bsp").write_bytes(courses.pad(48).bsp)
    with TaskSpec.of("gather", level=str(path)).open() as environment:
        assert environment.reset([1]).status.all()
        assert len(environment.game().items) == 5
    with pytest.raises(BridgeError, match="1 usable spawn point for 2 players; add an info_player"):
        TaskSpec.of("duel", level=str(path)).settled()


@pytest.fixture
def examples(tmp_path, monkeypatch):
    for page in "tasks.md", "quake2.md", "floor-plans.md":
        save_examples(page, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("line", "".join(code_blocks("tasks.md", "sh")).splitlines())
def test_the_commands_of_the_manual(examples, line):
    _, *arguments = shlex.split(line)
    output = tickbridge(*arguments, *["--workers", 1] * (arguments[0] == "run")).stdout
    if "check" in arguments:
        assert len(re.findall("^ok ", output, re.MULTILINE)) == 4
    else:
        assert re.search("held|frags|^navigate .*\n +pool=train ", output, re.MULTILINE)


def test_the_manuals_programs(examples):
    def output(file):
        return subprocess.check_output([sys.executable, file], text=True)

    assert len((examples / "hill.py").read_text().splitlines()) < 40
    assert 700 < int(output("shoot.py").split()[0]) < 1000
    assert output("plan.py") == "(32.0, 32.0)\n+\n"


def test_an_entry_point_names_a_task_and_a_fault_gets_one_line(examples, monkeypatch):
    (metadata := examples / "hill-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: hill\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[tickbridge.tasks]\nhill = hill:Hill")
    source = examples / "hill.py"
    source.write_text(source.read_text().replace("self.held += seconds", "self.held += 1 / 0"))
    monkeypatch.syspath_prepend(examples)
    message = r"Hill.reward raised ZeroDivisionError: division by zero \(hill.py, line \d+\)"
    with TaskSpec.of("hill").open() as environment, pytest.raises(BridgeError, match=message):
        Playing(environment).act()
