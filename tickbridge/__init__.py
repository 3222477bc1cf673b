"""A bridge between game engines and learning agents. Each name is imported when first used."""

import importlib
from typing import TYPE_CHECKING, Any

from tickbridge import _shadowing

if TYPE_CHECKING:
    from bridge.gym.parallel import parallel_env
    from bridge.lab.running import run
    from bridge.lab.training.trainer import train
    from bridge.serving import serve
    from bridge.storage.brain import Brain
    from bridge.tasks import controls, senses
    from bridge.tasks.game import Avatar, Game
    from bridge.tasks.task import Task
    from controllers import BatchController, Controller, Discretiser, Problem, Status, Stimulant
    from quake2_quagent.kinds import Kind
    from quake2_quagent.plan import Plan

_HOMES = {
    "Avatar": "bridge.tasks.game",
    "BatchController": "controllers",
    "Brain": "bridge.storage.brain",
    "Controller": "controllers",
    "Discretiser": "controllers",
    "Game": "bridge.tasks.game",
    "Kind": "quake2_quagent.kinds",
    "Plan": "quake2_quagent.plan",
    "Problem": "controllers",
    "Status": "controllers",
    "Stimulant": "controllers",
    "Task": "bridge.tasks.task",
    "controls": "bridge.tasks.controls",
    "parallel_env": "bridge.gym.parallel",
    "run": "bridge.lab.running",
    "senses": "bridge.tasks.senses",
    "serve": "bridge.serving",
    "train": "bridge.lab.training.trainer",
}

__all__ = [
    "Avatar",
    "BatchController",
    "Brain",
    "Controller",
    "Discretiser",
    "Game",
    "Kind",
    "Plan",
    "Problem",
    "Status",
    "Stimulant",
    "Task",
    "controls",
    "parallel_env",
    "run",
    "senses",
    "serve",
    "train",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("tickbridge")
    if name not in _HOMES:
        raise AttributeError(f"module 'tickbridge' has no attribute {name!r}")
    try:
        home = importlib.import_module(_HOMES[name])
    except ModuleNotFoundError as error:
        if error.name in ("gymnasium", "pettingzoo"):
            error.add_note(f"{name} needs it; in the checkout, run: pip install '.[gym]'")
        raise
    return getattr(home, name, home)  # `senses` and `controls` are whole modules


def __dir__() -> list[str]:
    return __all__


_shadowing.check()
