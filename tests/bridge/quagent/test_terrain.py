"""The explorer on the real engine, in halls with one obstacle and gold beyond it."""

import pytest

from bridge.quagent.background import learn_in_thread
from bridge.quagent.client import connect
from bridge.quagent.learning import Run, Settings
from quake2_quagent.host import Config, open_host
from tests.quake2_quagent import courses
from tests.quake2_quagent.brushes import LAVA
from tests.quake2_quagent.support import require_quake2
from tests.support import tickbridge

WHOLE_HALL = 14 * 3


async def explore(level):
    require_quake2()
    run, config = Run("sense", Settings(gamma=1)), Config.parse("gold 700 -50 450")
    async with (
        open_host(level, engine="quake2", fast=True, config=config) as host,
        connect(port=host.port) as bot,
    ):
        await learn_in_thread(run, bot)
    report = run.report()
    assert report["finished"]
    row, column = report["start"]
    assert report["map"][row][column] == "S"
    return report


@pytest.mark.parametrize(
    "level",
    [
        courses.pad(48),
        courses.stairs(16, 16),
        courses.slope(-128, 128),
        courses.door(angle=90),
        courses.pool(40, shore=80),
        courses.pool(40),
        courses.teleporter(back=True),
    ],
    ids=["pad", "stairs", "slope", "door", "ford", "pool", "teleporters"],
)
async def test_the_whole_hall_is_explored(level):
    report = await explore(level)
    assert (report["states"], report["cliffs"], report["left_behind"]) == (WHOLE_HALL, 0, 0)
    assert "?" not in "".join(report["map"])
    assert report["collected"] == ["gold"]


@pytest.mark.parametrize(
    "level",
    [courses.lift(), courses.teleporter(), courses.stairs(-40, 400, 1)],
    ids=["lift", "teleporter", "ledge"],
)
async def test_with_no_way_back_the_far_side_is_explored_and_the_rest_is_counted(level):
    report = await explore(level)
    assert report["collected"] == ["gold"]
    assert report["left_behind"] == "".join(report["map"]).count("?") > 0
    assert not any("?" in row[-7:] for row in report["map"])


@pytest.mark.parametrize(
    ("level", "symbol"),
    [
        (courses.door(targetname="button"), "x"),
        (courses.pool(120, shore=140), "~"),
        (courses.pool(16, LAVA), "~"),
    ],
    ids=["locked door", "beach", "lava"],
)
async def test_what_cannot_be_passed_is_marked(level, symbol):
    report = await explore(level)
    assert [row[-1] for row in report["map"][1:-1]] == [symbol] * 3
    assert (report["collected"], report["left_behind"]) == ([], 0)


def test_the_command_does_not_claim_what_it_left_behind(tmp_path):
    require_quake2()
    (path := tmp_path / "lift.bsp").write_bytes(courses.lift().bsp)
    done = tickbridge("quagent", "learn", "--world", "sense", "--engine", "quake2", "--map", path)
    assert "are left unexplored, with no way back to them" in done.stdout
