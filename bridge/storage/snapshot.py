"""A session at one moment: all that it takes to go on from there."""

from dataclasses import dataclass, replace
from typing import Self

import msgspec

from bridge.protocol.messages import Hello
from bridge.storage import container
from bridge.storage.brain import Brain, BrainHeader
from bridge.storage.schema import StoredSession
from controllers import Problem
from controllers.problem import State
from controllers.state import under


@dataclass(frozen=True)
class Setup:
    """What is settled when a session starts or resumes."""

    name: str
    id: str
    """Unique, whereas a name can be removed and used again."""
    controller: str
    seed: int
    problem: Problem
    hello: Hello
    """The latest, without its token."""
    kept: bool
    """Named or played by a human, and so never pruned."""
    frozen_at: int | None = None
    """The ticks after which it stopped learning, while it is frozen."""
    version: int = 1
    """The controller's."""
    brain_file: str | None = None
    """The `--brain` that it last played under, as a URI."""
    brain_revision: str | None = None
    """Of the brain that it started from."""
    from_memory: bool = False
    """Whether this connection took over the very learner of the last, not its saved state."""

    @property
    def frozen(self) -> bool:
        """Whether it plays without learning."""
        return self.frozen_at is not None

    def learned_until(self, ticks: int) -> int:
        """How far into a session of that many ticks its learner last changed."""
        return ticks if self.frozen_at is None else self.frozen_at


@dataclass(frozen=True)
class Progress:
    """How far a session has come. The fields are those of a live one."""

    setup: Setup
    n: int | None
    ticks: int
    earlier_ticks: int
    late: int
    errors: int
    finished: bool
    restart_due: bool


@dataclass(frozen=True)
class Snapshot:
    """A session's progress, with the arrays of its learner and its score."""

    progress: Progress
    arrays: State

    @classmethod
    def unpack(cls, data: bytes, origin: str) -> Self:
        """The inverse of `pack`, also for what an earlier release packed."""
        stored, arrays = container.unpack("session", data, StoredSession, origin)
        return cls(msgspec.convert(stored, Progress, from_attributes=True), arrays)

    def pack(self) -> container.Chunks:
        """Its stored form."""
        stored = msgspec.convert(self.progress, StoredSession, from_attributes=True)
        return container.pack("session", stored, self.arrays)

    @property
    def size(self) -> int:
        """The bytes of its arrays."""
        return sum(array.nbytes for array in self.arrays.values())

    def renamed(self, name: str) -> Self:
        """The same, as another session."""
        setup = replace(self.progress.setup, name=name, id=name)
        return replace(self, progress=replace(self.progress, setup=setup))

    def brain(self) -> Brain:
        """Its learner."""
        setup, ticks = self.progress.setup, self.progress.ticks
        header = BrainHeader(
            setup.controller, setup.problem, setup.hello.agents, setup.id, ticks, setup.version
        )
        return Brain(header, under("learner", self.arrays))
