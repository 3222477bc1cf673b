"""A grid of controllers and experiments, and the runs made of it so far."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from bridge.dodge.score import WINDOW, Score
from bridge.errors import BridgeError
from bridge.lab.job import Job
from controllers import ControllerError, Spec
from controllers.seeds import nth_seed

BASELINES = (Spec("idle"), Spec("random"))
MAX_CELLS = 10_000
MAX_WINDOWS = 10_000_000
"""Of 20 s, in all runs together. They are held in memory."""


@dataclass(eq=False)
class Cell:
    job: Job
    asked: bool
    """False for a baseline that is there only to compare with."""
    scores: dict[int, Score] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    """Both by the number of the run."""

    @property
    def key(self) -> tuple[str, str]:
        return self.job.experiment.name, str(self.job.controller)


class Batch:
    """Jobs on one engine. Run i has the same seed, and so the same shots, in every cell."""

    def __init__(
        self, jobs: Iterable[Job], runs: int, seed: int = 0, *, baselines: bool = True
    ) -> None:
        self.seed = seed
        self._cells: dict[tuple[str, str], Cell] = {}
        self.experiments: dict[str, list[Cell]] = {}
        for job in jobs:
            self._add(Cell(job, asked=True))
        for first, *_ in self.experiments.values() if baselines else ():
            for baseline in BASELINES:
                job = replace(first.job, controller=baseline, brain=None)
                self._add(Cell(job, asked=False))
        self.cells = [cell for cells in self.experiments.values() for cell in cells]
        windows = runs * sum(math.ceil(c.job.experiment.duration / WINDOW) for c in self.cells)
        if windows > MAX_WINDOWS:
            raise BridgeError(
                f"A batch may hold {MAX_WINDOWS:,} stretches of {WINDOW} s, and this one has "
                f"{windows:,}; split it, or lower --runs."
            )
        self.seeds = [nth_seed(seed, run) for run in range(runs)]

    def find(self, experiment: str, controller: str) -> Cell | None:
        return self._cells.get((experiment, controller))

    def missing(self, cell: Cell) -> list[int]:
        """The runs that have no score yet."""
        return [run for run in range(len(self.seeds)) if run not in cell.scores]

    @property
    def left(self) -> int:
        return sum(len(self.seeds) - len(cell.scores) for cell in self.cells)

    def _add(self, cell: Cell) -> None:
        experiment = cell.job.experiment
        cells = self.experiments.setdefault(experiment.name, [])
        if cells and cells[0].job.experiment != experiment:
            raise BridgeError(
                f"Two different experiments are called {experiment.name!r}; "
                'give one of them another with name = "..." in its file.'
            )
        if self._cells.setdefault(cell.key, cell) is cell:
            cells.append(cell)
        if len(self._cells) > MAX_CELLS:
            raise _too_many_cells()


def vary(controllers: Sequence[Spec], variation: str) -> list[Spec]:
    """Applies `key=a,b,c` to each controller that takes the parameter and does not set it."""
    key, _, listed = (part.strip() for part in variation.partition("="))
    values = [value for value in listed.split(",") if value.strip()]
    if not key.isidentifier() or not values:
        raise BridgeError(f"--vary takes KEY=VALUE,VALUE..., such as alpha=0.1,0.2: {variation!r}.")
    if len(controllers) * len(values) > MAX_CELLS:
        raise _too_many_cells()
    if all(key in dict(controller.parameters) for controller in controllers):
        raise BridgeError(f"--vary has nothing to vary, as {key} is set already; give it once.")
    varied: list[Spec] = []
    refusals: list[ControllerError] = []
    for controller in controllers:
        try:
            variants = [Spec.parse(f"{controller},{key}={value}") for value in values]
            variants[0].check()
        except ControllerError as error:
            refusals.append(error)
            variants = [controller]
        varied += variants
    if len(refusals) == len(controllers):
        raise refusals[0]
    return varied


def _too_many_cells() -> BridgeError:
    return BridgeError(f"A batch may have {MAX_CELLS:,} cells; split it, or vary less.")
