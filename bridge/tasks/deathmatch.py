"""The task `deathmatch`."""

from typing import Any

from typing_extensions import override

from tickbridge import Game, Task, controls, senses

LEVEL = """
S....S..r.S....S
.H............M.
..##...##...##..
..#R.S......a#..
m..............S
S....#.S..#.....
.....#....#...G.
..#....A.....#.g
g.#.....h....#..
.G...#....#.....
.....#..S.#....S
S..............m
..#a......S.R#..
..##...##...##..
.M............H.
S....S.r..S....S
"""


class Deathmatch(Task):
    """Win among 2 to 16 players, with weapons and items to pick up."""

    substeps = 4
    reward_scale = 2
    senses = (
        senses.Body(),
        senses.Weapons(),
        senses.Players(2),
        senses.Threat(),
        senses.Items(1, "weapon"),
        senses.Items(1, "ammunition"),
        senses.Items(1, "health"),
        senses.Items(1, "armour"),
        senses.Rays(8, labels=False),
    )
    controls = (
        controls.Walk(),
        controls.Strafe(),
        controls.Turn(),
        controls.Elevation(),
        controls.Fire(),
        controls.Jump(),
        controls.Weapon(),
    )

    def __init__(
        self,
        *,
        players: int = 4,
        learners: int = 1,
        opponent: Any = "regular",
        seconds: float = 60,
        level: str | None = None,
    ) -> None:
        if not 2 <= players <= 16:
            raise ValueError(f"players must be from 2 to 16, not {players}")
        self.players, self.learners = players, learners
        self.opponent, self.seconds, self.level = opponent, seconds, level or LEVEL

    @override
    def reward(self, game: Game) -> list[float]:
        return [
            (player.damage_dealt - player.damage_taken) / 100 + player.scored - player.died
            for player in game.players
        ]

    @override
    def metrics(self, game: Game) -> dict[str, list[int]]:
        return {
            "frags": [player.frags for player in game.players],
            "deaths": [player.deaths for player in game.players],
        }
