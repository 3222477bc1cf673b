"""Episodes, many games, opponents and humans."""

import gc
import itertools
import math

import numpy as np
import psutil
import pytest

from bridge.env.engines import Launch
from bridge.env.loop import interact
from bridge.tasks.catalogue import TaskSpec
from controllers import BatchController, Spec, Status
from quake2_quagent.engine.launcher import EngineError
from tests.bridge.tasks.support import playing, task
from tests.quake2_quagent.human import Human
from tickbridge import Kind, controls, senses


def at_random(environment, steps, seed=0):
    controller = Spec("random").build(environment.problem, range(environment.rows))
    seeds = range(seed, seed + environment.games)
    return itertools.islice(interact(environment, controller, seeds), steps)


def test_games_in_one_map_neither_see_nor_hurt_one_another():
    """The even games shoot in all directions, one wall from the odd ones, who only look."""

    def spawn(self, game, player):
        if game.number % 2 == 0:
            player.arm(["rocket_launcher", "railgun"][game.number // 2 % 2], 500)

    def step(self, game):
        game.player.press(fire=game.number % 2 == 0)

    listed = [senses.Players(), senses.Projectiles(), senses.Items(), senses.Rays()]
    body = {"controls": [controls.Walk(), controls.Turn()], "spawn": spawn, "step": step}
    deaths = np.zeros(40)
    with task(level="S.\n..\n", senses=listed, **body).open(40) as environment:
        for step in at_random(environment, 200):
            assert not step.observations[1::2, :-16].any()
            assert (step.observations[1::2, -8:] == senses.Category.WALL).all()
            players = [environment.game(n).player for n in range(40)]
            assert all(player.health == 100 for player in players[1::2])
            assert all(16 <= p.x <= 112 and 16 <= p.y <= 112 for p in players if not p.dead)
            deaths += [player.died for player in players]
        assert len(environment.servers) == 2
    assert deaths[::4].all()


def test_episodes_reload_nothing_and_leave_nothing_behind():
    with TaskSpec.of("deathmatch,players=16,opponent=self,seconds=10").open(1) as environment:
        starts, processes = [], set()
        for step in at_random(environment, 304):
            game = environment.game()
            processes.add(environment.servers[0].engine.process.pid)
            if step.status[0] == Status.FIRST:
                starts.append(sorted((item.kind, item.x, item.y) for item in game.items))
                assert not game.projectiles
                assert {(p.health, p.frags, p.deaths) for p in game.players} == {(100, 0, 0)}
                assert len({player.position for player in game.players}) == 16
    assert (len(processes), starts) == (1, [starts[0]] * 4)


def test_reset_sees_the_levels_items_and_nothing_of_the_last_episode():
    seen = []

    def reset(self, game, rng):
        player = game.player
        seen.append(
            (
                [(item.kind, item.x, item.y, item.present) for item in game.items],
                (player.vx, player.vy, player.weapon, player.died, player.scored),
            )
        )
        game.goal, railgun = game.items
        game.remove(railgun)
        player.arm("machinegun")

    def step(self, game):
        if game.frames == 19:
            game.player.set_health(0)

    with playing(3, level="S.H\nG..\n", seconds=2, reset=reset, step=step) as play:
        play.act(21, walk=1)
        assert play.game.goal == pytest.approx((160, 96, 24.125), abs=0.1)
        assert [item.kind for item in play.game.items] == [Kind.LARGE_HEALTH]
    items = [(Kind.LARGE_HEALTH, 160, 96, True), (Kind.RAILGUN, 32, 32, True)]
    assert seen == [(items, (0, 0, Kind.BLASTER, False, 0))] * 6


def test_many_games_repeat_exactly():
    def played(seed):
        with TaskSpec.of("duel,seconds=8").open(20) as environment:
            return np.array([s.observations.copy() for s in at_random(environment, 120, seed)])

    assert np.array_equal(first := played(3), played(3))
    assert not np.array_equal(first, played(4))


def test_each_game_has_its_own_copy_of_the_task():
    class Counting(type(task())):
        def __init__(self):
            self.seen = []

        def reward(self, game):
            self.seen.append(game.number)
            return len(self.seen)

    with Counting().open(3) as environment:
        for _ in range(2):
            *_, last = at_random(environment, 5)
            assert last.rewards.tolist() == [4, 4, 4]


@pytest.mark.parametrize(("delay", "frames_dead"), [(0, 1), (0.5, 6), (math.inf, 12)])
def test_the_dead_are_revived_and_equipped(delay, frames_dead):
    body = {"spawn": lambda self, game, player: player.give("combat_armour")}
    with playing(respawn_seconds=delay, controls=[controls.Fire()], **body) as play:
        player = play.game.player
        player.set_health(0)
        dead = [(play.act(fire=1), player.dead)[1] for _ in range(12)]
        assert (sum(dead), player.deaths, player.frags) == (frames_dead, 1, -1)
        assert player.armour == (0 if delay == math.inf else 50)


def test_damage_and_frags_go_to_the_shooter():
    def reset(self, game, rng):
        for player, x in zip(game.players, (100, 300, 500), strict=True):
            player.place((x, 100 + 100 * (x == 500)), 0)
        game.player.arm("railgun", 1)
        game.player.press(fire=1)

    def reward(self, game):
        return [player.damage_dealt - player.damage_taken for player in game.players]

    body = {"spawn_points": [(50, 50), (150, 50), (250, 50)], "reset": reset, "reward": reward}
    with playing(players=3, controls=[controls.Fire()], **body) as play:
        while not play.game.players[1].died:
            play.game.players[1].place((300, 100))
            rewards = play.environment.step(np.array([1, 0, 0])).rewards
            assert play.game.time < 3
        assert rewards.tolist() == [100, -100, 0]
        assert [(p.scored, p.attacker) for p in play.game.players] == [(1, -1), (0, 0), (0, -1)]


def test_an_episode_draws_its_level_from_the_pool():
    pool = ["S" + "." * length + "\n" for length in range(1, 6)]
    with playing(2, level=pool, senses=[senses.Rays(4)], seconds=0.1) as play:
        widths = set()
        for _ in range(30):
            play.game.player.place((32, 32), 0)
            play.act()
            assert play["ray0.distance"] == pytest.approx(
                play.game.plan.width * 0.064 - 0.032, 0.01
            )
            widths.add(play.game.plan.width)
            play.act()
        assert widths == {2, 3, 4, 5, 6}


def test_an_opponent_lasts_the_run_and_gets_its_own_rewards():
    class Diary(BatchController):
        def act(self, observations, rewards, did, status):
            self.days = [*getattr(self, "days", []), (rewards[0], status[0], did[0])]
            return np.ones(self.agents, int)

    body = {"players": 2, "seconds": 0.2, "reward": lambda self, game: [1, -1]}
    with playing(3, opponent=Diary, **body) as play:
        start = play.game.players[1].position
        play.act(2)
        assert play.environment.rows == 3
        assert play.game.players[1].position != start
        play.act(3)
        (diary,) = (
            part for part in vars(play.environment.opponent).values() if isinstance(part, Diary)
        )
    assert diary.days == [(0, 1, 0), (-1, 0, 1), (-1, 3, 1), (0, 1, 1), (-1, 0, 1)]


def test_against_itself_every_player_is_a_row():
    assert TaskSpec.of("duel,opponent=self").settled().open(3).rows == 6
    assert TaskSpec.of("deathmatch,players=5,learners=2").open(3).rows == 6


def test_a_human_takes_a_players_place():
    duel = TaskSpec.of("duel,opponent=idle").build()
    with duel.open(1, Launch(real_time=True)) as environment:
        environment.reset([1])
        (server,), game = environment.servers, environment.game()
        human, him = Human(server.port), game.players[1]

        def until(condition):
            for _ in range(5000):
                environment.step(environment.problem.idle_actions(1))
                human.listen()
                if condition():
                    return
            pytest.fail("waited in vain")

        until(lambda: 1 in server.frame().players)
        environment.hand_over(1, slot=1)
        until(lambda: him.weapon == Kind.ROCKET_LAUNCHER and game.time > 0)
        assert (him.slot, len(server.frame().players)) == (1, 2)
        assert him.position[:2] in [point[:2] for point in game.spawn_points]
        him.set_health(0)
        until(lambda: him.deaths == 1 and him.weapon == Kind.ROCKET_LAUNCHER)
        assert (him.frags, him.health) == (-1, 100)
        human.leave()
        human.listen = lambda: None
        until(lambda: 1 not in server.frame().players)


def test_an_engine_that_dies_takes_only_its_own_environment():
    before = set(psutil.Process().children(recursive=True))
    with playing() as bystander, playing(40) as play:
        folders = [server.engine.sandbox.folder for server in play.environment.servers]
        play.environment.servers[1].engine.process.kill()
        with pytest.raises(EngineError, match=r"Quake II ended \(signal 9\)"):
            play.act()
        assert not any(folder.exists() for folder in folders)
        assert bystander.act(walk=1).status == Status.STEP
        assert play.environment.reset(range(40)).status.all()
    assert set(psutil.Process().children(recursive=True)) <= before


def test_seeded_resets_hold_on_to_no_files():
    gc.disable()  # which might not run for hundreds of resets
    try:
        with playing() as play:
            counts = []
            for seed in range(4):
                play.environment.reset([seed])
                counts.append(psutil.Process().num_fds())
    finally:
        gc.enable()
    assert len(set(counts)) == 1
