"""What a client can count on, whichever the engine."""

import asyncio
import dataclasses
import functools
import itertools
import math
import random
import re

import pytest

from quake2_quagent.host import Config
from quake2_quagent.plan import Plan

ROOM = "..... ..S.. ....."  # the start is (160, 96)


@pytest.fixture
def start(start, engine):
    return functools.partial(start, engine=engine)


@pytest.fixture
def one_bot(start):
    async def one_bot(*arguments, **options):
        _, join = await start(*arguments, **options)
        return await join()

    return one_bot


async def test_layouts(one_bot):
    bot = await one_bot(ROOM, "tofu 190 83.5 128\ndata 90 101 24")
    bot.send(
        "DO TurnBy -270\r", "", "do getwhere", "ask rays 2", "ask radius 100.0", "ask radius 1"
    )
    assert [await bot.read() for _ in range(5)] == [
        "OK  (DO TurnBy -270)",
        "OK  (do getwhere) 160.00 96.00 24.12 0.00 90.00 0.00 0.00",
        "OK  (ask rays 2) 1 worldspawn 0.00 95.95 0.00 2 worldspawn 0.00 -95.95 0.00",
        "OK  (ask radius 100.0) 2 tofu 30.00 -12.50 0.00 data -70.00 5.00 0.00",
        "OK  (ask radius 1) 0",
    ]
    assert await bot.say("do getinventory") == "OK  (do getinventory)"
    assert await bot.numbers("ask getwellbeing") == [0, 100, 0, 100, 1e6]
    for request in "do cameraon", "do cameraoff", "do stand":
        assert await bot.say(request) == f"OK  ({request})"


async def test_rays_go_anticlockwise_over_drops_and_items_and_not_through_corners(one_bot):
    bot = await one_bot(".#.... .S#... .~.... .+.... ......")
    tokens = await bot.tokens("ask rays 8")
    assert tokens[4::5] == list("12345678")
    assert [round(float(dx)) for dx in tokens[6::5]] == [32, 32, 0, -32, -96, -96, 0, 32]
    assert [round(float(dy)) for dy in tokens[7::5]] == [0, 32, 32, 32, 0, -96, -224, -32]


@pytest.mark.parametrize("distance", [0, 0.1, 0.3, 1, 19.999, 20, 33.333, 65, 110])
async def test_a_complete_walk_reports_no_less_than_was_asked(one_bot, distance):
    bot = await one_bot(ROOM)
    assert distance <= await bot.walk(distance, turn=30) < distance + 0.01
    expected = [160 + distance * math.sqrt(3) / 2, 96 + distance / 2]
    assert await bot.place() == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize(("turn", "room"), [(0, 144), (90, 80), (180, 144), (270, 80)])
async def test_a_walk_may_end_flush_with_a_wall(one_bot, turn, room):
    bot = await one_bot(ROOM)
    assert await bot.walk(room, turn) == room
    await bot.say("do walkby 10")
    assert await bot.read() == "TELL STOPPED 0.00"


@pytest.mark.parametrize("turn", [5, 9.5, 14, 171, 186, 350])
async def test_a_bot_does_not_creep_along_a_wall_that_it_grazes(one_bot, turn):
    bot = await one_bot("........S........")
    assert await bot.walk(1000, turn) * abs(math.sin(math.radians(turn))) == pytest.approx(
        16, abs=0.3
    )


async def test_a_wall_ends_a_walk_without_a_slide(one_bot):
    bot = await one_bot(ROOM)
    assert await bot.walk(1e300, turn=45) == pytest.approx(80 * math.sqrt(2), abs=0.5)
    assert await bot.place() == pytest.approx([240, 176], abs=0.5)
    assert await bot.walk(50) == 0
    assert await bot.walk(200, turn=135) == 200  # along the wall


@pytest.mark.parametrize("angle", [0, 20, -50])
async def test_the_edge_of_a_drop_ends_a_walk(one_bot, angle):
    bot = await one_bot("...~~ ...~~ .S.~~ ...~~ ...~~")
    covered = await bot.walk(500, turn=angle)
    x, y, z, *_ = await bot.numbers("do getwhere")
    assert 189 < x < 192
    assert (covered, z) == pytest.approx((math.dist((96, 160), (x, y)), 24.12), abs=0.2)
    assert await bot.walk(50) == 0
    assert await bot.walk(30, turn=90 - angle) == 30  # along the edge


