"""Weapons, items, deaths and frags, as frames and traces show them."""

import psutil
import pytest

from quake2_quagent.errors import Quake2Error
from quake2_quagent.kinds import PLACEABLE, Category, Kind
from quake2_quagent.level import ITEM_HEIGHT, REST_HEIGHT, Level, arena
from quake2_quagent.plan import ITEMS, Plan
from quake2_quagent.server import BODIES, THINGS, WALLS, Server
from tests.quake2_quagent.support import require_quake2

HERE, THERE = (0, 0, REST_HEIGHT), (400, 0, REST_HEIGHT)
EVERYWHERE = (-4096, -4096, -4096), (4096, 4096, 4096)


@pytest.fixture
def server():
    require_quake2()
    with Server(arena()) as server:
        yield server


def run(server, frames):
    return [server.step() for _ in range(frames)]


@pytest.mark.parametrize(
    ("weapon", "projectile"),
    [("blaster", Kind.BOLT), ("machinegun", None), ("railgun", None), ("rocket launcher", 36)],
)
def test_each_weapon_kills_for_a_frag(server, weapon, projectile):
    shooter, target = server.join("a", HERE), server.join("b", THERE)
    server.arm(shooter, weapon, 40)
    server.move(shooter, 0, 0, attack=True)
    frames = []
    while not (frames and frames[-1].players[target].dead):
        frames.append(server.step())
        assert len(frames) < 100
    assert server.tables.players["attacker"][:2].tolist() == [0, shooter]
    assert {shot.kind for frame in frames for shot in frame.projectiles} == {projectile} - {None}
    winner = frames[-1].players[shooter]
    assert (winner.frags, Kind(winner.weapon).title.lower()) == (1, weapon)
    assert winner.ammunition in ([0] if weapon == "blaster" else range(1, 40))

    server.revive(target, THERE)
    server.revive(shooter, HERE)
    players = server.step().players.values()
    assert [(p.health, p.dead, p.frags, p.weapon) for p in players] == [
        (100, False, 1, Kind.BLASTER),
        (100, False, 0, Kind.BLASTER),
    ]


def test_ammunition_runs_out_and_a_suicide_costs_a_frag(server):
    bot = server.join("a", HERE)
    server.arm(bot, ammunition=2)
    server.move(bot, 89, 0, attack=True)
    server.command(bot, "give health 1000")
    frames = run(server, 60)
    assert sum(len(frame.explosions) for frame in frames) == 2
    assert frames[-1].players[bot].weapon == Kind.BLASTER
    server.move(bot, 0, 0)
    server.command(bot, "kill")
    assert server.step().players[bot].frags == -1


def test_splash_is_put_down_to_its_shooter(server):
    shooter, target = server.join("a", HERE), server.join("b", THERE)
    server.arm(shooter, ammunition=1)
    server.move(shooter, 6.5, 0, attack=True)
    frame = next(frame for _ in range(40) if (frame := server.step()).explosions)
    assert 0 < frame.players[target].health < 100
    assert server.tables.players["attacker"][:2].tolist() == [0, shooter]


def test_a_plans_items_are_taken_and_come_back():
    require_quake2()
    level = Level.from_plan(Plan.parse("S" + "".join(ITEMS) + "."))
    with Server(level) as server:
        bot = server.join("a", level.starts[0][0])
        assert [(i.kind, i.present) for i in server.step().items] == [
            (kind, True) for kind in ITEMS.values()
        ]
        server.command(bot, "give health 10")
        server.move(bot, 0, 0, forward=300)
        frame = run(server, 40)[-1]
        assert not any(item.present for item in frame.items)
        assert (frame.players[bot].health, frame.players[bot].armour) == (45, 62)
        inventory = server.tables.players["inventory"][0]
        assert inventory[[Kind.RAILGUN, Kind.SLUGS, Kind.BULLETS]].tolist() == [1, 20, 100]
        server.remove(frame.items[0].id)
        assert [item.present for item in run(server, 300)[-1].items] == [True] * (len(ITEMS) - 1)
        server.move(bot, 0, 180, forward=300)
        assert run(server, 40)[-1].players[bot].health == 55  # without the 25 that was removed
        server.restore(*EVERYWHERE)
        assert [item.present for item in server.step().items] == [True] * len(ITEMS)


def test_every_item_can_be_added_and_removed(server):
    for number, kind in enumerate(PLACEABLE):
        server.add_item(kind, (40 * number, 0, ITEM_HEIGHT))
    frames = run(server, 4)
    assert frames[0].items == frames[-1].items
    assert tuple(item.kind for item in frames[0].items) == PLACEABLE
    server.remove(frames[0].items[0].id)
    assert server.step().items == frames[0].items[1:]
    server.restore(*EVERYWHERE)
    assert server.step().items == []
    with pytest.raises(Quake2Error, match=r"no item 'railgunn'; did you mean railgun\?"):
        server.add_item("railgunn", HERE)


def test_a_ray_says_what_it_hit(server):
    looker, _ = server.join("a", HERE), server.join("b", THERE)
    server.add_item("large_health", (0, 115, ITEM_HEIGHT))
    ends = [(1000, 0, 24), (0, 1000, 24), (-4000, 0, 24), (0, -1000, 24)]
    hits = server.trace(HERE, ends, skip=looker, mask=WALLS | BODIES | THINGS)
    assert hits["kind"].tolist() == [Kind.PLAYER, Kind.LARGE_HEALTH, Kind.WALL, Kind.NOTHING]
    assert hits["fraction"][1] == pytest.approx(0.1)
    assert Kind(hits["kind"][1]).category == Category.HEALTH


def test_items_that_come_and_go_use_up_no_memory(server):
    def resident_after(items):
        for number in range(items):
            server.add_item("slugs", HERE)
            server.restore(*EVERYWHERE)
            if number % 100 == 0:
                server.step()
        return psutil.Process(server.engine.process.pid).memory_info().rss

    before = resident_after(200)
    assert resident_after(20_000) - before < 300_000
