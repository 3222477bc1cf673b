"""Small tasks, and a way to play them by the names of inputs and action parts."""

import contextlib

import numpy as np

from tickbridge import Task, controls, senses


class Blank(Task):
    level = "S.......S\n" + ".........\n" * 4
    senses = (senses.Body(),)
    controls = (controls.Walk(),)

    def reward(self, game):
        return 0


def task(**body):
    return type("Mine", (Blank,), body)()


class Playing:
    def __init__(self, environment):
        self.environment, self.problem = environment, environment.problem
        self.step = environment.reset(range(environment.games))
        self.game = environment.game()

    def __getitem__(self, name):
        """The first row's input."""
        return self.step.observations[0, self.problem.names.index(name)]

    def act(self, frames=1, **parts):
        """Every row does the same."""
        row = [parts.pop(name, 0) for name in self.problem.action_names]
        assert not parts
        actions = self.problem.read_actions(
            np.tile(row, (self.environment.rows, 1)), self.environment.rows
        )
        if self.problem.one_choice:
            actions = np.full(self.environment.rows, row[0])
        for _ in range(frames):
            self.step = self.environment.step(actions)
        return self.step


@contextlib.contextmanager
def playing(games=1, **body):
    with task(**body).open(games) as environment:
        yield Playing(environment)
