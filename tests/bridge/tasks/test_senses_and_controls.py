import math

import numpy as np
import pytest

from tests.bridge.tasks.support import playing
from tickbridge import Kind, controls, senses

Category = senses.Category
WALLED = "S...#...S\n" + ".........\n" * 4
HERE = 96, 96


def placing(*places):
    def reset(self, game, rng):
        for player, (at, yaw) in zip(game.players, places, strict=True):
            player.place(at, yaw)

    return reset


def test_each_control_moves_the_body_its_way():
    listed = [
        getattr(controls, name)() for name in ("Walk", "Strafe", "Turn", "Look", "Jump", "Crouch")
    ]
    with playing(controls=listed, reset=placing((HERE, 0))) as play:
        player = play.game.player
        play.act(walk=1)
        assert (player.x, play["velocity_forward"]) == (126, 0.3)
        play.act(4, strafe=2)
        assert (player.y > 190, play["velocity_right"]) == (True, pytest.approx(-0.3, abs=0.02))
        play.act(2, turn=5, look=3)
        assert player.yaw % 360 == pytest.approx(300, abs=0.02)
        assert math.degrees(play["elevation"]) == pytest.approx(16, abs=0.02)
        play.act(crouch=1)
        assert play["crouched"]
        grounded = [(play.act(jump=1), play["on_ground"])[1] for _ in range(24)]
        assert 2 <= np.count_nonzero(np.diff(grounded) == 1) <= 4  # held, he jumps again and again


def test_continuous_parts_follow_the_discrete_ones():
    listed = [
        controls.Turn(continuous=True, limit=40),
        controls.Walk((0, 150)),
        controls.Elevation(continuous=True),
    ]
    with playing(controls=listed, reset=placing((HERE, 0))) as play:
        assert play.problem.action_names == ("walk", "turn", "elevation")
        assert (play.problem.discrete, play.problem.continuous) == ((2,), 2)
        play.act(2, walk=1, turn=-0.25, elevation=-0.5)
        assert (play.game.player.yaw, play.game.player.pitch) == pytest.approx((20, 15), abs=0.02)


def test_weapons_are_chosen_and_use_up_their_ammunition():
    def spawn(self, game, player):
        player.give("railgun")
        player.arm("machinegun", 20)

    body = {"controls": [controls.Fire(), controls.Weapon()], "spawn": spawn}
    with playing(senses=[senses.Body(), senses.Weapons()], **body) as play:
        play.act(20)
        assert (play["machinegun.held"], play["railgun.ammunition"]) == (1, 0.2)
        play.act(5, fire=1)
        assert play["machinegun.ammunition"] == 0.3
        play.act(20, weapon=4)  # which he lacks
        assert (play["machinegun.held"], play["rocket_launcher.ammunition"]) == (1, 0)
        play.act(20, weapon=3)
        assert play.game.player.weapon == Kind.RAILGUN


@pytest.mark.parametrize("weapon", ["rocket_launcher", "railgun", "machinegun"])
def test_a_weapon_fires_just_when_reload_says_that_it_can(weapon):
    def spawn(self, game, player):
        player.arm(weapon, 200)
        player.set_health(10_000)

    with playing(controls=[controls.Fire()], spawn=spawn) as play:
        player = play.game.player
        play.act(10)
        for pressed in np.random.default_rng(0).random(150) < 0.4:
            ready, before = play["reload"] == 0, player.ammunition
            play.act(fire=int(pressed))
            assert (player.ammunition < before) == (pressed and ready)
        assert player.ammunition < 195


def test_others_are_sensed_relative_to_the_player_and_only_in_sight():
    body = {
        "level": WALLED,
        "players": 2,
        "learners": 1,
        "reset": placing((HERE, 90), ((396, 96), 180)),
    }
    with playing(senses=[senses.Players(2), senses.Players(fov=90, name="ahead")], **body) as play:
        other = play.game.players[1]
        names = "visible", "distance", "sin", "cos", "bearing", "facing"
        assert [play[f"player0.{n}"] for n in names] == pytest.approx(
            [1, 0.3, 1, 0, 1, 1], abs=1e-3
        )
        assert play["player1.visible"] == play["ahead0.visible"] == 0
        other.press(forward=200)
        play.act(2)
        assert play["player0.velocity_right"] == pytest.approx(-0.2)
        play.game.player.place((96, 288), 0)
        other.place((480, 288))
        assert not play.act().observations.any()


