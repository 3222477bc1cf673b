"""Whose a source file is: ours, an installed library's, or the user's."""

import sysconfig
from pathlib import Path

_HOME = Path(__file__).parents[2]
_OURS = [_HOME / name for name in ("tickbridge", "bridge", "controllers", "quake2_quagent")]


def is_ours(file: Path) -> bool:
    """Whether it is part of tickbridge."""
    return any(map(file.is_relative_to, _OURS))


def is_installed(file: Path) -> bool:
    """Whether it is part of Python or of an installed package."""
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return in_packages or file.is_relative_to(sysconfig.get_path("stdlib"))


def is_users(file: Path) -> bool:
    """Whether it is Python code that another machine cannot be expected to have."""
    return file.suffix == ".py" and not is_ours(file) and not is_installed(file)
