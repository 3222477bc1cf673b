"""Tasks as Gymnasium environments."""

import os
from pathlib import Path
from typing import Any

from typing_extensions import override

from bridge.arena.environment import Dodge
from bridge.env.engines import Launch
from bridge.errors import BridgeError
from bridge.gym.adapters import Adapter, SingleAdapter, VectorAdapter
from bridge.gym.stepper import Stepper
from bridge.tasks.catalogue import TaskSpec
from controllers import Controller
from controllers.loading.spec import PERIODS
from controllers.parameters import number

Folder = str | os.PathLike[str] | None


def launch_from(quake2_folder: Folder) -> Launch:
    """How to start engines, from the keyword that the environments take."""
    return Launch(None if quake2_folder is None else Path(quake2_folder))


class _AnyTask(Adapter):
    @override
    def open(self, rows: int, render_mode: str | None, **settings: Any) -> Stepper:
        launch = launch_from(settings.pop("quake2_folder", None))
        if "task" not in settings:
            raise BridgeError('Name a task, as in task="gather"; `tickbridge tasks` lists them.')
        spec = TaskSpec.of(settings.pop("task"), **settings).settled()
        players = spec.open(1, launch).players
        if rows % players:
            raise BridgeError(
                f"{spec.label} has {players} learning players in a game; use "
                f"tickbridge.parallel_env, or make_vec with a multiple of {players}."
            )
        return Stepper(spec.open(rows // players, launch), render_mode)


class _Dodge(_AnyTask):
    @override
    def open(self, rows: int, render_mode: str | None, **settings: Any) -> Stepper:
        period = number("period", settings.pop("period", Controller.period), *PERIODS)
        if Dodge(experiment=settings.get("experiment", "yzd")).experiment.duration < 2 * period:
            raise BridgeError("The experiment must last two periods; make it longer.")
        stepper = super().open(rows, render_mode, task="dodge", **settings)
        stepper.environment.settle_period(period)
        return stepper


class TaskEnv(_AnyTask, SingleAdapter):
    """One game of the task that `task=` names. Other keywords are the task's parameters."""


class TaskVectorEnv(_AnyTask, VectorAdapter):
    """Many games of the task that `task=` names."""


class DodgeEnv(_Dodge, SingleAdapter):
    """One arena of the dodge task, which also takes a `period`."""


class DodgeVectorEnv(_Dodge, VectorAdapter):
    """Many arenas of the dodge task."""
