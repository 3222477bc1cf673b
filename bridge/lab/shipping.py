"""Takes a job, with the user's files that it names, to a machine that lacks them."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from bridge.errors import BridgeError
from bridge.lab import user_files
from bridge.lab.isolation import imported_anew
from bridge.lab.job import AnyJob
from controllers import ControllerError
from controllers.loading.naming import Named

T = TypeVar("T")
N = TypeVar("N", bound=Named)

MAX_FILE = 256 << 20
"""A larger file is not sent; the workers must have it under the same name."""


@dataclass(frozen=True)
class Shipment:
    """A job and its files, which are laid out on the worker as they are here."""

    job: AnyJob
    contents: dict[str, bytes]
    """By place."""
    places: dict[str, str]
    """Of each file that the job names, by that name."""
    working_folder: str | None = None
    """The place of ours, if the task's code names a file relative to it."""

    @classmethod
    def of(cls, job: AnyJob) -> Self:
        """Reads the files as they are now."""
        shipment = cls(job, {}, {})
        for part in job.parts:
            values = part.name, *(value for _, value in part.flattened())
            for name in filter(None, map(user_files.file_in, values)):
                shipment.places[name] = _place(file := Path(name).resolve())
                for neighbour in user_files.with_neighbours(file):
                    shipment._add(neighbour)
            for name in user_files.data_files(part):
                if Path(name).stat().st_size <= MAX_FILE:
                    # A path among the parameters arrives with forward slashes.
                    place = shipment._add(Path(name))
                    shipment.places[name] = shipment.places[Path(name).as_posix()] = place
        inner = [Path(name) for name in user_files.inner_files(job.task)]
        for file in inner:
            shipment._add(file)
        if all(file.is_absolute() for file in inner):
            return shipment
        return replace(shipment, working_folder=_place(Path.cwd()))

    def deliver(self, action: Callable[[AnyJob], T]) -> T:
        """On the worker: calls `action` with a job that names copies of the files."""
        with contextlib.ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="tickbridge-"))
            folder = Path(scratch).resolve()
            files = {folder / place: data for place, data in self.contents.items()}
            for file, data in files.items():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
            if self.working_folder is not None:
                (folder / self.working_folder).mkdir(parents=True, exist_ok=True)
                stack.enter_context(contextlib.chdir(folder / self.working_folder))
            # The next job may bring other files of the same names.
            stack.enter_context(imported_anew(files))
            stack.callback(setattr, sys, "path", sys.path.copy())
            task, controller = (self._moved(part, folder) for part in self.job.parts)
            job = replace(self.job, task=task, controller=controller)  # type: ignore[arg-type]
            self._check_loads(job)
            return action(job)

    def _add(self, file: Path) -> str:
        self.contents[_place(file)] = file.read_bytes()
        return _place(file)

    def _moved(self, part: N, folder: Path) -> N:
        def moved(value: Any) -> Any:
            if isinstance(value, Named):
                return self._moved(value, folder)
            if not isinstance(value, str | Path):
                return value
            text = os.fspath(value)
            name = user_files.file_in(text) or text
            if name not in self.places:
                return value
            return type(value)(f"{folder / self.places[name]}{text[len(name) :]}")

        parameters = tuple((key, moved(value)) for key, value in part.parameters)
        return replace(part, name=moved(part.name), parameters=parameters)

    def _check_loads(self, job: AnyJob) -> None:
        for named, part in zip(self.job.parts, job.parts, strict=True):
            try:
                user_files.plug_in_files([part])
            except ControllerError as error:
                raise BridgeError(
                    f"{named} does not load on the workers ({error.__cause__ or error}); "
                    "install what it imports there, as only a file.py and its neighbours are sent."
                ) from None


def _place(file: Path) -> str:
    """Its path below the root or drive, as any system can read it."""
    file = Path(os.path.normpath(file.absolute()))
    return file.relative_to(file.anchor).as_posix()
