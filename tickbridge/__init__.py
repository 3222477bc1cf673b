"""A bridge between game engines and learning agents. Each name is imported when first used."""

import importlib
from typing import TYPE_CHECKING, Any

from tickbridge import _shadowing

if TYPE_CHECKING:
    from bridge.gym.parallel import parallel_env
    from bridge.storage.brain import Brain
    from controllers import BatchController, Controller, Problem, Status

_HOMES = {
    "BatchController": "controllers",
    "Brain": "bridge.storage.brain",
    "Controller": "controllers",
    "Problem": "controllers",
    "Status": "controllers",
    "parallel_env": "bridge.gym.parallel",
}

__all__ = [
    "BatchController",
    "Brain",
    "Controller",
    "Problem",
    "Status",
    "parallel_env",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tickbridge' has no attribute {name!r}")
    home = importlib.import_module(_HOMES[name])
    return (
        home
        if home.__name__.endswith(f".{name}") and not hasattr(home, name)
        else getattr(home, name)
    )


def __dir__() -> list[str]:
    return __all__


_shadowing.check()
