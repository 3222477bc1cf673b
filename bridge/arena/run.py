"""An experiment in process, with no socket between arena and learner."""

import numpy as np

from bridge.arena.rules import Arena
from bridge.dodge.score import Score
from bridge.dodge.task import DodgeTask
from controllers import BatchController, Problem
from controllers.problem import Integers


class Run:
    """Starts at the first tick. `task` holds the present observations and rewards."""

    def __init__(self, arena: Arena, problem: Problem, period: float) -> None:
        agents, game = len(arena.physics.scenes), arena.physics.game
        self.arena = arena
        self.task = DodgeTask(
            problem, agents, game.max_damage, seconds_kept=arena.experiment.duration
        )
        self.steps_left = arena.ticks(period) - 1
        self._frames = arena.frames_per_tick(period)
        arena.sense(self.task.ticks, np.zeros(agents, np.int64))
        self.task.observe(follows=False)

    def step(self, actions: Integers) -> None:
        self.arena.advance(actions, self._frames)
        self.arena.sense(self.task.ticks, actions)
        self.task.observe(follows=True)
        self.steps_left -= 1


def play(arena: Arena, controller: BatchController) -> list[Score]:
    """Runs the whole experiment, and scores each agent."""
    run = Run(arena, controller.problem, controller.period)
    actions = controller.act(*run.task.step)
    while run.steps_left:
        run.step(actions)
        actions = controller.act(*run.task.step)
    return [run.task.score(agent) for agent in range(controller.agents)]
