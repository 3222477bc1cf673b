"""The loop that joins a learner to a world."""

import math
from collections.abc import Callable, Mapping

from controllers.errors import ControllerError
from controllers.mdp.learner import Learner
from controllers.mdp.world import World


def run_trial(
    world: World, learner: Learner, most_steps: int, on_step: Callable[[], None] | None = None
) -> int:
    """Runs to a terminal state, or is cut short after `most_steps`. Gives the steps taken."""
    actions = range(learner.task.actions)
    state, reward, terminal = world.reset()
    steps = 0
    while not (terminal or world.finished) and steps < most_steps:
        action = learner.act(state, reward)
        if action not in actions:
            raise ControllerError(
                f"{type(learner).__name__}.act gave {action!r}; "
                f"it must give an action from 0 to {actions[-1]}."
            )
        state, reward, terminal = world.step(int(action))
        steps += 1
        if on_step:
            on_step()
    learner.end_trial(state, reward, terminal)
    return steps


def rms_error(estimates: Mapping[int, float], truth: Mapping[int, float]) -> float:
    """Over the states of `truth`. A state without an estimate counts as 0."""
    found = [estimates.get(state, 0.0) for state in truth]
    return math.dist(found, list(truth.values())) / math.sqrt(len(truth))
