"""People who join the server."""

import pytest

from bridge.arena.experiment import NAMED
from bridge.protocol.daemon_side import read_hello
from tests.unrealscript.evaluator.values import Vector
from tests.unrealscript.support import daemon, game, ticks


@pytest.fixture
def world():
    with daemon() as address, game(address, NAMED["direct"], "?bHuman=True") as world:
        world.run(0.3)
        yield world


def shoot(world, player, right=0):
    """The learner looks along -X, so its right is -Y."""
    world.shoot(player, world.learner.Location + Vector(0, -right, 38))


def test_the_experiment_runs_only_while_the_attacker_is_there(world):
    assert read_hello(world.sent[0].encode()).human
    assert not ticks(world)
    player = world.join()
    world.run(1)
    world.leave(player)
    world.run(0.4)
    assert len(ticks(world)) == 10
    world.join()
    world.run(6)
    assert [tick.n for tick in ticks(world)] == list(range(70))
    assert ticks(world)[-1].shots == 0  # no bot shoots


def test_a_humans_rockets_are_sensed_counted_and_felt(world):
    player = world.join()
    shoot(world, player)
    world.run(0.5)
    assert ticks(world)[-1].y == pytest.approx(0, abs=0.2)
    shoot(world, player, right=300)
    world.run(0.3)
    assert ticks(world)[-1].y == pytest.approx(300, abs=0.2)  # the newest of the two
    world.shoot(player, player.Pawn.Location + Vector(-1000, 0, 38))
    world.run(0.1)
    assert ticks(world)[-1].y == pytest.approx(300, abs=0.2)  # that one flies away
    assert ticks(world)[-1].flying == 3
    world.run(1)
    last = ticks(world)[-1]
    assert (last.shots, last.health, last.p) == (3, 100_000 - 81, False)


def test_the_learner_outlives_endless_rockets(world):
    player = world.join()
    for _ in range(40):
        shoot(world, player)
        world.run(0.2)
    world.run(1.2)
    assert ticks(world)[-1].health == 100_000 - 40 * 81
    assert world.game.PreventDeath(world.learner, player, None, Vector())


def test_the_collision_plane_turns_to_face_a_human_who_moves(world):
    player = world.join()
    world.run(0.1)
    player.Pawn.SetLocation(world.learner.Location + Vector(0, 1000, 0))
    world.shoot(player, world.learner.Location + Vector(-40, 0, 38))  # facing +Y, -X is right
    world.run(0.2)
    assert ticks(world)[-1].y == pytest.approx(40, abs=0.2)
    assert world.game.Learner.Focus is player.Pawn


def test_a_human_is_put_back_at_the_floors_edge_and_not_by_the_clock(world):
    body = world.join().Pawn
    start = body.Location
    body.SetLocation(start + Vector(0, 500, 0))
    world.run(NAMED["direct"].burst * NAMED["direct"].interval + 1)
    assert body.Location - start == Vector(0, 500, 0)
    body.SetLocation(start + Vector(0, 2100, 0))
    world.run(0.1)
    assert body.Location == start


def test_a_second_human_watches_until_the_first_leaves(world):
    first, second = world.join(), world.join()
    assert first.Pawn.Weapon
    assert second.Pawn is None
    assert second.view_target is world.learner
    assert not world.game.AllowBecomeActivePlayer(second)
    world.leave(first)
    assert world.game.AllowBecomeActivePlayer(second)


def test_a_human_can_only_watch_an_automatic_experiment():
    with daemon() as address, game(address, NAMED["direct"]) as world:
        player = world.join()
        world.run(1)
        world.leave(player)
        world.run(5)
    assert player.view_target is world.learner
    assert ticks(world)[-1].shots == 2


def test_a_humans_rockets_never_lock_on(world):
    world.shoot(world.join(), world.learner.Location, aimed_for=86_400)
    world.run(0.2)
    assert ticks(world)[-1].p


def test_a_human_cannot_throw_his_weapon_away(world):
    player = world.join()
    player.throw_weapon()
    assert player.Pawn.Weapon


def test_a_reset_does_not_kill_a_human_who_stands_on_the_learners_spot(world):
    body, spot = world.join().Pawn, world.learner.Location
    start = body.Location
    world.learner.SetLocation(spot + Vector(0, 2000, 0))  # past the edge
    body.SetLocation(spot)
    world.run(0.1)
    assert (body.Location, world.learner.Location) == (start, spot)


def test_a_human_who_comes_before_the_arena_is_built_is_put_into_it():
    with (
        daemon() as address,
        game(address, NAMED["direct"], "?bHuman=True", joined_early=True) as world,
    ):
        world.run(1)
    assert world.running
    assert (world.learner.Location - world.game.Attacker.Pawn.Location) == Vector(1350, 0, 0)
