"""A session at one moment: all that it takes to go on from there."""

from dataclasses import dataclass, replace
from typing import Self

from bridge.protocol.messages import Hello
from bridge.storage import container
from bridge.storage.brain import Brain, BrainHeader
from controllers import Problem
from controllers.problem import State
from controllers.state import under


@dataclass(frozen=True)
class Setup:
    """What is settled when a session starts."""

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
    frozen: bool = False
    brain_revision: str | None = None
    """Of the brain that it started from."""
    from_memory: bool = False
    """Whether this connection took over the very learner of the last, not its saved state."""


@dataclass(frozen=True)
class Progress:
    setup: Setup
    n: int | None
    actions: tuple[int, ...]
    """The last tick's number and answer."""
    ticks: int
    late: int
    errors: int
    finished: bool
    fitness: float | None


@dataclass(frozen=True)
class Snapshot:
    progress: Progress
    arrays: State

    @classmethod
    def unpack(cls, data: bytes, origin: str) -> Self:
        return cls(*container.unpack("session", data, Progress, origin))

    def pack(self) -> bytes:
        return container.pack("session", self.progress, self.arrays)

    def renamed(self, name: str) -> Self:
        setup = replace(self.progress.setup, name=name, id=name)
        return replace(self, progress=replace(self.progress, setup=setup))

    def brain(self) -> Brain:
        setup = self.progress.setup
        header = BrainHeader(
            setup.controller, setup.problem, setup.hello.agents, setup.id, self.progress.ticks
        )
        return Brain(header, under("learner", self.arrays))
