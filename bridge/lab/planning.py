"""Turns what a user asks of `run` into a batch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bridge.arena.environment import Dodge
from bridge.arena.experiment import Experiment
from bridge.env.engines import Launch
from bridge.errors import BridgeError
from bridge.lab.batch import Batch, vary
from bridge.lab.job import DEFAULT_STEPS, AnyJob, Job, TaskJob
from bridge.storage.brain import Brain
from bridge.storage.resolving import ControllerLike, from_brain, names_brain, resolve_controller
from bridge.tasks.catalogue import GYMNASIUM, TaskSpec
from controllers import Spec
from controllers.loading.naming import spell
from controllers.loading.spec import default_for

TaskLike = str | type[Any] | TaskSpec
"""A name with parameters, or a class."""
ExperimentLike = str | os.PathLike[str] | Experiment
"""A name, a file, or the experiment itself."""


@dataclass(frozen=True, kw_only=True)
class BatchRequest:
    """The options of `run` that decide its cells. Those that the user left out are empty."""

    tasks: Sequence[TaskLike]
    controllers: Sequence[ControllerLike]
    labels: Sequence[str]
    variations: Sequence[str]
    brain: Brain | None
    experiments: Sequence[ExperimentLike]
    engine: str | None
    actions: int | None
    frozen: bool
    games: int
    steps: int | None
    launch: Launch

    def batch(self, runs: int, seed: int, baselines: bool, out: Path | None) -> Batch:
        """Checked as far as it can be without building a controller."""
        named = self._named_controllers()
        jobs: list[tuple[AnyJob, str]] = []
        for blank in self._blank_jobs(named):
            controllers = named or self._kept_in(out, blank) or [default_for(blank.problem())]
            jobs += [(replace(blank, controller=c), label) for c, label in self._vary(controllers)]
        batch = Batch((job for job, _ in jobs), runs, seed, baselines=baselines)
        labels: dict[tuple[str, str], str] = {}
        for job, label in jobs:
            if (first := labels.setdefault((job.title, job.controller.label), label)) != label:
                raise BridgeError(
                    f"{first!r} and {label!r} are both {job.controller.label}; leave one out."
                )
        for cell in batch.cells:
            cell.label = labels.get(cell.key, "")
        return batch

    def _named_controllers(self) -> list[Spec]:
        if self.brain is None:
            return list(map(resolve_controller, self.controllers))
        if any(map(names_brain, self.controllers)):
            raise BridgeError("Give a brain as --controller or as --brain, but not both ways.")
        specs = [Spec.of(c) for c in self.controllers]  # type: ignore[arg-type]
        return [from_brain(self.brain, spec) for spec in specs] or [from_brain(self.brain)]

    def _blank_jobs(self, controllers: Sequence[Spec]) -> list[AnyJob]:
        """A job for each task and experiment, whose controller is yet to be chosen."""
        jobs: list[AnyJob] = []
        for task in dict.fromkeys(map(TaskSpec.of, self.tasks or ["dodge"])):
            if task.task_class() is Dodge:
                experiments: Sequence[ExperimentLike | None] = self.experiments or [None]
                jobs += [self._dodge_job(task, each, controllers) for each in experiments]
            else:
                jobs.append(self._task_job(task.settled()))
        if not any(isinstance(job, Job) for job in jobs):
            self._refuse_dodge_options(jobs)
        return jobs

    def _task_job(self, task: TaskSpec) -> TaskJob:
        built: Any = task.build()
        if task.name.startswith(GYMNASIUM):
            task = replace(task, code=built.portable_class())
        return TaskJob(built.engine, task, Spec("idle"), **self._run_options(DEFAULT_STEPS))

    def _dodge_job(
        self, task: TaskSpec, experiment: ExperimentLike | None, controllers: Sequence[Spec]
    ) -> Job:
        """The task's own parameters go before the options, and those before a brain's actions."""
        options = {"experiment": experiment, "engine": self.engine, "actions": self.actions}
        given = {key: value for key, value in options.items() if value is not None}
        own = dict(task.parameters)
        for key in sorted(given.keys() & own) if len(self.tasks) == 1 else ():
            raise BridgeError(f"Give {key} in --task or as --{key}, but not both ways.")
        for brain in (spec.brain for spec in controllers):
            if isinstance(brain, Brain) and brain.header.problem.is_dodge:
                given.setdefault("actions", brain.header.problem.discrete[0])
        dodge: Any = task.with_parameters(given | own).build()
        actions, run_options = dodge.problem.discrete[0], self._run_options(0)
        return Job(dodge.engine, dodge.experiment, Spec("idle"), actions, task=task, **run_options)

    def _run_options(self, default_steps: int) -> dict[str, Any]:
        steps = self.steps or default_steps
        return {"frozen": self.frozen, "games": self.games, "steps": steps, "launch": self.launch}

    def _refuse_dodge_options(self, jobs: Sequence[AnyJob]) -> None:
        for job in jobs:
            for option, is_given in (
                ("--experiment", self.experiments),
                ("--actions", self.actions),
                ("--engine", self.engine not in (None, job.engine)),
            ):
                if is_given:
                    raise BridgeError(f"{option} is for dodge alone; leave it out for {job.title}.")

    def _kept_in(self, out: Path | None, job: AnyJob) -> list[Spec]:
        """The controllers of a results folder, without what is to be varied again."""
        if out is None:
            return []
        from bridge.lab.folder import ResultsFolder

        varied = {variation.partition("=")[0].strip() for variation in self.variations}
        specs = []
        for name in ResultsFolder(out).controllers(job):
            if not (spec := Spec.parse(name)).built_in:
                raise BridgeError(
                    f"{out} holds runs of {name}, and a folder cannot have a file loaded; "
                    "name each controller to go on with, with --controller."
                )
            kept = tuple(pair for pair in spec.parameters if pair[0] not in varied)
            specs.append(replace(spec, parameters=kept))
        return list(dict.fromkeys(specs))

    def _vary(self, controllers: Sequence[Spec]) -> list[tuple[Spec, str]]:
        """Each variant, and its label: the user's, if any, with the values that were varied."""
        if self.labels and len(self.labels) != len(controllers):
            raise BridgeError(
                f"Give one --label for each controller, in their order: "
                f"{len(controllers)}, not {len(self.labels)}."
            )
        if len(set(self.labels)) < len(self.labels):
            raise BridgeError("Two controllers have the same --label; give each its own.")
        labelled = list(zip(controllers, self.labels or [""] * len(controllers), strict=True))
        for variation in self.variations:
            key = variation.partition("=")[0].strip()
            varied = zip(labelled, vary([spec for spec, _ in labelled], variation), strict=True)
            labelled = [
                (variant, label if variant is spec else _with_value(label, key, variant))
                for (spec, label), variants in varied
                for variant in variants
            ]
        return labelled


def _with_value(label: str, key: str, variant: Spec) -> str:
    return label and f"{label}, {key}={spell(dict(variant.flattened())[key])}"
