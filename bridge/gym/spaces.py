"""A problem's observations and actions as Gymnasium's spaces."""

from typing import Any

import numpy as np
from gymnasium import spaces

from bridge.env import Environment
from controllers import Problem


def observation_space(environment: Environment) -> spaces.Box:
    """A box with the inputs' true bounds."""
    low, high = environment.bounds
    return spaces.Box(low.astype(np.float32), high.astype(np.float32), dtype=np.float32)


def action_space(problem: Problem) -> spaces.Space[Any]:
    """`Discrete`, `MultiDiscrete`, `Box`, or for parts of both kinds a `Tuple` of the last two."""
    if problem.one_choice:
        return spaces.Discrete(problem.discrete[0])
    discrete = spaces.MultiDiscrete(np.array(problem.discrete)) if problem.discrete else None
    if discrete is not None and not problem.continuous:
        return discrete
    continuous = spaces.Box(-1, 1, (problem.continuous,), np.float32)
    return continuous if discrete is None else spaces.Tuple((discrete, continuous))


def parts_of(problem: Problem, action: Any) -> Any:
    """An action of `action_space`, or a batch of them, with its parts side by side."""
    if problem.discrete and problem.continuous and isinstance(action, tuple) and len(action) == 2:
        return np.hstack(action)
    return action
