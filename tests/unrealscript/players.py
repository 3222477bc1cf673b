"""Controllers whose actions a test can foresee."""

import itertools

from bridge.dodge.wire import ACTIONS
from controllers import Controller


class Routine(Controller):
    """Performs the actions named in `steps`, such as right-right-idle, over and over."""

    def __init__(self, problem, seed, steps="right", period=0.1):
        super().__init__(problem, seed)
        self.period = period
        self._steps = itertools.cycle(steps.split("-"))

    def act(self, observation, reward):
        return ACTIONS.index(next(self._steps))


def routine(*steps, period=0.1):
    return f"{__name__}:Routine,steps={'-'.join(steps)},period={period}"
