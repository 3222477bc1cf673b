"""A brain: a learner in a file of its own."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from bridge.dodge.task import BASIC_ACTIONS, dodge_problem
from bridge.storage import container
from bridge.storage.container import StorageError
from bridge.storage.files import write_atomically
from controllers import BatchController, ControllerError, Problem, Spec
from controllers.loading.spec import DEFAULT, for_stored
from controllers.parameters import whole
from controllers.problem import State
from controllers.state import of_agent, restore_but_generators

MAX_FILE = 4 << 30


@dataclass(frozen=True)
class BrainHeader:
    controller: str
    problem: Problem
    agents: int
    session_id: str
    ticks: int
    """The session that saved it, and how far that had come."""

    @property
    def revision(self) -> str:
        return f"{self.session_id}/{self.ticks}"


@dataclass(frozen=True)
class Brain:
    header: BrainHeader
    state: State

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise StorageError(
                f"There is no brain file {path}; make one with serve, play or sessions export."
            )
        if path.stat().st_size > MAX_FILE:
            raise StorageError(f"{path} is over the limit of {MAX_FILE} bytes; check the name.")
        return cls(*container.unpack("brain", path.read_bytes(), BrainHeader, str(path)))

    def write(self, path: Path) -> None:
        write_atomically(path, container.pack("brain", self.header, self.state))

    def agent(self, index: int) -> Self:
        """The brain of one of its independent agents."""
        agents = self.header.agents
        state = of_agent(self.state, whole("agent", index, 0, agents - 1), agents)
        return replace(self, header=replace(self.header, agents=1), state=state)

    def copy_into(self, controller: BatchController) -> None:
        """Has a controller go on exactly where this one stopped."""
        self._check_fit(controller)
        controller.restore(self.state)

    def start(self, controller: BatchController) -> None:
        """Makes a new controller a copy of this one, which draws from its own seeds."""
        self._check_fit(controller)
        restore_but_generators(controller, self.state)

    def _check_fit(self, controller: BatchController) -> None:
        ours, theirs, agents = self.header.problem, controller.problem, self.header.agents
        if not ours.fits(theirs):
            raise ControllerError(
                f"The brain was made for another problem: {ours.contrast(theirs)}; "
                "use the task and --actions that it learned with, or another brain."
            )
        if not controller.shared and agents not in (1, controller.agents):
            raise ControllerError(
                f"The brain holds {agents} independent agents, so it cannot start "
                f"{controller.agents}; pick one, from 0 to {agents - 1}, "
                "with --controller FILE.brain,agent=0."
            )


def starting_brain(path: Path | None, *, frozen: bool) -> Brain | None:
    """A brain that is to be saved to need not exist yet."""
    return Brain.read(path) if path and (frozen or path.exists()) else None


def choose_learner(
    controller: str | None, actions: int | None, brain: Brain | None
) -> tuple[Spec, int]:
    """Settles `--controller` and `--actions`, which default to the brain's and must fit it."""
    spec = None if controller is None else Spec.parse(controller)
    if brain is None:
        spec = spec or Spec.parse(DEFAULT)
        spec.check()
        return spec, dodge_problem(BASIC_ACTIONS if actions is None else actions).discrete[0]
    spec, problem = for_stored(brain.header.controller, spec, "The brain"), brain.header.problem
    if actions is None:
        actions = problem.discrete[0] if problem.is_dodge else BASIC_ACTIONS
    dodge = dodge_problem(actions)
    if brain.header.agents == 1:
        brain.copy_into(spec.build(dodge if problem.is_dodge else problem, [0]))
    spec.check()
    return spec, actions
