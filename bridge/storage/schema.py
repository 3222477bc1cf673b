"""The stored types, and the migrations from their earlier versions.

These are the file formats. Live classes may change freely; a change here needs a new version.
"""

from collections.abc import Callable
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Struct

from controllers.problem import State

VERSION = 2

Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[int, msgspec.Meta(ge=1)]
Migration = Callable[[dict[str, Any], State], None]
"""Turns a header and its arrays, in place, into those of the next version."""


class StoredProblem(Struct):
    """The stored form of a `Problem`."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    actions: Positive | tuple[Positive, ...]
    reward_scale: float
    reward_neutral: float
    names: tuple[str, ...]
    continuous: Count = 0
    action_names: tuple[str, ...] = ()


class StoredBrain(Struct):
    """The header of a brain."""

    controller: str
    problem: StoredProblem
    agents: Positive
    session_id: str
    ticks: Count
    version: int = 1


class StoredHello(Struct):
    """What is kept of a hello."""

    engine: str | None
    bot: str | None
    experiment: str | None
    task: str | None
    session: str | None
    seed: Count | None
    max_damage: float
    lockstep: bool
    human: bool
    agents: Positive
    problem: StoredProblem | None
    period: float | None


class StoredSetup(Struct):
    """The stored form of a `Setup`."""

    name: str
    id: str
    controller: str
    version: int
    seed: Count
    problem: StoredProblem
    hello: StoredHello
    kept: bool
    frozen_at: Count | None
    brain_file: str | None
    brain_revision: str | None
    from_memory: bool


class StoredSession(Struct):
    """The header of a saved session, and of each part of a recording."""

    setup: StoredSetup
    n: Count | None
    ticks: Count
    earlier_ticks: Count
    late: Count
    errors: Count
    finished: bool
    restart_due: bool


def _brain_from_1(header: dict[str, Any], arrays: State) -> None:
    """Version 2 only adds fields, whose defaults are what version 1 meant."""


def _session_from_1(header: dict[str, Any], arrays: State) -> None:
    setup = header["setup"]
    hello, vector = setup["hello"], setup["hello"].pop("vector")
    agents = vector["agents"] if vector else 1
    hello.update(task=None, period=None, agents=agents, problem=vector and setup["problem"])
    setup.update(version=1, brain_file=None, frozen_at=0 if setup.pop("frozen") else None)
    header.update(earlier_ticks=0, restart_due=False)
    arrays["actions"] = np.array(header.pop("actions"), np.int64)
    if vector:  # the sums of rewards and steps become the first point of the curve
        arrays["task.ended"] = arrays.pop("ended")
        arrays["task.returns"] = np.zeros((agents, 2))
        arrays["task.curves.clock"] = np.array([header["ticks"], max(1, header["ticks"])])
        arrays["task.curves.sums.reward"] = arrays.pop("totals").sum(axis=0, keepdims=True)


MIGRATIONS: dict[str, dict[int, Migration]] = {
    "brain": {1: _brain_from_1},
    "session": {1: _session_from_1},
}
"""For each kind of file, the migration from each earlier version."""
