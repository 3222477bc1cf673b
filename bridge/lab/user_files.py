"""The user's files that a batch's results depend on."""

import ast
import contextlib
import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from bridge.errors import BridgeError
from bridge.lab.job import Job


def check_imports(jobs: Iterable[Job]) -> None:
    """Raises if one plug-in would get another's neighbour, since a name is imported only once."""
    plug_ins = _plug_ins(jobs)
    searched = {file.parent for file in plug_ins if str(file.parent) in sys.path}
    for plug_in in sorted(file for file in plug_ins if file.parent in searched):
        for own in sorted(_with_neighbours(plug_in) - {plug_in}):
            for folder in searched:
                other = folder / os.path.relpath(own, plug_in.parent)
                if other.is_file() and _digest(other) != _digest(own):
                    raise BridgeError(
                        f"{own} and {other} differ, but are imported by the same name; "
                        "rename one, or give each plug-in a batch of its own."
                    )


def code_digests(jobs: Iterable[Job]) -> list[str]:
    """Of the plug-ins' files, and of the neighbours that these import."""
    files = {file for plug_in in _plug_ins(jobs) for file in _with_neighbours(plug_in)}
    return sorted(map(_digest, files))


def data_digests(jobs: Iterable[Job]) -> dict[str, str]:
    """Of each file that a parameter names, such as a trained policy."""
    texts = {v for job in jobs for _, v in job.controller.parameters if isinstance(v, str)}
    files = filter(os.path.isfile, sorted(texts))  # Path.is_file raises on a long text
    return {name: _digest(Path(name)) for name in files}


def _plug_ins(jobs: Iterable[Job]) -> set[Path]:
    distinct = {job.controller: job for job in jobs}.values()
    return {file for job in distinct for file in job.plug_in_files()}


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _with_neighbours(plug_in: Path) -> set[Path]:
    if plug_in.is_relative_to(sysconfig.get_path("purelib")):
        return {plug_in}  # its neighbours are whole libraries
    found, waiting = {plug_in}, [plug_in]
    while waiting:
        new = {file for file in _imported(waiting.pop(), plug_in.parent) if file.is_file()} - found
        found |= new
        waiting += new
    return found


def _imported(file: Path, root: Path) -> Iterator[Path]:
    """Where the modules would lie, if they were the user's own. Nothing is run."""
    with contextlib.suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                start, names = root, [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                start = file.parents[node.level - 1] if node.level else root
                names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
            else:
                continue
            for name in names:
                folder = start
                for part in name.lstrip(".").split("."):
                    yield folder / f"{part}.py"
                    yield (folder := folder / part) / "__init__.py"
