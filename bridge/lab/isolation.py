"""Keeps what one run leaves on a class, a module or a global generator from reaching the next."""

import contextlib
import pickle
import random
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import TypeVar

import numpy as np

from bridge.lab import pickling, user_files
from controllers.loading.naming import Named
from controllers.loading.plugins import FILE_MODULES

T = TypeVar("T")


def pristine_copies(
    job: T, parts: Iterable[Named]
) -> Callable[[int], contextlib.AbstractContextManager[T]]:
    """Gives, for a seed, a copy of the job whose code of the user's has never run."""
    pickled, files = pickling.dumps(job), user_files.code_files(parts)

    @contextlib.contextmanager
    def copy(seed: int) -> Iterator[T]:
        with _seeded(seed), imported_anew(files):
            yield pickle.loads(pickled)

    return copy


@contextlib.contextmanager
def imported_anew(files: Collection[Path]) -> Iterator[None]:
    """Within this, importing one of these files runs it again. Afterwards all is as before."""
    before = _remove_modules(files)
    try:
        yield
    finally:
        _remove_modules(files)
        sys.modules.update(before)


@contextlib.contextmanager
def plug_ins_forgotten() -> Iterator[None]:
    """Undoes the imports of plug-ins, which a notebook's next batch may find edited or replaced."""
    path, before = sys.path.copy(), sys.modules.copy()
    try:
        yield
    finally:
        new = sys.modules.keys() - before.keys()
        files = (Path(str(sys.modules[n].__file__)) for n in new if n.startswith(FILE_MODULES))
        removed = _remove_modules({own for f in files for own in user_files.with_neighbours(f)})
        sys.modules.update({name: before[name] for name in removed.keys() - new})
        sys.path[:] = path


def _remove_modules(files: Collection[Path]) -> dict[str, ModuleType]:
    paths = set(map(str, files))
    # Through __dict__, as asking a lazy module for an attribute would load it.
    names = [
        name
        for name, module in (sys.modules.copy().items() if paths else ())
        if getattr(module, "__dict__", {}).get("__file__") in paths and name != "__main__"
    ]
    return {name: sys.modules.pop(name) for name in names}


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    pythons, numpys = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed % 2**32)
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)
