"""Shows a fight to a dodge controller as if it were the dodge task."""

from collections.abc import Sequence

import numpy as np

from controllers.fighter.footwork import FREE
from controllers.jit import kernel
from controllers.loading.spec import Spec
from controllers.problem import DODGE_INPUTS, Floats, Integers, Problem, Records, Status
from controllers.state import Stateful

DODGE = Problem(
    low=(0, 0, -100, -100),
    high=(1, 1, 100, 100),
    actions=3,
    reward_scale=100.0,
    reward_neutral=-0.5,
    names=DODGE_INPUTS,
)
"""The dodge task's problem, so that a brain which was trained there fits."""

_SIDESTEPS = np.array([0, 1, -1])  # for idle, right and left
_MOVE_COST = 1.0
_TICK_SECONDS = 0.1


class Dodger(Stateful):
    """A dodge controller with a row for each fighter. It is paid as in the dodge task."""

    def __init__(self, spec: Spec, seeds: Sequence[int]) -> None:
        super().__init__()
        self.controller = spec.build(DODGE, seeds)
        self.agents, self.shared = len(seeds), self.controller.shared
        self.keep_part("controller", self.controller)
        self._health = self.keep("health", np.zeros((len(seeds), 2)))  # and armour
        self._did = self.keep("did", np.zeros(len(seeds), np.int64), below=len(_SIDESTEPS))

    def sidesteps(self, views: Records, status: Integers) -> Integers:
        """Takes in a tick. Returns each row's sidestep, which is `FREE` where no rocket nears."""
        rows = len(views)
        seen, rewards, own_status = np.zeros((rows, DODGE.inputs)), np.zeros(rows), status.copy()
        _observe(views, self._health, self._did, seen, rewards, own_status)
        threatened = seen[:, 0] > 0
        self._did[:] = self.controller.act(seen, rewards, self._did.copy(), own_status)
        return np.where(threatened, _SIDESTEPS[self._did], FREE)


@kernel
def _observe(
    views: Records, health: Floats, did: Integers, seen: Floats, rewards: Floats, status: Integers
) -> None:
    """Fills in the dodger's step. Each life is an episode."""
    for row in range(len(views)):
        view = views[row]
        if view.threat_present:
            seen[row, 0], seen[row, 1] = 1.0, view.threat_time * _TICK_SECONDS
            seen[row, 2], seen[row, 3] = view.threat_right, view.threat_up
        if health[row, 0] <= 0:
            status[row] = Status.FIRST.value
        elif status[row] != Status.FIRST.value:
            lost = max(0.0, health[row, 0] - view.health) + max(0.0, health[row, 1] - view.armour)
            rewards[row] = -lost - _MOVE_COST * (did[row] != 0)
            if view.health <= 0:
                status[row] = Status.TERMINATED.value
        health[row, 0], health[row, 1] = view.health, view.armour
