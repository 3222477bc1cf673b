"""What a learner that has fallen behind must still be shown of the ticks that it has skipped."""

from collections.abc import Iterator

import numpy as np

from bridge.env import Step
from bridge.storage.container import damaged
from controllers import Problem, Status
from controllers.problem import State

MAX_STEPS = 16
"""Where episodes are too short for a backlog to shrink to fewer, skipping saves nothing."""


class Backlog:
    """Skipped steps, merged into as few as keep every reward, and each episode's start and end.

    Each agent's rows are merged on their own, so episodes need not end at the same tick.
    """

    def __init__(self) -> None:
        self.steps: list[Step] = []

    def worth_skipping(self, step: Step) -> bool:
        """Whether any agent's row could be merged into a later one."""
        return not step.status.all() and len(self.steps) < MAX_STEPS

    def add(self, step: Step) -> None:
        """Takes a copy of the newest step."""
        self.steps.append(Step(*map(np.array, step)))
        observations, rewards, did, status = map(np.array, zip(*self.steps, strict=True))
        mergeable = (status[:-1] == Status.STEP) & (status[1:] != Status.FIRST)
        if not mergeable.any(axis=0).all():
            return
        dropped, agents = mergeable.argmax(axis=0), np.arange(len(step.status))
        rewards[dropped + 1, agents] += rewards[dropped, agents]
        self.steps = [
            Step(*(a[i + (i >= dropped), agents] for a in (observations, rewards, did, status)))
            for i in range(len(mergeable))
        ]

    def drain(self) -> Iterator[Step]:
        """Gives the steps up, the oldest first."""
        while self.steps:
            yield self.steps.pop(0)

    def state(self) -> State:
        """Each part of the steps, stacked. An empty backlog has no arrays."""
        return dict(zip(Step._fields, map(np.array, zip(*self.steps, strict=True)), strict=False))

    def restore(self, state: State, problem: Problem, agents: int, origin: str) -> None:
        """Takes back what `state` gave. Kernels do not check indices, so this does."""
        if not state:
            return
        try:
            self.steps = [
                Step(*parts) for parts in zip(*(state[name] for name in Step._fields), strict=True)
            ]
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(origin) from error
        for observations, rewards, did, status in self.steps:
            if (
                observations.shape != (agents, problem.inputs)
                or not rewards.shape == status.shape == (agents,)
                or problem.read_actions(did, agents) is None
            ):
                raise damaged(origin)
