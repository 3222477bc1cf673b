"""Independent runs of one controller in one experiment, on any engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bridge.arena.engines import open_arena
from bridge.arena.experiment import Experiment
from bridge.arena.run import play
from bridge.dodge.score import Score
from bridge.dodge.task import BASIC_ACTIONS, dodge_problem
from bridge.storage.brain import Brain
from controllers import Spec


@dataclass(frozen=True)
class Job:
    engine: str
    experiment: Experiment
    controller: Spec
    actions: int = BASIC_ACTIONS
    brain: Brain | None = None
    """Each run starts from a copy."""
    frozen: bool = False
    quake2_folder: Path | None = None

    def run(self, seeds: Sequence[int]) -> list[Score]:
        """A score for each seed, which depends on that seed alone."""
        batches = [seeds] if self.engine == "mock" else [[seed] for seed in seeds]
        return [score for batch in batches for score in self._in_process(batch)]

    def _in_process(self, seeds: Sequence[int]) -> list[Score]:
        controller = self.controller.build(dodge_problem(self.actions), seeds, frozen=self.frozen)
        if self.brain:
            self.brain.copy_into(controller)
        with open_arena(
            self.engine, self.experiment, seeds, quake2_folder=self.quake2_folder
        ) as arena:
            return play(arena, controller)
