"""What engines and the daemon say to each other."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

VERSION = 1
MAX_NAME = 200
ACTIONS = ("idle", "right", "left", "forward", "back", "jump", "duck", "fire")
UNSAID = -1
"""The value of `did` where the engine left it out."""


@dataclass(frozen=True)
class Vector:
    """The problem that an engine brings of its own."""

    agents: int
    actions: int
    low: tuple[float, ...]
    high: tuple[float, ...]
    reward_scale: float = 1.0
    reward_neutral: float = 0.0


@dataclass(frozen=True)
class Hello:
    engine: str | None = None
    bot: str | None = None
    experiment: str | None = None
    session: str | None = None
    seed: int | None = None
    max_damage: float = 100.0
    lockstep: bool = False
    human: bool = False
    vector: Vector | None = None
    token: str | None = field(default=None, repr=False)

    @property
    def agents(self) -> int:
        return self.vector.agents if self.vector else 1


class Tick(NamedTuple):
    n: int
    time: float
    shots: int
    health: float
    did: int = UNSAID
    p: bool = False
    """Whether a projectile approaches."""
    t: float = 0.0
    y: float = 0.0
    z: float = 0.0
    vz: float = 0.0
    crouching: bool = False
    jumping: bool = False


class Ticks(NamedTuple):
    n: int
    rewards: NDArray[np.float64]
    observations: NDArray[np.float64]
    terminated: NDArray[np.int64] | None
    truncated: NDArray[np.int64] | None
    did: NDArray[np.int64] | None


@dataclass(frozen=True)
class Bye:
    pass


@dataclass(frozen=True)
class Welcome:
    session: str
    controller: str
    seed: int
    period: float
    resumed: bool


class Action(NamedTuple):
    n: int
    do: int


@dataclass(frozen=True)
class Result:
    ticks: int
    overall: float | None = None
    final: float | None = None


@dataclass(frozen=True)
class Error:
    code: str
    message: str
