"""What only the real engine does, and where the two must agree."""

import asyncio
import math

import numpy as np
import pytest

from quake2_quagent.level import Level
from quake2_quagent.maps.bsp import write_bsp
from quake2_quagent.plan import Plan
from tests.quake2_quagent.human import Human
from tests.quake2_quagent.support import require_quake2


@pytest.fixture(autouse=True)
def _engine():
    require_quake2()


async def test_the_same_walk_ends_in_the_same_place(start):
    route = [(0, 65), (90, 400), (-90, 300), (17, 90), (-17, 2000), (200, 77), (73, 500), (45, 33)]
    bots = [await (await start(Plan.load("rooms"), engine=e))[1]() for e in ("mock", "quake2")]
    for turn, distance in route:
        mock, real = [await bot.walk(distance, turn) for bot in bots]
        assert abs(mock - real) < 2
        assert math.dist(*[await bot.place() for bot in bots]) < 2


async def test_a_foreign_map_with_stairs_and_a_ledge(start):
    floors = [0] * 8 + [16, 32, 48, 64] + [64] * 6 + [48, 32, 16] + [16] * 6 + [-64] * 6
    heights = range(-80, 208, 16)
    column = np.array([[z < floor for z in heights[:-1]] for floor in floors])
    solid = np.pad(column[:, None, 1:-1], 1, constant_values=True)
    grid = [range(-16, 16 * len(floors) + 17, 16), [-80, -64, 64, 80], heights]
    entities = '{ "classname" "worldspawn" } { "classname" "info_player_start" "origin" "40 0 60" }'
    level = Level.from_bsp(write_bsp(solid, grid, entities), "stairs.bsp")
    bot = await (await start(level, "gold 240 0 128", engine="quake2"))[1]()

    assert (await bot.numbers("do getwhere"))[:3] == [40, 0, 24.12]
    assert await bot.walk(200) == 200
    assert (await bot.numbers("do getwhere"))[:3] == pytest.approx([240, 0, 88.12], abs=0.3)
    assert await bot.say("do pickup gold") == "OK  (do pickup gold)"
    await bot.walk(1000)
    x, _, z, *_ = await bot.numbers("do getwhere")
    assert (429 < x < 432, z) == (True, 40.12)


async def test_a_human_stands_behind_the_start_and_follows_the_camera(start):
    host, join = await start("...S.....", engine="quake2", fast=False)
    bot, human = await join(), Human(host.server.port)
    shift = host.server.level.shift[0]

    async def until_view_is_at(x):
        async with asyncio.timeout(60):
            while not human.view or human.view[0] - shift != x:
                await asyncio.sleep(0.05)
                human.listen()

    await until_view_is_at(164)
    assert (await bot.tokens("ask rays 2"))[5::5] == ["worldspawn", "player"]
    await bot.say("do cameraon")
    await bot.walk(100)
    await until_view_is_at(324 - 96)
    await bot.say("do cameraoff")
    await until_view_is_at(164)
    human.leave()
