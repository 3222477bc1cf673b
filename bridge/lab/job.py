"""Independent runs of one controller on one task."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from typing_extensions import override

from bridge.arena.environment import Dodge, scores_in
from bridge.arena.experiment import Experiment
from bridge.dodge.score import WINDOW, Score
from bridge.dodge.task import BASIC_ACTIONS, dodge_problem
from bridge.env import Environment
from bridge.env.engines import Launch, find_engine
from bridge.env.loop import seeds_of
from bridge.errors import BridgeError
from bridge.lab.isolation import pristine_copies
from bridge.lab.scores import CURVE_POINTS, TaskScore, pooled, score_task
from bridge.storage.brain import Brain
from bridge.tasks.catalogue import TaskSpec
from controllers import BatchController, Problem, Spec
from controllers.loading.naming import Named

S = TypeVar("S", Score, TaskScore)

DEFAULT_STEPS = 10_000
"""Of a run of any task but dodge, whose run is one experiment."""


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How the runs of any job are played."""

    frozen: bool = False
    games: int = 1
    steps: int = 0
    """Counted over all rows. The episodes that are then under way are finished."""
    launch: Launch = field(default=Launch())


class BaseJob(RunOptions, ABC, Generic[S]):
    """All that decides a run but its seed."""

    engine: str
    task: TaskSpec
    controller: Spec

    def __post_init__(self) -> None:
        find_engine(self.engine)

    def __str__(self) -> str:
        return f"{self.controller.label} in {self.title}"

    @property
    def title(self) -> str:
        """What is played, as a table names it."""
        return self.task.label

    @property
    def parts(self) -> list[Named]:
        """The task and the controller, either of which may name code or files of the user's."""
        return [self.task, self.controller]

    @property
    def batches(self) -> bool:
        """Whether runs can share an environment and a controller without affecting each other."""
        return False

    @property
    def light(self) -> bool:
        """Whether a run is brief and all our own code, so that it needs no worker."""
        return False

    @property
    @abstractmethod
    def windows(self) -> int:
        """The number of points on a run's curve."""

    @abstractmethod
    def seconds(self) -> float:
        """About how long a run would take if its games were played in real time, one by one."""

    @abstractmethod
    def open(self, games: int) -> Environment:
        """An environment of that many games."""

    def problem(self) -> Problem:
        """What the controller is told of the task."""
        return self.task.build().problem

    def build(self, environment: Environment, seed: int) -> BatchController:
        """The controller of a run, with an agent for each of the environment's rows."""
        seeds = seeds_of(seed, environment.rows)
        return self.controller.build(environment.problem, seeds, frozen=self.frozen)

    def run(self, seeds: Sequence[int]) -> list[S]:
        """A score for each seed. Except in real time, it depends on that seed alone."""
        copies = pristine_copies(self, self.parts)
        scores = []
        for seed in map(int, seeds):
            with copies(seed) as job:
                scores.append(job._run_once(seed))
        return scores

    def check_engine(self) -> None:
        """Raises unless this machine can play the task."""
        find_engine(self.engine).check(self.launch)

    def check_controller(self) -> None:
        """Builds the controller of one run, to raise what would be wrong in them all."""
        with self.open(self.games) as environment:
            self.build(environment, 0)

    @abstractmethod
    def _run_once(self, seed: int) -> S: ...


@dataclass(frozen=True)
class TaskJob(BaseJob[TaskScore]):
    """Runs of any task but dodge, scored by their returns."""

    engine: str
    task: TaskSpec
    controller: Spec
    steps: int = field(default=DEFAULT_STEPS, kw_only=True)

    @property
    @override
    def windows(self) -> int:
        return CURVE_POINTS

    @override
    def seconds(self) -> float:
        with self.open(1) as environment:
            return self.steps * environment.period

    @override
    def open(self, games: int) -> Environment:
        return self.task.open(games, self.launch)

    @override
    def check_engine(self) -> None:
        self.open(self.games).close()
        super().check_engine()

    @override
    def _run_once(self, seed: int) -> TaskScore:
        with self.open(self.games) as environment:
            controller = self.build(environment, seed)
            return score_task(environment, controller, seeds_of(seed, self.games), self.steps)


@dataclass(frozen=True)
class Job(BaseJob[Score]):
    """Runs of a dodge experiment, scored by their fitness."""

    engine: str
    experiment: Experiment
    controller: Spec
    actions: int = BASIC_ACTIONS
    task: TaskSpec = field(default=TaskSpec("dodge"), kw_only=True)
    """As the user named it. The fields above decide what is played."""

    @property
    @override
    def title(self) -> str:
        others = tuple(pair for pair in self.task.parameters if pair[0] != "experiment")
        return str(Named(self.experiment.name, others))

    @property
    @override
    def batches(self) -> bool:
        spec = self.controller
        return (
            find_engine(self.engine).batches
            and self.light
            and not spec.shared
            and not (isinstance(spec.brain, Brain) and spec.brain.header.agents > 1)
        )

    @property
    @override
    def light(self) -> bool:
        one_experiment = self.games == 1 and not self.steps
        return one_experiment and self.controller.built_in and not self._connects

    @property
    @override
    def windows(self) -> int:
        return math.ceil(self.experiment.duration / WINDOW)

    @override
    def seconds(self) -> float:
        slowdown = max(1.0, 1 / self.launch.speed) if self._connects else 1.0
        return (
            self.experiment.duration * self.games * slowdown + self.steps * BatchController.period
        )

    @override
    def open(self, games: int) -> Environment:
        task = Dodge(experiment=self.experiment, engine=self.engine, actions=self.actions)
        return task.open(games, self.launch)

    @override
    def problem(self) -> Problem:
        return dodge_problem(self.actions)

    @override
    def run(self, seeds: Sequence[int]) -> list[Score]:
        if not self.batches:
            return super().run(seeds)
        controller = self.controller.build(self.problem(), seeds, frozen=self.frozen)
        with self.open(len(seeds)) as environment:
            return scores_in(environment, controller, seeds)

    @override
    def check_engine(self) -> None:
        if not self._connects:
            self.open(self.games).close()
        elif self.games > 1 or self.steps:
            raise BridgeError(
                f"A run in {self.engine} is one experiment; leave out --games and --steps."
            )
        super().check_engine()

    @override
    def check_controller(self) -> None:
        self.controller.build(self.problem(), seeds_of(0, self.games), frozen=self.frozen)

    @property
    def _connects(self) -> bool:
        return find_engine(self.engine).connector is not None

    @override
    def _run_once(self, seed: int) -> Score:
        if self._connects:
            from bridge.lab.connected import score_through_daemon

            return score_through_daemon(self, seed)
        with self.open(self.games) as environment:
            controller = self.build(environment, seed)
            return pooled(
                scores_in(environment, controller, seeds_of(seed, self.games), self.steps)
            )


AnyJob = Job | TaskJob
