"""The folder of `run --out`: a batch's settings, its runs as they end, and its tables."""

import contextlib
import itertools
import json
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from bridge.dodge.score import Score
from bridge.errors import BridgeError
from bridge.lab import results
from bridge.lab.batch import Batch, Cell
from bridge.lab.job import AnyJob, Job
from bridge.lab.manifest import (
    FORMAT,
    Manifest,
    Sources,
    StoredController,
    StoredTask,
    TaskSettings,
    read_manifest,
    versions,
)
from bridge.lab.scores import TaskScore
from bridge.lab.summary import summarise
from bridge.lab.tables import write_csv
from bridge.storage.files import file_stem, write_atomically

MANIFEST, JOURNAL, SUMMARY = "batch.json", "scores.jsonl", "summary.json"
TABLES = {
    "runs.csv": results.run_rows,
    "windows.csv": results.window_rows,
    "curves.csv": results.curve_rows,
}


class _Entry(msgspec.Struct, omit_defaults=True):
    """A line of the journal. It has one of the last three."""

    title: str = msgspec.field(name="experiment")
    controller: str
    run: int
    score: Score | None = None
    returns: TaskScore | None = None
    error: str | None = None


class ResultsFolder:
    """Holds the runs of any batches that agree on the settings of the cells they share."""

    def __init__(
        self, path: Path, *, formats: Sequence[str] = ("png",), title: str | None = None
    ) -> None:
        self.path = path
        self._formats, self._title = formats, title

    def controllers(self, job: AnyJob) -> list[str]:
        """Those that were asked for on the job's task or, if it is new, on those like it."""
        if not (self.path / MANIFEST).exists():
            return []
        tasks = read_manifest(self.path / MANIFEST).tasks
        alike = [task for task in tasks.values() if type(task.job("")) is type(job)]
        chosen = [tasks[job.title]] if job.title in tasks else alike
        return [name for task in chosen for name, cell in task.controllers.items() if cell.asked]

    @contextlib.contextmanager
    def keeping(self, batch: Batch, brain_file: Path | None = None) -> Iterator[None]:
        """Gives the batch the runs that are here. At the end, writes the tables of all runs."""
        with self._writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        with self._locked():
            manifest = self._read_or_begin(batch)
            self._read_journal(batch)
            for cell in batch.cells:
                cell.failures.clear()  # they are tried again
                self._admit(manifest, batch, cell, brain_file)
            manifest.seeds = max(manifest.seeds, batch.seeds, key=len)
            whole = self._whole(manifest)
            self._write(MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
            yield
            self._read_journal(whole)
            self._write_results(whole)

    def add(self, cell: Cell, runs: Sequence[int]) -> None:
        """Notes runs that have ended."""
        entries = []
        for run in runs:
            entries.append(entry := _Entry(*cell.key, run, error=cell.failures.get(run)))
            if isinstance(score := cell.scores.get(run), Score):
                entry.score = score
            else:
                entry.returns = score
        self._append(msgspec.json.Encoder().encode_lines(entries))

    def _read_or_begin(self, batch: Batch) -> Manifest:
        if (self.path / MANIFEST).exists():
            manifest = read_manifest(self.path / MANIFEST)
            self._refuse(["seed"] if manifest.seed != batch.seed else [])
            return manifest
        plots = (self._plot_name(job, kind) for job in batch.jobs for kind in self._formats)
        for name in JOURNAL, SUMMARY, *TABLES, *plots:
            if (self.path / name).exists():
                raise BridgeError(
                    f"{self.path} holds a {name} but no {MANIFEST}; "
                    "choose another --out, or move it away."
                )
        return Manifest(FORMAT, batch.seed, [], versions(), {})

    def _admit(self, manifest: Manifest, batch: Batch, cell: Cell, brain_file: Path | None) -> None:
        """Enters a cell in the manifest, unless it is there already with other settings."""
        job, (title, name) = cell.job, cell.key
        if cell is batch.tasks[title][0]:
            ours = StoredTask(job.task.label, TaskSettings.of(job), Sources())
            if not isinstance(job, Job):  # whose experiment is among the settings
                ours.sources = Sources.of(job.task)
            theirs = manifest.tasks.setdefault(title, ours)
            self._refuse(theirs.settings.changes(ours.settings))
            self._refuse(theirs.sources.changes(ours.sources, brain_file))
        new = StoredController(Sources.of(job.controller), version("tickbridge"), cell.asked)
        stored = manifest.tasks[title].controllers.setdefault(name, new)
        self._refuse(stored.sources.changes(new.sources, brain_file))
        if batch.missing(cell) and not _can_go_on(stored):
            raise BridgeError(
                f"The runs of {job} in {self.path} were begun by tickbridge {stored.release}; "
                "finish them with that version, or choose another --out."
            )
        stored.asked |= cell.asked
        stored.label = cell.label = cell.label or stored.label

    def _refuse(self, changes: Sequence[str]) -> None:
        if changes:
            raise BridgeError(
                f"{self.path} holds a batch with other settings ({', '.join(changes)}: "
                f"see its {MANIFEST}); choose another --out, or give the same settings."
            )

    def _whole(self, manifest: Manifest) -> Batch:
        """All the folder's cells, whichever of them the last command named."""
        stored = [
            (task.job(name), controller)
            for task in manifest.tasks.values()
            for name, controller in sorted(task.controllers.items(), key=lambda c: not c[1].asked)
        ]
        jobs = (job for job, _ in stored)
        batch = Batch(jobs, len(manifest.seeds), manifest.seed, baselines=False)
        for cell, (_, controller) in zip(batch.cells, stored, strict=True):
            cell.asked, cell.label = controller.asked, controller.label
        return batch

    def _read_journal(self, batch: Batch) -> None:
        """A line that was cut off is passed over, and so its run is made again."""
        line = b"\n"
        with contextlib.suppress(FileNotFoundError), (self.path / JOURNAL).open("rb") as journal:
            for line in journal:
                with contextlib.suppress(ValueError):
                    _enter(msgspec.json.decode(line, type=_Entry), batch)
        if not line.endswith(b"\n"):
            self._append(b"\n")

    def _write_results(self, batch: Batch) -> None:
        from bridge.lab.plots import task_chart

        for name, rows_of in TABLES.items():
            if first := next(rows := rows_of(batch), None):
                values = (list(row.values()) for row in itertools.chain([first], rows))
                with self._writing(self.path / name):
                    write_csv(self.path / name, list(first), values)
        summaries = [summary.as_json() for summary in summarise(batch)]
        self._write(SUMMARY, json.dumps(summaries, indent=2).encode())
        for title, (cell, *_) in batch.tasks.items():
            paths = {kind: self._plot_name(cell.job, kind) for kind in ("png", "svg", "pdf")}
            # One of an earlier command's would go stale.
            kinds = [k for k in paths if k in self._formats or (self.path / paths[k]).exists()]
            for kind, image in task_chart(batch, title, self._title, kinds).images.items():
                self._write(paths[kind], image)

    def _plot_name(self, job: AnyJob, kind: str) -> str:
        return f"{'fitness' if isinstance(job, Job) else 'return'}-{file_stem(job.title)}.{kind}"

    def _append(self, lines: bytes) -> None:
        with self._writing(self.path / JOURNAL), (self.path / JOURNAL).open("ab") as journal:
            journal.write(lines)

    def _write(self, name: str, data: bytes) -> None:
        with self._writing(self.path / name):
            write_atomically(self.path / name, data)

    @contextlib.contextmanager
    def _writing(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BridgeError(
                f"Cannot write {path} ({error.strerror or error}). Mend that, or move the folder "
                "and change --out; the same command then goes on from the runs that it holds."
            ) from error

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        with self._writing(self.path):
            try:
                lock = FileLock(self.path / ".lock").acquire(blocking=False)
            except Timeout:
                raise BridgeError(
                    f"Another batch is running in {self.path}; "
                    "wait for it, or choose another --out."
                ) from None
        with lock:
            yield


def _enter(entry: _Entry, batch: Batch) -> None:
    cell = batch.find(entry.title, entry.controller)
    if cell and 0 <= entry.run < len(batch.seeds):
        if score := entry.score or entry.returns:
            cell.scores[entry.run] = score
            cell.failures.pop(entry.run, None)
        elif entry.error:
            cell.failures[entry.run] = entry.error


def _can_go_on(stored: StoredController) -> bool:
    """Whether new runs would be made just as the stored ones were."""
    sources = stored.sources
    if sources.from_format_1:
        return not sources.brain  # whose runs all drew from the brain's own generator
    return stored.release == version("tickbridge")
