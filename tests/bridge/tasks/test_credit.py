"""Damage and frags go to whoever earned them."""

import math

import numpy as np
import pytest

from tests.bridge.tasks.support import playing
from tickbridge import controls

HALL = "S.S.S" + "." * 20 + "\n" + ("." * 25 + "\n") * 2


def scene(reset, players=3, **body):
    """Player 0 fires when told to, and `reset` steers the others."""
    body = {"level": HALL, "controls": [controls.Fire()]} | body
    return playing(players=players, learners=1, reset=lambda _, game, rng: reset(game), **body)


def line_up(game, weapon, *places):
    for player, at in zip(game.players, places, strict=True):
        player.place(at, 0)
    game.player.arm(weapon, 1)


def test_a_slug_through_two_players_is_the_shooters_both_times():
    with scene(lambda game: line_up(game, "railgun", (100, 96), (300, 96), (500, 96))) as play:
        while not play.game.players[2].died:
            play.act(fire=1)
            assert play.game.time < 3
        assert [(p.scored, p.damage_dealt, p.attacker) for p in play.game.players] == [
            (2, 200, -1),
            (0, 0, 0),
            (0, 0, 0),
        ]


def test_a_rocket_is_the_shooters_whether_it_hits_or_is_run_into():
    def reset(game):
        line_up(game, "rocket_launcher", (100, 96), (1300 + 12 * game.number, 96))
        game.players[1].press(forward=-300)

    with scene(reset, players=2, games=8) as play:
        dealt = np.zeros(8)
        for _ in range(35):
            play.act(fire=1)
            for number in range(8):
                shooter, target = play.environment.game(number).players
                dealt[number] += shooter.damage_dealt
                assert (target.attacker == 0) == (target.damage_taken > 0)
        assert dealt.tolist() == [100] * 8


def test_splash_that_a_wall_stops_is_no_attack():
    def reset(game):
        line_up(game, "rocket_launcher", (32, 32), (465, 32))

    with scene(reset, players=2, level="S.....#S\n") as play:
        while not play.game.explosions:
            play.act(fire=1)
            assert play.game.time < 4
        assert (play.game.players[1].health, play.game.players[1].attacker) == (100, -1)


@pytest.mark.parametrize("delay", [0, 3, math.inf])
def test_a_rocket_that_outlives_its_shooter_earns_his_frag(delay):
    def reset(game):
        line_up(game, "rocket_launcher", (100, 96), (1500, 96))

    def spawn(self, game, player):
        player.place((32, 32 + 128 * player.index))

    with scene(reset, players=2, respawn_seconds=delay, spawn=spawn) as play:
        shooter, target = play.game.players
        while not play.game.projectiles:
            play.act(fire=1)
        shooter.set_health(0)
        while not target.died:
            play.act()
            assert play.game.time < 6
        assert (shooter.scored, shooter.frags, shooter.deaths) == (1, 0, 1)


def test_a_power_shields_cells_are_not_armour():
    def reset(game):
        for item in "jacket_armour", "cells", "power_shield":
            game.player.give(item)

    with scene(reset, players=1) as play:
        for _ in range(20):
            play.act()
            assert (play.game.player.armour, play.game.player.damage_taken) == (25, 0)
