"""What engines and the daemon say to each other, whatever the task."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from controllers.problem import Actions, Floats, Problem

VERSION = 1
MAX_NAME = 200
HUGE = 1e12
"""Rewards and inputs are cut to this size, so that no learner's sums overflow."""

Metrics = tuple[tuple[str, float], ...]
"""Named numbers. A name comes once for each episode that has it."""


@dataclass(frozen=True)
class Hello:
    """An engine's first message."""

    engine: str | None = None
    bot: str | None = None
    experiment: str | None = None
    task: str | None = None
    session: str | None = None
    seed: int | None = None
    max_damage: float = 100.0
    lockstep: bool = False
    human: bool = False
    agents: int = 1
    problem: Problem | None = None
    """The engine's own, which makes this a vector session."""
    period: float | None = None
    """The game seconds between ticks, where the task settles that."""
    token: str | None = field(default=None, repr=False)
    unknown: frozenset[str] = field(default=frozenset(), compare=False)
    """The attributes that mean nothing to us."""


class Ticks(NamedTuple):
    """One tick of all the agents of a vector session."""

    n: int
    rewards: Floats
    observations: Floats
    terminated: NDArray[np.bool_] | None = None
    truncated: NDArray[np.bool_] | None = None
    did: Actions | None = None
    metrics: Metrics = ()


@dataclass(frozen=True)
class Welcome:
    """The reply to a hello."""

    session: str
    controller: str
    seed: int
    period: float
    resumed: bool
    game_seed: int | None = None
    """For the engine's own draws, where `seed` would repeat those of an earlier experiment."""


class Answer(NamedTuple):
    """The reply to a tick."""

    n: int
    text: str
    """The action's name, or each agent's parts."""
    skipped: bool = False
    """Whether the learner had fallen behind, so that this only repeats its last choice."""


@dataclass(frozen=True)
class Scorecard:
    """How a learner has done in the experiment that it is playing."""

    measure: str
    """The name of what `overall`, `final` and `curve` give."""
    overall: float | None
    final: float | None
    metrics: dict[str, float]
    curve: tuple[float | None, ...]
    start: float
    span: float
    unit: str
    """Where the curve starts and how long each point is, in `s` or `ticks`."""


@dataclass(frozen=True)
class Result:
    """The reply to a bye."""

    ticks: int
    overall: float | None = None
    final: float | None = None
    metrics: Metrics = ()
    curve: tuple[float, ...] = ()


@dataclass(frozen=True)
class Error:
    """The reply to a message that is refused."""

    code: str
    message: str