async def test_random_walks_never_enter_a_wall_or_a_drop(one_bot):
    plan, draw = Plan.load("rooms"), random.Random(4)
    bot = await one_bot(plan, "quagent { initiallocation 1100 650 24 }")
    at = await bot.place()
    for _ in range(150):
        covered = await bot.walk(draw.uniform(0, 400), turn=draw.uniform(0, 360))
        before, (x, y, z, *_) = at, await bot.numbers("do getwhere")
        at = x, y
        assert math.dist(before, at) == pytest.approx(covered, abs=0.5)
        assert (z, plan[plan.cell_at(x, y)] in ".S+-") == (24.12, True)
        corners = itertools.product((x - 16, x + 16), (y - 16, y + 16))
        assert "#" not in [plan[plan.cell_at(*corner)] for corner in corners]


async def test_bots_take_starts_in_turn_block_and_see_one_another_and_leave(start):
    host, join = await start("S...S")
    first, second = await join(), await join()
    assert [await first.place(), await second.place()] == [[32, 32], [288, 32]]
    assert await first.say("ask rays 1") == "OK  (ask rays 1) 1 quagent 239.95 0.00 0.00"
    assert await first.say("ask radius 1000") == "OK  (ask radius 1000) 0"
    assert await first.walk(500) == pytest.approx(224, abs=0.3)
    second.writer.close()
    while len(host.game.bots) > 1:
        await first.place()
    assert await first.walk(32) == 32


async def test_bots_that_meet_head_on_do_not_overlap(start):
    _, join = await start("S....S")
    first, second = await join(), await join()
    await second.say("do turnby 180")
    covered = await asyncio.gather(first.walk(500), second.walk(500))
    assert sum(covered) == pytest.approx(320 - 32, abs=0.5)
    assert 32 <= (await second.place())[0] - (await first.place())[0] < 32.5


async def test_a_hundred_bots_spawn_apart_and_the_next_is_refused(start):
    _, join = await start(Plan.load("room"))
    places = [await (await join()).place() for _ in range(100)]
    assert math.dist(*places[:2]) == 33
    pairs = itertools.combinations(places, 2)
    assert all(max(abs(x - u), abs(y - v)) > 32 for (x, y), (u, v) in pairs)
    extra = await join()
    assert await extra.read() == "ERR (connection) the host is full, with 100 bots"
    assert (await extra.read()).startswith("TELL DYING")


async def test_a_level_without_room_refuses_a_bot(start):
    _, join = await start("S")
    await (await join()).place()
    assert "no free spot" in await (await join()).read()


async def test_config_blocks_go_to_connections_in_turn(start):
    config = "quagent {initialwealth 7 initiallocation 40 50 128} quagent {initiallocation 0 0 24}"
    _, join = await start(ROOM, config)
    bots = [await join() for _ in range(3)]
    assert [await bots[0].place(), await bots[2].place()] == [[40, 50], [160, 96]]
    assert 16 < min(await bots[1].place()) < 24  # out of the corner's walls
    assert [(await bot.numbers("do getwellbeing"))[2] for bot in bots] == [7, 0, 0]


async def test_items_and_their_effects(one_bot):
    names = ["box", "gold", "tofu", "battery", "data", "kryptonite", "head"]
    bot = await one_bot(ROOM, "".join(f"{name} 220 96 24\n" for name in names) + "box 221 96 24")
    for name in names:
        assert await bot.say(f"do pickup {name}") == f"OK  (do pickup {name})"
        assert (await bot.say(f"do pickup {name}")).startswith("ERR (do pickup")
    assert (await bot.tokens("do getinventory"))[3:] == names
    assert await bot.numbers("do getwellbeing") == [0, 120, 100, 120, 1_001_000]

    for request in "do drop gold", "do drop TOFU", "do pickup tofu":
        assert (await bot.say(request)).startswith("OK")
    assert (await bot.say("do drop gold")).startswith("ERR")
    assert await bot.numbers("do getwellbeing") == [0, 120, 0, 120, 1_001_000]
    assert await bot.say("ask radius 10") == "OK  (ask radius 10) 1 gold 0.00 0.00 0.00"


async def test_kryptonite_takes_health_and_then_energy(one_bot):
    bot = await one_bot("S-......", "quagent {initialhealth 3 initialenergy 500}")
    await bot.walk(20)
    assert await bot.numbers("do getwellbeing") == [1, 2, 0, 100, 499]
    await bot.walk(200)  # in range for four more ticks
    assert await bot.numbers("do getwellbeing") == pytest.approx([11, 0, 0, 100, 469], abs=0.1)


