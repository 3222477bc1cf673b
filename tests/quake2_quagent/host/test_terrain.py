"""Walks on the real engine, over what other people's maps have and floor plans lack."""

import math
import random

import pytest

from quake2_quagent.host import Config
from quake2_quagent.host.game import QuagentGame
from quake2_quagent.host.real import RealWorld
from quake2_quagent.protocol import STOPPED, Request
from quake2_quagent.server import Server
from quake2_quagent.standing import standing_starts
from tests.quake2_quagent import courses
from tests.quake2_quagent.brushes import LAVA
from tests.quake2_quagent.support import require_quake2

# Each with the height of its far end.
PASSABLE = {
    "stairs up": (courses.stairs(16, 32), 128),
    "the steepest stairs up": (courses.stairs(18, 12), 144),
    "stairs down": (courses.stairs(-16, 32), -128),
    "a gentle slope up": (courses.slope(64, 256), 64),
    "the steepest slope up": (courses.slope(128, 128), 128),
    "the steepest slope down": (courses.slope(-128, 128), -128),
    "a door": (courses.door(), 0),
    "a slow door that slides aside": (courses.door(angle=90, speed=30), 0),
    "shallow water": (courses.pool(16), 0),
    "water to the chest": (courses.pool(40), 0),
    "a ford": (courses.pool(40, shore=80), 0),
}
# Each with the x at which the bot stops.
IMPASSABLE = {
    "a high step": (courses.stairs(40, 400, 1), 184),
    "a steep slope up": (courses.slope(128, 64), 184),
    "a steep slope down": (courses.slope(-128, 80), 198),
    "a locked door": (courses.door(targetname="button"), 184),
    "deep water": (courses.pool(120), 198),
    "a beach": (courses.pool(120, shore=140), 249),
    "lava": (courses.pool(16, LAVA), 198),
}


@pytest.fixture
def bot_on(start):
    require_quake2()

    async def bot_on(level):
        return await (await start(level, engine="quake2"))[1]()

    return bot_on


async def position(bot):
    return pytest.approx((await bot.numbers("do getwhere"))[:3], abs=1)


@pytest.mark.parametrize("name", PASSABLE)
async def test_a_walk_goes_there_and_back(bot_on, name):
    level, height = PASSABLE[name]
    bot = await bot_on(level)
    assert [await bot.walk(distance) for distance in (230, 65, 405)] == [230, 65, 405]
    assert await position(bot) == [700, 0, height + 24]
    assert await bot.walk(700, turn=180) == 700
    assert await position(bot) == [0, 0, 24]


@pytest.mark.parametrize("name", IMPASSABLE)
async def test_a_walk_stops_short_and_the_bot_can_turn_back(bot_on, name):
    level, x = IMPASSABLE[name]
    bot = await bot_on(level)
    assert await bot.walk(700) == pytest.approx(x, abs=1)
    assert await bot.walk(700) < 0.5
    assert await bot.walk(100, turn=180) == 100


@pytest.mark.parametrize("height", [24, 36, 48, 72, 120])
async def test_a_bot_starts_on_its_pad_and_walks_off(bot_on, height):
    bot = await bot_on(courses.pad(height))
    assert await position(bot) == [0, 0, height + 8]
    assert await bot.walk(100) == 100
    assert await position(bot) == [100, 0, 24]


def test_a_player_at_a_standing_start_is_at_rest_and_free_to_run():
    require_quake2()
    with Server(courses.pad(48)) as server:
        ((at, yaw),) = standing_starts(server)
        bot = server.join("runner", at, yaw)
        assert server.step().players[bot].z == at[2] == 56.125
        server.move(bot, 0, yaw, 300)
        assert [server.step() for _ in range(5)][-1].players[bot].x > 100


async def test_a_bot_follows_a_door_that_swings_away(bot_on):
    assert await (await bot_on(courses.hinged_door(-90))).walk(700) == 700


async def test_a_walk_goes_on_from_where_a_jump_pad_lands_the_bot(bot_on):
    bot = await bot_on(courses.jump_pad())
    assert await bot.walk(700) == 700
    assert await position(bot) == [700, 0, 124]


