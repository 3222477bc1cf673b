"""A brain: a learner in a file of its own."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import msgspec

from bridge.storage import container
from bridge.storage.container import StorageError
from bridge.storage.files import write_atomically
from bridge.storage.schema import StoredBrain
from controllers import BatchController, ControllerError, Problem
from controllers.parameters import whole
from controllers.problem import State
from controllers.state import of_agent, restore_but_generators

MAX_FILE = 4 << 30


@dataclass(frozen=True)
class BrainHeader:
    """What a brain says of itself."""

    controller: str
    problem: Problem
    agents: int
    session_id: str
    ticks: int
    """The session that saved it, and how far that had come."""
    version: int = 1
    """The controller's."""

    @property
    def revision(self) -> str:
        """What tells this state of a brain from all others."""
        return f"{self.session_id}/{self.ticks}"


@dataclass(frozen=True)
class Brain:
    """A saved learner: its controller and problem, and all its arrays."""

    header: BrainHeader
    state: State

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """The brain in a file, of this release or an earlier one."""
        path = Path(path)
        if not path.is_file():
            raise StorageError(
                f"There is no brain file {path}; make one with train, serve or sessions export."
            )
        if path.stat().st_size > MAX_FILE:
            raise StorageError(f"{path} is over the limit of {MAX_FILE} bytes; check the name.")
        stored, state = container.unpack("brain", path.read_bytes(), StoredBrain, str(path))
        return cls(msgspec.convert(stored, BrainHeader, from_attributes=True), state)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Replaces the file in one step."""
        stored = msgspec.convert(self.header, StoredBrain, from_attributes=True)
        write_atomically(Path(path), *container.pack("brain", stored, self.state))

    def digest(self) -> str:
        """The SHA-256 of what it has learned, which stays the same in any format of file."""
        digest = hashlib.sha256(self.header.controller.encode())
        for name, array in sorted(self.state.items()):
            digest.update(name.encode() + array.tobytes())
        return digest.hexdigest()

    def agent(self, index: int) -> Self:
        """The brain of one of its independent agents."""
        agents = self.header.agents
        state = of_agent(self.state, whole("agent", index, 0, agents - 1), agents)
        header = replace(self.header, agents=1, session_id=f"{self.header.session_id}:{index}")
        return replace(self, header=header, state=state)

    def copy_into(self, controller: BatchController) -> None:
        """Has a controller go on exactly where this one stopped."""
        self._check_fit(controller)
        controller.restore(self.state)

    def start(self, controller: BatchController) -> None:
        """Makes a new controller a copy of this one, which draws from its own seeds."""
        self._check_fit(controller)
        restore_but_generators(controller, self.state)

    def check_problem(self, problem: Problem) -> None:
        """Refuses a problem on which what it has learned means nothing."""
        if contrast := self.header.problem.contrast(problem):
            raise ControllerError(
                f"The brain was made for another problem: {contrast}; "
                "use the task and --actions that it learned with, or another brain."
            )

    def _check_fit(self, controller: BatchController) -> None:
        self.check_problem(controller.problem)
        agents = self.header.agents
        if not controller.shared and agents not in (1, controller.agents):
            raise ControllerError(
                f"The brain holds {agents} independent agents, so it cannot start "
                f"{controller.agents}; pick one, from 0 to {agents - 1}, "
                "with --controller FILE.brain,agent=0."
            )


def starting_brain(path: Path | None, *, frozen: bool) -> Brain | None:
    """A brain that is to be saved to need not exist yet."""
    return Brain.read(path) if path and (frozen or path.exists()) else None
