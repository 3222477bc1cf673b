"""A grid of controllers and tasks, and the runs made of it so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from bridge.arena.experiment import Experiment
from bridge.errors import BridgeError
from bridge.lab.job import AnyJob, Job
from bridge.lab.scores import AnyScore
from bridge.storage.brain import Brain
from bridge.storage.resolving import from_brain
from controllers import ControllerError, Spec
from controllers.seeds import nth_seed

BASELINES = (Spec("idle"), Spec("random"))
MAX_CELLS = 10_000
MAX_WINDOWS = 10_000_000
"""The points on the curves of all runs together. They are held in memory."""


@dataclass(eq=False)
class Cell:
    """One controller on one task, and its runs."""

    job: AnyJob
    asked: bool
    """False for a baseline that is there only to compare with."""
    label: str = ""
    """What the user wants it called, in place of the controller's name."""
    scores: dict[int, AnyScore] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    """Both by the number of the run."""

    @property
    def key(self) -> tuple[str, str]:
        """The task's title and the controller's label, which no other cell shares."""
        return self.job.title, self.job.controller.label

    @property
    def name(self) -> str:
        """The controller in a table or a legend."""
        return self.label or self.job.controller.label

    @property
    def experiment(self) -> Experiment:
        """That of a dodge cell."""
        assert isinstance(self.job, Job)
        return self.job.experiment


class Batch:
    """Jobs to compare. Run i has the same seed, and so meets the same games, in every cell."""

    def __init__(
        self, jobs: Iterable[AnyJob], runs: int, seed: int = 0, *, baselines: bool = True
    ) -> None:
        self.seed = seed
        self._cells: dict[tuple[str, str], Cell] = {}
        self.tasks: dict[str, list[Cell]] = {}
        """The cells of each task or experiment, by its title."""
        for job in jobs:
            self._add(Cell(job, asked=True))
        for first, *_ in self.tasks.values() if baselines else ():
            for baseline in BASELINES:
                if not self.find(first.job.title, baseline.label):
                    self._add(Cell(replace(first.job, controller=baseline), asked=False))
        self.cells = [cell for cells in self.tasks.values() for cell in cells]
        if (windows := runs * sum(cell.job.windows for cell in self.cells)) > MAX_WINDOWS:
            raise BridgeError(
                f"A batch may hold {MAX_WINDOWS:,} points of curves, and this one has "
                f"{windows:,}; split it, or lower --runs."
            )
        self.seeds = [nth_seed(seed, run) for run in range(runs)]
        """The runs' seeds where each has one game."""

    @property
    def jobs(self) -> list[AnyJob]:
        """Each cell's."""
        return [cell.job for cell in self.cells]

    @property
    def left(self) -> int:
        """How many runs have no score yet."""
        return sum(len(self.seeds) - len(cell.scores) for cell in self.cells)

    def find(self, task: str, controller: str) -> Cell | None:
        """The cell of that key."""
        return self._cells.get((task, controller))

    def seed_of(self, cell: Cell, run: int) -> int:
        """A run's seed. Those that follow the first run's are taken by its other games."""
        return nth_seed(self.seed, run * cell.job.games)

    def missing(self, cell: Cell) -> list[int]:
        """The runs that have no score yet."""
        return [run for run in range(len(self.seeds)) if run not in cell.scores]

    def _add(self, cell: Cell) -> None:
        job = cell.job
        cells = self.tasks.setdefault(job.title, [])
        if cells and _played(cells[0].job) != _played(job):
            if isinstance(job, Job):
                raise BridgeError(
                    f"Two different experiments are called {job.title!r}; "
                    'give one of them another with name = "..." in its file.'
                )
            raise BridgeError(f"Two different tasks are called {job.title!r}; rename one.")
        known = self._cells.setdefault(cell.key, cell)
        if known is cell:
            cells.append(cell)
        elif known.job.controller.code is not job.controller.code:
            raise BridgeError(f"Two different controllers are called {cell.name!r}; rename one.")
        if len(self._cells) > MAX_CELLS:
            raise _too_many_cells()


def _played(job: AnyJob) -> object:
    return job.experiment if isinstance(job, Job) else job.task


def vary(controllers: Sequence[Spec], variation: str) -> list[list[Spec]]:
    """Each controller's variants for `key=a,b,c`, if it takes the parameter and does not set it."""
    key, _, listed = (part.strip() for part in variation.partition("="))
    values = [value.strip() for value in listed.split(",") if value.strip()]
    if not all(map(str.isidentifier, key.split("."))) or not values:
        raise BridgeError(f"--vary takes KEY=VALUE,VALUE..., such as alpha=0.1,0.2: {variation!r}.")
    if len(controllers) * len(values) > MAX_CELLS:
        raise _too_many_cells()
    if all(_sets(controller, key) for controller in controllers):
        raise BridgeError(f"--vary has nothing to vary, as {key} is set already; give it once.")
    varied: list[list[Spec]] = []
    refusals: list[ControllerError] = []
    for controller in controllers:
        variants = [controller]
        try:
            if not _sets(controller, key):
                variants = [_variant(controller, key, value) for value in values]
        except ControllerError as error:
            refusals.append(error)
        varied.append(variants)
    if refusals and len(refusals) == sum(not _sets(spec, key) for spec in controllers):
        raise refusals[0]
    return varied


def _variant(controller: Spec, key: str, value: str) -> Spec:
    variant = controller.with_texts({key: value}).settled()
    # A brain refuses a parameter that was settled when it was made.
    return from_brain(variant.brain, variant) if isinstance(variant.brain, Brain) else variant


def _sets(controller: Spec, key: str) -> bool:
    """What a brain has stored may be varied, unless the user has overridden it."""
    return key in dict((controller.alias or controller).parameters)


def _too_many_cells() -> BridgeError:
    return BridgeError(f"A batch may have {MAX_CELLS:,} cells; split it, or vary less.")
