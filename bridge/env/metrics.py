"""Named numbers for episodes."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

import numpy as np

from bridge.env.environment import Episode, Step
from controllers.jit import kernel
from controllers.problem import Floats, Integers, Status


class Returns:
    """Each row's sum of rewards and number of steps, in the episode that is under way."""

    def __init__(self, rows: int) -> None:
        self.totals = np.zeros((rows, 2))

    def add(self, step: Step) -> list[Episode]:
        """Counts a step, and gives the episodes that it ends, with their `return` and `length`."""
        if not _add(step.rewards, step.status, self.totals):
            return []
        ended = np.flatnonzero(step.status >= Status.TERMINATED)
        return [
            Episode(row, {"return": total, "length": length})
            for row, (total, length) in zip(
                ended.tolist(), self.totals[ended].tolist(), strict=True
            )
        ]


def means(episodes: Iterable[Episode]) -> dict[str, float]:
    """Each metric's mean over the episodes that have it."""
    values = defaultdict(list)
    for episode in episodes:
        for name, value in episode.metrics.items():
            values[name].append(value)
    return {name: fmean(found) for name, found in values.items()}


@kernel
def _add(rewards: Floats, status: Integers, totals: Floats) -> bool:
    ends = False
    for row in range(len(status)):
        if status[row] == Status.FIRST.value:
            totals[row, 0] = totals[row, 1] = 0.0
        else:
            totals[row, 0] += rewards[row]
            totals[row, 1] += 1.0
        ends = ends or status[row] >= Status.TERMINATED.value
    return ends