async def test_wisdom_caps_the_search_for_items(start):
    _, join = await start("S.+++", "quagent {} quagent {initialwisdom 50 initiallocation 65 32 24}")
    counts = [(await (await join()).tokens("ask radius 1.0E7"))[4] for _ in range(2)]
    assert counts == ["2", "1"]


async def test_items_come_back(one_bot):
    bot = await one_bot(ROOM, dataclasses.replace(Config.parse("gold 160 96 24"), respawn=0.5))
    await bot.say("do pickup gold")
    await bot.walk(80)
    assert await bot.say("ask radius 200") == "OK  (ask radius 200) 0"
    await bot.walk(20)
    assert await bot.say("ask radius 200") == "OK  (ask radius 200) 1 gold -100.00 0.00 0.00"


@pytest.mark.parametrize(
    ("settings", "events"),
    [
        ("lifetime 10", ["OLDAGE 9.00", "DYING of old age"]),
        ("lifetime 10 agehighthreshold 3", ["OLDAGE 3.00", "DYING of old age"]),
        ("initialenergy 6.5 energylowthreshold 3", ["LOWENERGY 2.50", "DYING for lack of energy"]),
    ],
)
async def test_a_bot_is_warned_once_and_then_dies(one_bot, settings, events):
    bot = await one_bot("S.........", f"quagent {{{settings}}}")
    await bot.say("do walkby 500")
    assert [await bot.read() for _ in events] == [f"TELL {event}" for event in events]
    assert await bot.say("do stand") == "ERR (do stand) the bot is dead"


async def test_without_decay_nothing_wears_off(one_bot):
    config = Config.parse("quagent {lifetime 2 initialenergy 2}")
    bot = await one_bot("S-....", dataclasses.replace(config, decay=False))
    assert await bot.walk(200) == 200
    assert await bot.numbers("do getwellbeing") == [0, 100, 0, 100, 2]


async def test_bad_requests_get_err_and_oversized_ones_are_clamped(one_bot):
    bot = await one_bot(ROOM)
    bad = ["hello", "do", "do fly", "do walkby", "do walkby nan", "do walkby -5", "do walkby 1,5"]
    bad += ["do turnby 1e999", "ask rays x", "do pickup cake", "do stand 3", "do \xff\xfe"]
    for request in bad:
        assert re.fullmatch(rf"ERR \({re.escape(request)}\) [a-z ,;]+", await bot.say(request))
    assert len(await bot.tokens("ask rays 1e999")) == 4 + 5 * 360
    assert await bot.say("ask rays -1") == "OK  (ask rays -1)"
    assert await bot.say("ask radius -inf") == "OK  (ask radius -inf) 0"
    assert await bot.numbers("do getwhere") == [160, 96, 24.12, 0, 0, 0, 0]
    assert await bot.walk(10, turn=1e300) == 10


async def test_a_fast_run_repeats_exactly_however_the_client_is_timed(one_bot):
    async def transcript(pause):
        bot, lines = await one_bot(Plan.load("rooms")), []
        for request in ["do walkby 333", "do getwhere", "do turnby 77", "do getwellbeing"] * 8:
            bot.send(request)
            await asyncio.sleep(pause)
        for _ in range(8 * 5):
            lines.append(await bot.read())
        return lines

    assert await transcript(0) == await transcript(0.005)


async def test_in_real_time_a_walk_can_be_bent_replaced_and_stopped(one_bot):
    bot = await one_bot(Plan.parse(("." * 120 + "\n") * 119 + "S" + "." * 119), fast=False)
    await bot.say("do walkby 7000")
    while (await bot.place())[0] < 60:
        pass
    await bot.say("do turnby 90")
    x, _ = await bot.place()
    while (where := await bot.numbers("do getwhere"))[1] < 60:
        pass
    assert (where[0], where[6]) == (x, 200)
    assert await bot.walk(30) == 30

    before = await bot.place()
    await bot.say("do walkby 7000")
    while await bot.place() == before:
        pass
    await bot.say("do stand")
    stood, age = await bot.numbers("do getwhere"), (await bot.numbers("do getwellbeing"))[0]
    while (await bot.numbers("do getwellbeing"))[0] < age + 3:  # and no event comes between
        pass
    assert await bot.numbers("do getwhere") == stood
