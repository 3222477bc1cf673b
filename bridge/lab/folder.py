"""The folder of `run --out`: a batch's settings, its runs as they end, and its tables."""

import contextlib
import csv
import hashlib
import io
import json
import platform
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from importlib.metadata import version
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from bridge.arena.experiment import Experiment
from bridge.dodge.score import WINDOW, Score, Tally
from bridge.errors import BridgeError
from bridge.lab import user_files
from bridge.lab.batch import Batch, Cell
from bridge.lab.dispatch import Listener
from bridge.lab.summary import summarise
from bridge.storage import container
from bridge.storage.files import file_stem, write_atomically

FORMAT = 1
MANIFEST, JOURNAL = "batch.json", "scores.jsonl"
RUNS, WINDOWS, SUMMARY = "runs.csv", "windows.csv", "summary.json"

_FITNESSES = ("fitness", "damage_fitness", "action_fitness")
_TALLY = (*_FITNESSES, *(field.name for field in fields(Tally)))


@dataclass(frozen=True)
class _Settings:
    """All that decides the results."""

    engine: str
    experiments: list[Experiment]
    controllers: list[str]
    runs: int
    seed: int
    actions: int
    frozen: bool
    speed: float | None
    brain: str | None
    plug_in_code: list[str]
    """These two are SHA-256 digests."""


@dataclass(frozen=True)
class _Manifest:
    format: int
    settings: _Settings
    versions: dict[str, str]
    seeds: list[int]
    data_files: dict[str, str]
    """Digests of those that were there at the start; a plug-in may write others."""


@dataclass(frozen=True)
class _Format:
    format: int


@dataclass(frozen=True)
class _Entry:
    experiment: str
    controller: str
    run: int
    score: Score


def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("tickbridge", "numpy", "numba")}
    return packages | {"python": platform.python_version(), "platform": platform.platform()}


@contextlib.contextmanager
def keep_in(folder: Path, batch: Batch) -> Iterator[Listener]:
    """Gives the batch the runs that the folder holds, and a listener that adds the others."""
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        data_files = user_files.data_digests(cell.job for cell in batch.cells)
        manifest = _Manifest(FORMAT, _settings(batch), versions(), batch.seeds, data_files)
        if (folder / MANIFEST).exists():
            _resume(folder, manifest, batch)
        else:
            _start(folder, manifest, batch)
        with (folder / JOURNAL).open("ab") as journal:

            def listener(cell: Cell, runs: Sequence[int]) -> None:
                done = [_Entry(*cell.key, r, cell.scores[r]) for r in runs if r in cell.scores]
                journal.write(msgspec.json.Encoder().encode_lines(done))
                journal.flush()

            yield listener
        _write_results(folder, batch)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise BridgeError(
            f"Another batch is running in {folder}; wait for it, or choose another --out."
        ) from None
    with lock:
        yield


def _settings(batch: Batch) -> _Settings:
    job, brain = batch.cells[0].job, batch.cells[0].job.brain
    controllers = {str(cell.job.controller): cell.job for cell in batch.cells}
    packed = container.pack("brain", brain.header, brain.state) if brain else None
    return _Settings(
        job.engine,
        [cells[0].job.experiment for _, cells in sorted(batch.experiments.items())],
        sorted(controllers),
        len(batch.seeds),
        batch.seed,
        job.actions,
        job.frozen,
        job.speed if job.engine == "ut2004" else None,
        hashlib.sha256(packed).hexdigest() if packed else None,
        user_files.code_digests(controllers.values()),
    )


def _start(folder: Path, manifest: _Manifest, batch: Batch) -> None:
    for name in JOURNAL, RUNS, WINDOWS, SUMMARY, *map(_plot_name, batch.experiments):
        if (folder / name).exists():
            raise BridgeError(
                f"{folder} holds a {name} but no {MANIFEST}; choose another --out, or move it away."
            )
    write_atomically(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))


def _resume(folder: Path, ours: _Manifest, batch: Batch) -> None:
    theirs = _read_manifest(folder / MANIFEST)
    stored, wanted = asdict(theirs.settings), asdict(ours.settings)
    differing = [key for key in wanted if stored[key] != wanted[key]]
    differing += [
        name for name, was in theirs.data_files.items() if ours.data_files.get(name) != was
    ]
    if differing:
        raise BridgeError(
            f"{folder} holds a batch with other settings ({', '.join(differing)}: "
            f"see its {MANIFEST}); choose another --out, or give the same settings."
        )
    _read_journal(folder / JOURNAL, batch)
    if batch.left and (release := theirs.versions.get("tickbridge")) != version("tickbridge"):
        raise BridgeError(
            f"The batch in {folder} was begun by tickbridge {release}; "
            "finish it with that version, or choose another --out."
        )


def _read_manifest(path: Path) -> _Manifest:
    data = path.read_bytes()
    try:
        container.check_version(msgspec.json.decode(data, type=_Format).format, FORMAT, str(path))
        return msgspec.json.decode(data, type=_Manifest)
    except ValueError as error:
        raise container.damaged(str(path)) from error


def _read_journal(path: Path, batch: Batch) -> None:
    """A line that was cut off is passed over, and so its run is made again."""
    with path.open("ab+") as journal:
        journal.seek(0)
        line = b"\n"
        for line in journal:
            with contextlib.suppress(ValueError):
                entry = msgspec.json.decode(line, type=_Entry)
                cell = batch.find(entry.experiment, entry.controller)
                if cell and 0 <= entry.run < len(batch.seeds):
                    cell.scores[entry.run] = entry.score
        if not line.endswith(b"\n"):
            journal.write(b"\n")


def _write_results(folder: Path, batch: Batch) -> None:
    from bridge.lab.plots import fitness_plot

    who = ("engine", "experiment", "controller", "run", "seed")
    _write_csv(folder / RUNS, (*who, "overall", "final", "error"), _run_rows(batch))
    _write_csv(folder / WINDOWS, (*who, "start", "end", *_TALLY), _window_rows(batch))
    summaries = [summary.as_json() for summary in summarise(batch)]
    write_atomically(folder / SUMMARY, json.dumps(summaries, indent=2).encode())
    for name in batch.experiments:
        write_atomically(folder / _plot_name(name), fitness_plot(batch, name))


def _plot_name(experiment: str) -> str:
    return f"fitness-{file_stem(experiment)}.png"


def _who(batch: Batch, cell: Cell, run: int) -> list[object]:
    return [cell.job.engine, *map(_inert, cell.key), run, batch.seeds[run]]


def _run_rows(batch: Batch) -> Iterator[list[object]]:
    for cell in batch.cells:
        for run in range(len(batch.seeds)):
            score = cell.scores.get(run)
            figures = (score.overall.fitness, score.final.fitness) if score else (None, None)
            yield [*_who(batch, cell, run), *figures, _inert(cell.failures.get(run, ""))]


def _window_rows(batch: Batch) -> Iterator[list[object]]:
    for cell in batch.cells:
        for run, score in sorted(cell.scores.items()):
            who = _who(batch, cell, run)
            for number, tally in enumerate(score.windows, score.first_window):
                span = number * WINDOW, min((number + 1) * WINDOW, cell.job.experiment.duration)
                yield [*who, *span, *(getattr(tally, name) for name in _TALLY)]


def _inert(text: str) -> str:
    """Keeps a spreadsheet from taking a name for a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(rows)
    write_atomically(path, text.getvalue().encode(errors="replace"))
