"""The task `gather`."""

import numpy as np
from typing_extensions import override

from tickbridge import Game, Kind, Task, controls, senses

LEVEL = "..............\n" * 7 + ".......S......\n" + "..............\n" * 6


class Gather(Task):
    """Stay alive on health packs while health drains."""

    senses = senses.Body(), senses.Items(3, "health"), senses.Rays(8, labels=False)
    controls = controls.Walk(), controls.Strafe(), controls.Turn()

    def __init__(
        self, *, packs: int = 5, drain: int = 10, seconds: float = 60, level: str | None = None
    ) -> None:
        if not 1 <= packs <= 64 or not 1 <= drain <= 100:
            raise ValueError("packs must be from 1 to 64, and drain from 1 to 100 a second")
        self.packs, self.drain = packs, drain
        self.seconds, self.level = seconds, level or LEVEL

    @override
    def reset(self, game: Game, rng: np.random.Generator) -> None:
        self.taken = 0
        game.player.set_health(75)  # at 100 he could pick up nothing
        for _ in range(self.packs):
            game.add_item("large_health", game.random_point())

    @override
    def step(self, game: Game) -> None:
        player = game.player
        if player.pickups:
            for item in game.items:
                if not item.present and item.kind == Kind.LARGE_HEALTH:
                    game.remove(item)
                    game.add_item("large_health", game.random_point())
        if game.frames % 10 == 9:  # once a second
            player.set_health(player.health - self.drain)

    @override
    def reward(self, game: Game) -> float:
        self.taken += game.player.pickups
        return game.player.pickups - game.player.died

    @override
    def terminated(self, game: Game) -> bool:
        return game.player.dead

    @override
    def metrics(self, game: Game) -> dict[str, float]:
        return {"packs": self.taken, "seconds": game.time}
