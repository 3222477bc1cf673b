"""The task `aim`."""

import numpy as np
from typing_extensions import override

from tickbridge import Game, Task, controls, senses

LEVEL = "................\n" * 16
SHOOTER = 512, 224
WEST, EAST = 128, 896
TARGET_HEALTH = 1000


class Aim(Task):
    """Hit a moving target with rockets, which takes leading it."""

    players, learners = 2, 1
    level = LEVEL
    spawn_points = SHOOTER, (512, 700)
    senses = senses.Body(), senses.Players()
    controls = controls.Turn((0, 2, -2, 6, -6, 20, -20)), controls.Fire()

    def __init__(self, *, speed: float = 200, seconds: float = 20) -> None:
        if not 0 <= speed <= 300:
            raise ValueError(f"speed must be from 0 to 300, not {speed}")
        self.speed, self.seconds = speed, seconds

    @override
    def reset(self, game: Game, rng: np.random.Generator) -> None:
        shooter, target = game.players
        shooter.place(SHOOTER, yaw=rng.uniform(30, 150))
        shooter.arm("rocket_launcher", ammunition=round(10 * self.seconds))
        # The wall behind is too far off for a miss to hurt him.
        target.place((rng.uniform(WEST, EAST), rng.uniform(560, 720)), yaw=0)
        self.velocity = self.speed * rng.uniform(0.7, 1.3) * rng.choice([-1, 1])
        self.hits = 0

    @override
    def step(self, game: Game) -> None:
        target = game.players[1]
        if not WEST < target.x < EAST:
            self.velocity = abs(self.velocity) * (1 if target.x <= WEST else -1)
        target.press(forward=self.velocity)
        if target.health < TARGET_HEALTH:
            target.set_health(TARGET_HEALTH)

    @override
    def reward(self, game: Game) -> float:
        hit = game.player.damage_dealt > 0
        self.hits += hit
        return float(hit)

    @override
    def metrics(self, game: Game) -> dict[str, float]:
        return {"hits": self.hits}