def test_the_last_sighting_stays_where_it_was_and_fades_until_the_episode_ends():
    body = {"level": WALLED, "players": 2, "learners": 1}
    hidden = placing(((96, 288), 0), ((480, 288), 0))
    with playing(senses=[senses.LastSeen()], reset=hidden, **body) as play:
        me, other = play.game.players
        assert not play.step.observations.any()
        other.place((196, 288))
        assert play.act().observations[0] == pytest.approx([1, 0.1, 0, 1, 0], abs=1e-3)
        other.place((480, 288))
        me.place((96, 288), 90)
        assert play.act(2).observations[0] == pytest.approx([0.95**2, 0.1, 1, 0, 1], abs=1e-3)
        play.environment.end_episodes([0])
        assert not play.act().observations.any()


def test_items_are_sensed_nearest_first_while_they_are_there():
    listed = [senses.Items(2), senses.Items(1, "armour"), senses.Items(1, "railgun")]
    with playing(level="S.A.H#G\n", senses=listed, reset=placing(((32, 32), 0))) as play:
        assert [play[n] for n in ("item0.armour", "item1.health", "railgun0.visible")] == [1, 1, 0]
        assert (play["armour0.distance"], play["item1.distance"]) == pytest.approx((0.128, 0.256))
        pickups = sum((play.act(walk=1), play.game.player.pickups)[1] for _ in range(5))
        assert (pickups, play.game.player.armour, play["armour0.visible"]) == (1, 50, 0)
        assert [item.present for item in play.game.items].count(False) == 1
        play.environment.end_episodes([0])
        play.act()
        assert (play.game.player.armour, play["armour0.visible"]) == (0, 1)


def test_a_threat_tells_when_and_where_a_rocket_will_pass():
    body = {"players": 2, "learners": 1, "reset": placing((HERE, 0), ((540, 136), 180))}
    with playing(senses=[senses.Threat(), senses.Projectiles()], **body) as play:
        other = play.game.players[1]
        other.arm("rocket_launcher", 1)
        other.press(fire=1)
        while not play["threat.present"]:
            assert play.act().status == 0
        (rocket,) = play.game.projectiles
        assert (rocket.kind, rocket.owner) == (Kind.ROCKET, 1)
        expected = {"time": (rocket.x - 96) / 650, "right": -0.04, "up": 0, "sin": 0, "cos": 1}
        assert {n: play[f"threat.{n}"] for n in expected} == pytest.approx(expected, abs=1e-3)
        assert play["projectile0.velocity_forward"] == pytest.approx(-0.65)


def test_rays_go_clockwise_and_say_what_they_hit():
    def reset(self, game, rng):
        placing((HERE, 0), ((400, 96), 0))(self, game, rng)
        game.add_item("large_health", (96, 211))

    listed = [senses.Rays(4, reach=500), senses.Rays(1, reach=400, labels=False, name="wall")]
    with playing(senses=listed, players=2, reset=reset) as play:
        distances, labels = play.step.observations[0, :8].reshape(2, 4)
        assert distances == pytest.approx([0.288, 0.096, 0.096, 0.1], abs=1e-3)
        assert labels.tolist() == [Category.PLAYER, Category.WALL, Category.WALL, Category.HEALTH]
        assert play["wall0.distance"] == 0.4


def test_rows_of_rays_are_a_camera_that_tilts():
    body = {"players": 2, "learners": 1, "reset": placing((HERE, 0), ((250, 136), 0))}
    with playing(senses=[senses.Rays(32, 24)], controls=[controls.Look()], **body) as play:

        def figure():
            depth, labels = play.step.observations[0].reshape(2, 24, 32)
            assert depth[labels == Category.PLAYER] == pytest.approx(0.15, abs=0.02)
            return np.argwhere(labels == Category.PLAYER).mean(axis=0)

        row, column = figure()
        assert (row, column) == pytest.approx((13.5, 11.3), abs=0.7)  # low, and to the left
        play.act(2, look=4)
        assert figure()[0] == pytest.approx(row - 16 * math.tan(math.radians(16)), abs=1)


def test_users_write_senses_and_controls_of_their_own():
    class North(senses.Sense):
        inputs = {"north": (0, 320)}  # noqa: RUF012

        def read(self, games):
            return games.players["y"]

    class Doubled(senses.Body):
        def read(self, games):
            return 2 * super().read(games)

    class Dash(controls.Control):
        name, choices = "dash", (0, 1)

        def apply(self, games, values):
            games.keys["forward"] += 300 * values

    body = {"controls": [Dash()], "reset": placing((HERE, 90))}
    with playing(3, senses=[North(), Doubled()], **body) as play:
        assert play.act(2, dash=1).observations[:, :2].tolist() == [[156, 2]] * 3
