"""`tickbridge.run`, which is also all that the command does."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bridge.env.engines import Launch
from bridge.errors import BridgeError
from bridge.lab.batch import Batch
from bridge.lab.dispatch import Listener, run_batch
from bridge.lab.executor import Executor
from bridge.lab.isolation import plug_ins_forgotten
from bridge.lab.planning import BatchRequest, ExperimentLike, TaskLike
from bridge.lab.pool import Pool
from bridge.lab.results import RunResults
from bridge.lab.summary import remarks
from bridge.lab.user_files import check_imports
from bridge.lab.video import check_video, save_video
from bridge.logs import printable
from bridge.storage.brain import Brain
from bridge.storage.resolving import ControllerLike
from bridge.tasks.catalogue import MAX_GAMES
from controllers.loading.naming import spell
from controllers.parameters import number, plain, whole
from controllers.seeds import MAX_SEED

if TYPE_CHECKING:
    from bridge.lab.cluster import Cluster
    from bridge.lab.folder import ResultsFolder

PathLike = str | os.PathLike[str]
Labelled = Mapping[str, ControllerLike]
Progress = Callable[[str, float], contextlib.AbstractContextManager[Callable[[float], None]]]
"""Takes a label and a total, and gives a function that advances a bar by an amount."""

PLOT_FORMATS = ("png", "svg", "pdf")


@plug_ins_forgotten()
def run(
    task: TaskLike | Iterable[TaskLike] | None = None,
    controller: ControllerLike | Iterable[ControllerLike] | Labelled | None = None,
    *,
    runs: int = 40,
    steps: int | None = None,
    games: int = 1,
    seed: int = 0,
    vary: str | Iterable[str] | Mapping[str, Iterable[object]] | None = None,
    baselines: bool = True,
    brain: PathLike | Brain | None = None,
    frozen: bool = False,
    experiment: ExperimentLike | Iterable[ExperimentLike] | None = None,
    engine: str | None = None,
    actions: int | None = None,
    out: PathLike | None = None,
    plot_format: str | Iterable[str] | None = None,
    label: str | Iterable[str] | None = None,
    title: str | None = None,
    video: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    quake2: PathLike | None = None,
    ut2004: PathLike | None = None,
    speed: float = 1.0,
    progress: Progress | None = None,
) -> RunResults:
    """Scores controllers on tasks over independent runs, as `tickbridge run` does.

    Each argument is the option of that name. One that the command repeats may be a list, and a task
    or a controller may be a class. `controller` may also be a dict from labels to controllers, and
    `vary` one such as {"alpha": [0.1, 0.2]}.

    A run that fails is reported on standard error and under `failed`, and the others are kept.
    """
    if scheduler is not None and workers:
        raise BridgeError("--workers is for this machine; leave it out with --scheduler.")
    if isinstance(controller, Mapping):
        label, controller = list(controller), list(controller.values())
    if timeout is not None:
        timeout = number("timeout", timeout, 1, 1e9)
    brain_file = None if isinstance(brain, Brain) else _path(brain)
    folder = _folder(_path(out), _listed(plot_format), title)
    request = BatchRequest(
        tasks=_listed(task),
        controllers=_listed(controller),
        labels=list(map(str, _listed(label))),
        variations=_variations(vary),
        brain=brain if isinstance(brain, Brain) else Brain.read(brain_file) if brain_file else None,
        experiments=_listed(experiment),
        engine=engine,
        actions=actions,
        frozen=frozen,
        games=whole("games", games, 1, MAX_GAMES),
        steps=None if steps is None else whole("steps", steps, 1, sys.maxsize),
        launch=Launch(_path(quake2), _path(ut2004 or os.environ.get("TICKBRIDGE_UT2004")), speed),
    )
    runs, seed = whole("runs", runs, 1, 1_000_000), whole("seed", seed, 0, MAX_SEED)
    batch = request.batch(runs, seed, baselines, _path(out))
    check_imports(part for job in batch.jobs for part in job.parts)
    if video is not None:
        check_video(Path(video), batch.jobs[0])
    with contextlib.ExitStack() as stack:
        executor: Executor = stack.enter_context(_executor(scheduler, workers))
        executor.prepare(batch.jobs, timeout)
        if video is not None:
            save_video(Path(video), batch.jobs[0], seed, executor, timeout)
            _notify(f"{video} shows an episode of {batch.jobs[0]}.")
        if folder:
            stack.enter_context(folder.keeping(batch, brain_file))
        _complete(batch, executor, folder, timeout, progress)
    for remark in remarks(batch):
        _notify(remark)
    return RunResults(batch)


def _complete(
    batch: Batch,
    executor: Executor,
    folder: "ResultsFolder | None",
    timeout: float | None,
    progress: Progress | None,
) -> None:
    total = len(batch.cells) * len(batch.seeds)
    listeners: list[Listener] = [folder.add] if folder else []
    if folder and batch.left < total:
        _notify(f"{total - batch.left} of {total} runs are already in {folder.path}.")
    with progress("runs", batch.left) if progress else contextlib.nullcontext() as advance:
        if advance:
            listeners.append(lambda _, runs: advance(len(runs)))
        try:
            run_batch(batch, executor, listeners, timeout=timeout)
        except KeyboardInterrupt:
            cure = "the same command goes on from there" if folder else "--out DIR would keep them"
            _notify(f"Stopped after {total - batch.left} of {total} runs; {cure}.")
            raise


def _executor(scheduler: str | None, workers: int | None) -> "Pool | Cluster":
    if scheduler is None:
        return Pool(None if workers is None else whole("workers", workers, 1, 1024))
    from bridge.lab.cluster import Cluster

    return Cluster(scheduler, _notify)


def _folder(out: Path | None, formats: list[str], title: str | None) -> "ResultsFolder | None":
    formats = [str(kind).lower() for kind in formats]
    for kind in set(formats) - set(PLOT_FORMATS):
        raise BridgeError(f"There is no plot format {kind!r}; use {', '.join(PLOT_FORMATS)}.")
    if out is None:
        if formats or title:
            raise BridgeError("Plots are drawn into a folder; name one with --out DIR.")
        return None
    from bridge.lab.folder import ResultsFolder

    return ResultsFolder(out, formats=formats or ["png"], title=title)


def _listed(given: Any) -> list[Any]:
    """What the command would take by repeating an option."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _variations(given: Any) -> list[str]:
    if not isinstance(given, Mapping):
        return _listed(given)
    spelled = {key: (spell(plain(v)) for v in _listed(values)) for key, values in given.items()}
    return [f"{key}={','.join(values)}" for key, values in spelled.items()]


def _path(given: PathLike | None) -> Path | None:
    return Path(given) if given else None


def _notify(text: str) -> None:
    print("\n".join(map(printable, text.splitlines())), file=sys.stderr)
