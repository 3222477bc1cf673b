"""The task `duel`."""

import math
from typing import Any

from typing_extensions import override

from tickbridge import Avatar, Game, Task, controls, senses

LEVEL = """
S....S.....S
............
..##....#...
..#.....#...
........#...
S...........
...........S
...#........
...#.....#..
...#....##..
............
S.....S....S
"""
CAUTION = 1.5
"""What a wound or a death costs, beside what dealing it earns. An even trade wins no duel."""
LOOKING_AWAY = 0.02
"""The cost of a step with the enemy abeam or behind. Hits alone are too rare to teach turning."""
AHEAD, ABEAM = 10, 90


class Duel(Task):
    """Beat one opponent in a room with cover."""

    players = 2
    substeps = 4
    reward_scale = 2
    controls = (
        controls.Walk(),
        controls.Strafe(),
        controls.Turn(),
        controls.Elevation(),
        controls.Fire(),
    )

    def __init__(
        self,
        *,
        opponent: Any = "regular",
        learners: int = 1,
        weapon: str = "rocket_launcher",
        seconds: float = 60,
        level: str | None = None,
    ) -> None:
        self.opponent, self.learners, self.weapon = opponent, learners, weapon
        self.seconds, self.level = seconds, level or LEVEL
        self.senses = (
            senses.Body(),
            senses.Weapons([weapon]),
            senses.Players(),
            senses.Threat(),
            senses.Rays(8, labels=False),
            senses.LastSeen(),
        )

    @override
    def spawn(self, game: Game, player: Avatar) -> None:
        player.arm(self.weapon, ammunition=round(10 * self.seconds))  # more than he can fire

    @override
    def step(self, game: Game) -> None:
        for player in game.players:
            if player.pickups:  # of a dropped weapon, which cuts his ammunition to the game's limit
                self.spawn(game, player)

    @override
    def reward(self, game: Game) -> list[float]:
        first, second = game.players
        towards = math.degrees(math.atan2(second.y - first.y, second.x - first.x))
        return [_reward(first, towards), _reward(second, towards + 180)]

    @override
    def metrics(self, game: Game) -> dict[str, list[int]]:
        return {
            "frags": [player.frags for player in game.players],
            "deaths": [player.deaths for player in game.players],
        }


def _reward(player: Avatar, enemy_yaw: float) -> float:
    astray = abs((enemy_yaw - player.yaw + 180) % 360 - 180)
    looking_away = (min(max(astray, AHEAD), ABEAM) - AHEAD) / (ABEAM - AHEAD)
    won: float = player.damage_dealt / 100 + player.scored
    lost: float = player.damage_taken / 100 + player.died
    return won - CAUTION * lost - LOOKING_AWAY * looking_away
