"""The user's code and files that a task or a controller is made of."""

import ast
import contextlib
import functools
import hashlib
import inspect
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from bridge.errors import BridgeError
from bridge.lab.origins import is_installed, is_ours
from bridge.tasks.catalogue import BUILT_INS, TaskSpec, parameters_of
from controllers import Spec
from controllers.loading.naming import Named
from controllers.loading.spec import NESTED, with_controllers


def file_in(name: object) -> str | None:
    """The file of a `file.py:Class`."""
    found = isinstance(name, str) and re.fullmatch(r"(.*\.py):\w+", name)
    return found[1] if found else None


def plug_in_files(parts: Iterable[Named]) -> set[Path]:
    """The files that define the classes that these name."""
    files = set()
    for part in parts:
        given = given_classes(part)
        for code in _classes(part):
            with contextlib.suppress(TypeError, OSError):  # a class that was made without a file
                file = Path(inspect.getfile(code))
                # A class that was given itself is pickled whole, unless it is installed.
                if not is_ours(file) and (code not in given or is_installed(file)):
                    files.add(file)
    return files


def given_classes(part: Named) -> list[type[Any]]:
    """The classes that stand in the place of names."""
    values = part.code, *(value for _, value in part.flattened())
    return [value for value in values if isinstance(value, type)]


def code_files(parts: Iterable[Named]) -> set[Path]:
    """The plug-ins' files, and the neighbours that these import."""
    return {file for plug_in in plug_in_files(parts) for file in with_neighbours(plug_in)}


def data_files(part: Named) -> list[str]:
    """The files that its name or a parameter names, such as a level or a trained policy."""
    names = [
        os.fspath(value)
        for key, value in [("", part.name), *part.flattened()]
        if isinstance(value, str | Path)
        # Where a controller is expected, "idle" is no file, even if there is one of that name.
        and (str(value).endswith(".onnx") or key.rpartition(".")[2] not in ("", *NESTED))
    ]
    return list(filter(os.path.isfile, names))  # Path.is_file raises on a long text


def inner_files(part: Named) -> list[str]:
    """The files that a task's own code names as its level or its opponent."""
    task = part.build() if isinstance(part, TaskSpec) and not _is_shipped(part) else None
    level, opponent = getattr(task, "level", None), getattr(task, "opponent", None)
    values = list(level) if isinstance(level, list | tuple) else [level]
    if isinstance(opponent, str | Path):
        name = Spec.of(opponent).name
        values.append(file_in(name) or name)
    names = (os.fspath(value) for value in values if isinstance(value, str | Path))
    return sorted(set(filter(os.path.isfile, names)) - set(data_files(part)))


def digest(file: Path) -> str:
    """Its SHA-256."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def check_imports(parts: Iterable[Named]) -> None:
    """Raises if one plug-in would get another's neighbour, since a name is imported only once."""
    plug_ins = plug_in_files(set(parts))
    searched = {file.parent for file in plug_ins if str(file.parent) in sys.path}
    for plug_in in sorted(file for file in plug_ins if file.parent in searched):
        for own in sorted(with_neighbours(plug_in) - {plug_in}):
            for folder in searched:
                other = folder / os.path.relpath(own, plug_in.parent)
                if other.is_file() and digest(other) != digest(own):
                    raise BridgeError(
                        f"{own} and {other} differ, but are imported by the same name; "
                        "rename one, or give each plug-in a batch of its own."
                    )


def with_neighbours(plug_in: Path) -> set[Path]:
    """A file, and those of the user's that it imports from beside it or from its package."""
    if is_installed(plug_in):
        return {plug_in}  # its neighbours are whole libraries
    roots = {plug_in.parent, import_root(plug_in)}
    found, waiting = {plug_in}, [plug_in]
    while waiting:
        importer = waiting.pop()
        candidates = {file for root in roots for file in _imported(importer, root)}
        new = {file for file in candidates if file.is_file() and not is_ours(file)} - found
        found |= new
        waiting += new
    return found


def import_root(file: Path) -> Path:
    """The folder that holds a file's outermost package, or else the file."""
    return next(folder for folder in file.parents if not (folder / "__init__.py").exists())


def _is_shipped(task: TaskSpec) -> bool:
    return task.name in BUILT_INS and not task.code


def _classes(part: Named) -> Iterator[Any]:
    """Those that building it would load, and no others: a stored file may have set a parameter."""
    if isinstance(part, Spec):
        yield from part.plug_in_classes()
    elif isinstance(part, TaskSpec):
        yield (task_class := part.task_class())
        for value in with_controllers(dict(part.parameters), parameters_of(task_class)).values():
            if isinstance(value, Spec) and value.name != "self":
                yield from value.plug_in_classes()


def _imported(file: Path, root: Path) -> Iterator[Path]:
    """Where the modules would lie, if they were the user's own."""
    for level, name in _imports(file.read_bytes()) if file.is_file() else ():
        folder = file.parents[level - 1] if level else root
        for part in name.lstrip(".").split("."):
            yield folder / f"{part}.py"
            yield (folder := folder / part) / "__init__.py"


@functools.lru_cache
def _imports(source: bytes) -> list[tuple[int, str]]:
    """Each imported name, with its number of leading dots. Nothing is run."""
    imports = []
    with contextlib.suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                imports += [(0, alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                imports += [(node.level, f"{node.module or ''}.{a.name}") for a in node.names]
    return imports
