"""batch.json: what decided each result in a folder, and the migration of its older format."""

import platform
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from bridge.arena.experiment import Experiment
from bridge.env.engines import find_engine
from bridge.lab import pickling, user_files
from bridge.lab.job import AnyJob, Job, TaskJob
from bridge.storage import container
from bridge.storage.brain import Brain
from bridge.tasks.catalogue import TaskSpec
from controllers import Spec
from controllers.loading.naming import Named

FORMAT = 2


class Sources(Struct, omit_defaults=True):
    """SHA-256 digests of what a task or a controller is made of."""

    plug_in_code: list[str] = []
    brain: list[str] = []
    data_files: dict[str, str] = {}
    """By name. Only those that were there at the start count, as a plug-in may write others."""
    from_format_1: bool = False
    """Then the code and data are those of all the folder's controllers, and a brain is a file."""

    @classmethod
    def of(cls, part: Named) -> "Sources":
        """As they are now."""
        code = [
            *map(user_files.digest, user_files.code_files([part])),
            *map(pickling.fingerprint, user_files.given_classes(part)),
        ]
        files = *user_files.data_files(part), *user_files.inner_files(part)
        data = {name: user_files.digest(Path(name)) for name in files}
        return cls(sorted(code), list(map(Brain.digest, _brains(part))), data)

    def changes(self, now: "Sources", brain_file: Path | None) -> list[str]:
        """The names of what is no longer the same."""
        code, data = set(self.plug_in_code), self.data_files
        same_code, brain = code == set(now.plug_in_code), now.brain
        if self.from_format_1:
            same_code = code.issuperset(now.plug_in_code) or set() < code <= set(now.plug_in_code)
            brain = [user_files.digest(brain_file)] if brain and brain_file else brain
        same = {"plug_in_code": same_code, "brain": brain == self.brain}
        same |= {name: now.data_files.get(name) == digest for name, digest in data.items()}
        return [name for name, unchanged in same.items() if not unchanged]


class StoredController(Struct):
    """One cell of a task."""

    sources: Sources
    release: str
    """The version of tickbridge that made its first run."""
    asked: bool
    label: str = ""


class TaskSettings(Struct, kw_only=True):
    """What all the cells of a task have in common."""

    engine: str
    experiment: dict[str, Any] | None = None
    actions: int | None = None
    frozen: bool
    games: int = 1
    steps: int = 0
    speed: float | None = None

    @classmethod
    def of(cls, job: AnyJob) -> "TaskSettings":
        """A job's."""
        return cls(
            engine=job.engine,
            experiment=asdict(job.experiment) if isinstance(job, Job) else None,
            actions=job.actions if isinstance(job, Job) else None,
            frozen=job.frozen,
            games=job.games,
            steps=job.steps,
            speed=job.launch.speed if find_engine(job.engine).connector else None,
        )

    def changes(self, now: "TaskSettings") -> list[str]:
        """The names of what is no longer the same."""
        return [
            name for name in self.__struct_fields__ if getattr(self, name) != getattr(now, name)
        ]


class StoredTask(Struct):
    """A task or an experiment, and the controllers that have played it."""

    task: str
    settings: TaskSettings
    sources: Sources
    controllers: dict[str, StoredController] = {}

    def job(self, controller: str) -> AnyJob:
        """A job that only names the cell in tables, so that nothing stored is imported or run."""
        own = self.settings
        common: dict[str, Any] = {"controller": Spec(controller)}
        common |= {"games": own.games, "steps": own.steps}
        if own.experiment is None:
            return TaskJob(own.engine, task=TaskSpec(self.task), **common)
        return Job(
            own.engine, Experiment(**own.experiment), task=TaskSpec.parse(self.task), **common
        )


class Manifest(Struct):
    """All that has decided a folder's results."""

    format: int
    seed: int
    seeds: list[int]
    """The runs' seeds where each has one game."""
    versions: dict[str, str]
    tasks: dict[str, StoredTask]
    """By title."""


def versions() -> dict[str, str]:
    """Of what could change a result."""
    packages = {name: version(name) for name in ("tickbridge", "numpy", "numba")}
    return packages | {"python": platform.python_version(), "platform": platform.platform()}


def read_manifest(path: Path) -> Manifest:
    """In today's format, whichever it was written in."""
    try:
        stored = msgspec.json.decode(path.read_text("utf-8-sig"))
        container.check_version(stored["format"], FORMAT, str(path))
        manifest = msgspec.convert(_migrated(stored) if stored["format"] == 1 else stored, Manifest)
        for task in manifest.tasks.values():
            task.job("")
    except (ValueError, KeyError, TypeError) as error:
        raise container.damaged(str(path)) from error
    return manifest


def _migrated(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one set of settings for all its cells."""
    settings, names = old["settings"], old["settings"]["controllers"]
    baselines = {"idle", "random"} if set(names) - {"idle", "random"} else set()

    def controller(name: str) -> dict[str, Any]:
        named = {value for _, value in Spec.parse(name).parameters}
        sources = {
            "plug_in_code": [] if Spec.parse(name).built_in else settings["plug_in_code"],
            "brain": [settings["brain"]] if settings["brain"] and name not in baselines else [],
            "data_files": {file: was for file, was in old["data_files"].items() if file in named},
            "from_format_1": True,
        }
        release = old["versions"]["tickbridge"]
        return {"sources": sources, "release": release, "asked": name not in baselines}

    common = {key: settings[key] for key in ("engine", "actions", "frozen", "speed")}
    controllers = {name: controller(name) for name in sorted(names, key=baselines.__contains__)}
    tasks = {
        experiment["name"]: {
            "task": "dodge",
            "settings": common | {"experiment": asdict(Experiment(**experiment))},
            "sources": {},
            "controllers": controllers,
        }
        for experiment in settings["experiments"]
    }
    return old | {"format": FORMAT, "seed": settings["seed"], "tasks": tasks}


def _brains(part: object) -> Iterator[Brain]:
    if isinstance(part, Spec) and isinstance(part.brain, Brain):
        yield part.brain
    for _, value in part.parameters if isinstance(part, Named) else ():
        yield from _brains(value)