async def test_a_teleporter_ends_the_walk_and_never_puts_one_bot_in_another(start):
    require_quake2()
    _, join = await start(courses.teleporter(), engine="quake2")
    bots = []
    for _ in range(2):
        bots.append(bot := await join())
        assert await bot.walk(300) == 180  # where a stride first touches it
        assert math.dist(await bot.place(), (500, 0)) < 50
    assert await bots[0].place() == [500, 0]
    for bot in bots:  # the other may stand on one side
        assert 50 in (await bot.walk(50), await bot.walk(50, turn=180))


@pytest.mark.parametrize("first", [700, 230, 215, 205, 190])
@pytest.mark.parametrize("speed", [200, 40])
async def test_a_lift_is_ridden_to_the_top_wherever_a_walk_ends_on_it(bot_on, first, speed):
    bot = await bot_on(courses.lift(speed=speed))
    assert await bot.walk(first) == first
    assert (await bot.numbers("do getwhere"))[2] in (30.12, 184.12)  # never on the way
    assert await bot.walk(750 - first) == 750 - first
    assert await position(bot) == [750, 0, 184]


async def test_a_bot_on_the_rim_of_a_lift_that_another_sends_up_can_walk_on(start):
    require_quake2()
    _, join = await start(courses.lift(), engine="quake2")
    on_rim = await join()
    await on_rim.walk(60, turn=90)
    await on_rim.walk(190, turn=-90)
    assert await (await join()).walk(250) == 250
    assert await position(on_rim) == [190, 60, 184]
    assert await on_rim.walk(100, turn=180) == 0  # its middle is over the drop
    assert await on_rim.walk(300, turn=180) == 300


@pytest.mark.parametrize(
    ("level", "name", "dx"),
    [
        (courses.stairs(16, 16), "worldspawn", courses.EAST),
        (courses.slope(128, 128), "worldspawn", courses.EAST),
        (courses.slope(128, 64), "worldspawn", 212),
        (courses.stairs(40, 400, 1), "worldspawn", 200),
        (courses.door(), "func_door", 200),
    ],
    ids=["stairs", "slope", "steep slope", "high step", "door"],
)
async def test_a_ray_rises_where_a_bot_could_and_names_a_door(bot_on, level, name, dx):
    *_, hit, x, _, _ = await (await bot_on(level)).tokens("ask rays 1")
    assert (hit, float(x)) == (name, pytest.approx(dx, abs=0.5))


@pytest.mark.parametrize(
    "level",
    [
        courses.lift(),
        courses.slope(128, 64),
        courses.pool(120, shore=140),
        courses.teleporter(back=True),
    ],
    ids=["lift", "steep slope", "beach", "teleporters"],
)
def test_random_walks_end_say_how_far_they_got_and_leave_no_bot_stuck(level):
    require_quake2()
    rng, events = random.Random(0), []
    with Server(level, substeps=1) as server:
        game = QuagentGame(RealWorld(server, flat=False), Config(decay=False))
        bots = [game.join(events.append) for _ in range(2)]

        def walk(bot, turn, distance):
            before = game.world.bodies[bot.body]
            game.answer(bot, Request("turnby", turn))
            game.answer(bot, Request("walkby", distance))
            assert any(game.tick() or not bot.walk for _ in range(300))
            after, (name, covered) = game.world.bodies[bot.body], events.pop()
            assert (name, after.adrift) == (STOPPED, False)
            if not after.teleported:
                moved = math.dist(before.at[:2], after.at[:2])
                assert float(covered) == pytest.approx(moved, abs=2)
            return float(covered)

        for _ in range(60):
            bot = rng.choice(bots)
            x, y, _ = game.world.bodies[bot.body].at
            yaw = math.degrees(math.atan2(-y, 230 - x)) + rng.gauss(0, 60)
            covered = walk(bot, yaw - bot.yaw, rng.uniform(5, 300))
            apart = math.dist(*(body.at[:2] for body in game.world.bodies.values()))
            if covered < 1 and apart > 50:  # or the other may be hemming it in
                assert any(walk(bot, 45, 10) > 1 for _ in range(8))
