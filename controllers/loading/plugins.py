"""Turns a name that the user gave into the code that it stands for."""

import contextlib
import functools
import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Iterable
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from controllers.errors import ControllerError
from controllers.parameters import suggestion

FILE_MODULES = "_tickbridge_plugin_"
"""How the module of a `file.py:Name` is called, before a digest of its path."""


def installed(group: str) -> list[str]:
    """The names that installed packages add to an entry-point group."""
    return sorted(_entry_points(group, tuple(sys.path)).names)


@functools.cache
def _entry_points(group: str, _path: tuple[str, ...]) -> EntryPoints:
    """Cached, since reading every package's metadata would hold up the daemon at each hello."""
    return entry_points(group=group)


def load(name: str, kind: str, *, group: str | None = None, built_in: Iterable[str] = ()) -> Any:
    """Loads `file.py:Name`, `module:Name`, or a name from the entry-point `group`.

    `kind` and the `built_in` names serve only to word the error for an unknown name.
    """
    source, _, attribute = name.rpartition(":")
    plug_ins = installed(group) if group and not source else []
    if not source and name not in plug_ins:
        raise _unknown(name, kind, [*built_in, *plug_ins])
    try:
        # Standard output is for results, and the user's paths must keep their meaning.
        with contextlib.redirect_stdout(sys.stderr), contextlib.chdir(Path.cwd()):
            if group and not source:
                return _entry_points(group, tuple(sys.path))[name].load()
            in_file = source.endswith(".py")
            module = _import_file(Path(source).resolve()) if in_file else _import(source)
        if not hasattr(module, attribute):
            raise LookupError(f"{source} has no {attribute}")
        return getattr(module, attribute)
    except SystemExit as error:
        raise ControllerError(
            f"The {kind} {name} exits when imported; remove that call."
        ) from error
    except Exception as error:
        raise ControllerError(
            f"The {kind} {name} does not load ({type(error).__name__}: {error}); "
            + (_name_clash(error, source) or "check its name and its code.")
        ) from error


def _name_clash(error: Exception, source: str) -> str | None:
    """The cure, if an import has failed because it found our package in place of the user's."""
    package = (error.name or "").partition(".")[0] if isinstance(error, ImportError) else ""
    if package not in ("bridge", "controllers"):
        return None
    for folder in Path(source).resolve().parent, Path.cwd():
        for theirs in folder / package, folder / f"{package}.py":
            if theirs.exists() and folder != Path(__file__).resolve().parents[2]:
                return f"tickbridge's own package {package!r} shadows {theirs}, so rename that."
    return None


def _unknown(name: str, kind: str, known: list[str]) -> ControllerError:
    choices = ", ".join([*known, "module:Name"])
    cure = suggestion(name, known, f"use {choices} or file.py:Name.")
    return ControllerError(f"There is no {kind} {name!r}; {cure}")


def allow_imports_from(folder: Path) -> None:
    """Puts it last in the path, so that a user's file cannot shadow an installed package."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _import(name: str) -> ModuleType:
    allow_imports_from(Path.cwd())
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    allow_imports_from(path.parent)
    private_name = FILE_MODULES + hashlib.sha256(bytes(path)).hexdigest()[:12]
    if private_name in sys.modules:
        return sys.modules[private_name]
    spec = importlib.util.spec_from_file_location(private_name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[private_name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[private_name]
        raise
    return module
