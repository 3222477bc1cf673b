import time

import pytest

from quake2_quagent.errors import Quake2Error
from quake2_quagent.level import ARENA_HALF_WIDTH, REST_HEIGHT, arena
from quake2_quagent.server import Server, diagnose
from tests.quake2_quagent.human import Human
from tests.quake2_quagent.support import require_quake2

HERE, THERE = (0, 0, REST_HEIGHT), (650, 0, REST_HEIGHT)


@pytest.fixture(autouse=True)
def _engine():
    require_quake2()


def shoot(seed, frames=100):
    """Gives the damage of each hit on an idle bot, and the rockets of every frame."""
    damage, rockets = [], []
    with Server(arena(), seed=seed) as server:
        attacker, target = server.join("a", HERE), server.join("b", THERE)
        server.arm(attacker)
        for frame in range(frames):
            server.command(target, "give health 1000")
            server.move(attacker, 0, 0, attack=frame > 10)
            players, flying = server.step()
            damage += filter(None, [1000 - players[target].health])
            rockets += flying
    return damage, rockets


def test_rockets_fly_and_hurt():
    damage, rockets = shoot(0)
    assert len(damage) > 7
    assert all(100 <= hit < 120 for hit in damage)
    assert {(rocket.owner, rocket.vx, rocket.z) for rocket in rockets} == {(1, 650, 38.125)}
    for id in range(1, len(damage) + 1):  # each its own, though the engine reuses its entities
        assert [rocket.x for rocket in rockets if rocket.id == id] == list(range(73, 650, 65))


def test_a_seed_repeats_and_others_differ():
    runs = [tuple(shoot(seed)[0]) for seed in (0, 1, 2, 3, 2**64 + 1, 3)]
    assert runs[3] == runs[5]
    assert len(set(runs)) == 5


def test_keys_are_held_until_a_bot_is_placed():
    with Server(arena()) as server:
        bot = server.join("a", HERE)
        server.move(bot, 0, 90, right=300)
        running = [server.step() for _ in range(5)][-1].players[bot]
        assert (running.vx, running.vy, running.yaw, running.on_ground) == (300, 0, 90, True)
        server.place(bot, THERE)
        placed = server.step().players[bot]
        assert (placed.x, placed.y, placed.z, placed.vx) == (*THERE, 0)


def test_nobody_is_telefragged_and_a_death_harms_no_server():
    with Server(arena()) as server:
        first, second = server.join("a", HERE), server.join("b", HERE)
        assert [player.health for player in server.step().players.values()] == [100, 100]
        with pytest.raises(Quake2Error, match="no slot left"):
            server.join("c", HERE)
        for _ in range(3000):  # each would send the bot a message
            server.command(first, "score")
            server.command(first, "kill")
            players, _ = server.step()
        assert (players[first].dead, players[second].dead) == (True, False)
        server.leave(first)
        assert list(server.look().players) == [second]


def test_any_number_of_orders_may_wait_for_a_step():
    with Server(arena()) as server:
        bot = server.join("a", HERE)
        for _ in range(5000):
            server.tell(bot, "x" * 1000)
        server.command(bot, "give health 7")
        assert server.step().players[bot].health == 7


def test_traces_tell_players_from_walls():
    with Server(arena()) as server:
        looker, other = server.join("a", HERE), server.join("b", THERE)
        hits = server.trace(HERE, [(4000, 0, 24), (0, 4000, 24), (0, 40, 24)], skip=looker)
    assert hits["player"].tolist() == [other, 0, 0]
    assert hits["fraction"] * 4000 == pytest.approx([634, ARENA_HALF_WIDTH, 4000], abs=0.1)


def test_real_time_is_never_faster_than_ten_frames_a_second():
    with Server(arena(), real_time=True) as server:
        server.move(bot := server.join("a", HERE), 0, 0, forward=300)
        start = time.monotonic()
        frames = [server.step().players[bot].x for _ in range(6)]
        assert time.monotonic() - start >= 0.5
        time.sleep(0.3)
        assert server.step().players[bot].x == frames[-1] + 30


def test_a_human_joins_is_followed_cannot_cheat_and_leaves():
    with Server(arena(), real_time=True) as server:

        def until(condition):
            for _ in range(600):
                players = server.step().players
                human.listen()
                if condition(players):
                    return players
            pytest.fail("waited in vain")

        bot = server.join("a", THERE)
        human = Human(server.port)  # with no frame running: packets are served between steps
        assert until(lambda players: 1 in players)[1].human

        server.command(1, "give health 500")
        human.command("give health 900")
        assert until(lambda _: b"cheats 1" in human.heard)[1].health == 500
        server.tell(1, "100%s sure")
        until(lambda _: b"100%s sure" in human.heard)

        server.place(1, (100, 200, REST_HEIGHT))
        server.follow(1, bot, distance=90)
        assert until(lambda _: human.view == (560, 0, REST_HEIGHT + 52))[1].x == 100
        server.follow(1, None)
        until(lambda _: human.view == (100, 200, REST_HEIGHT))

        human.leave()
        human.listen = lambda: None
        until(lambda players: 1 not in players)


def test_the_doctor_gets_a_verdict_and_a_cure(tmp_path):
    assert diagnose()[0]
    works, cure = diagnose(tmp_path)
    assert not works
    assert "q2ded and baseq2/game.so" in cure


@pytest.mark.parametrize("slot", [0, -1, 3, 257, 10**6])
def test_a_slot_that_does_not_exist_never_reaches_the_engine(slot):
    with Server(arena()) as server:
        bot = server.join("a", HERE)
        for misuse in (
            lambda: server.leave(slot),
            lambda: server.revive(slot, HERE),
            lambda: server.command(slot, "kill"),
            lambda: server.place(slot, HERE),
            lambda: server.move(slot, 0, 0),
            lambda: server.tell(slot, "hello"),
            lambda: server.follow(slot, bot),
            lambda: server.follow(bot, slot),
            lambda: server.seat(slot, -1),
            lambda: server.trace(HERE, [THERE, THERE], skip=[0, slot or -5]),
        ):
            with pytest.raises(ValueError, match="slot"):
                misuse()
        with pytest.raises(ValueError, match="no seat"):
            server.seat(bot, slot, watching=True)
        assert list(server.step().players) == [bot]


def test_only_a_bot_that_has_joined_can_leave():
    with Server(arena(), real_time=True) as server:
        server.leave(bot := server.join("a", HERE))
        for slot in bot, bot + 1, 1:
            with pytest.raises(ValueError, match="has joined"):
                server.leave(slot)
        with pytest.raises(ValueError, match="finite"):
            server.join("b", (float("nan"), 0, 0))
        assert server.join("b", HERE) == bot


@pytest.mark.parametrize("real_time", [False, True])
@pytest.mark.parametrize("stage", ["_ring", "_await"])
def test_a_step_cut_short_by_ctrl_c_is_seen_through(stage, real_time, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with Server(arena(), real_time=real_time) as server:
        server.move(bot := server.join("a", HERE), 0, 0, forward=300)
        start = [server.step(wait=False) for _ in range(5)][-1].players[bot].x
        with monkeypatch.context() as patch:
            patch.setattr(server.engine, stage, interrupt)
            with pytest.raises(KeyboardInterrupt):
                server.step(wait=False)
        assert [server.step(wait=False).players[bot].x - start for _ in range(3)] == [60, 90, 120]
