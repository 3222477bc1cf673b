"""A batch's results as tables: for a terminal, for pandas, and for CSV files."""

import math
from collections.abc import Iterator
from dataclasses import fields
from typing import Any, NamedTuple

from bridge.dodge.score import WINDOW, Score, Tally
from bridge.lab.batch import Batch, Cell
from bridge.lab.job import Job
from bridge.lab.summary import Summary, figure, metric_names, summarise

Row = dict[str, Any]

_TALLY = ("fitness", "damage_fitness", "action_fitness", *(field.name for field in fields(Tally)))


class TextTable(NamedTuple):
    """Means and intervals as people read them."""

    header: list[str]
    rows: list[list[str]]
    title: str


class RunResults(list[Row]):
    """A row for each controller that was asked for on each task, ready for `pandas.DataFrame`.

    A row is the object that `run --json` prints, with each metric as a column of its own too.
    """

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self._objects = [s.as_json() for s in summarise(batch) if s.cell.asked]
        super().__init__(map(_flat, self._objects))

    @property
    def baselines(self) -> list[Row]:
        """The same rows for `idle` and `random`, where they were played only to compare with."""
        return [_flat(s.as_json()) for s in summarise(self.batch) if not s.cell.asked]

    @property
    def runs(self) -> list[Row]:
        """A row for each run, as in runs.csv."""
        return list(run_rows(self.batch))

    @property
    def windows(self) -> list[Row]:
        """A row for each 20 seconds of each run of dodge, as in windows.csv."""
        return list(window_rows(self.batch))

    @property
    def curves(self) -> list[Row]:
        """A row for each tenth of each run of the other tasks, as in curves.csv."""
        return list(curve_rows(self.batch))

    @property
    def failures(self) -> int:
        """How many runs have failed."""
        return sum(len(cell.failures) for cell in self.batch.cells)

    def as_json(self) -> list[Row]:
        """What `run --json` prints."""
        return self._objects

    def tables(self) -> Iterator[TextTable]:
        """What `run` prints: one table for dodge, and one for each other task."""
        if dodging := [cell for cell in self.batch.cells if isinstance(cell.job, Job)]:
            yield _fitness_table([Summary(self.batch, cell) for cell in dodging])
        for cells in self.batch.tasks.values():
            if not isinstance(cells[0].job, Job):
                yield _return_table([Summary(self.batch, cell) for cell in cells])


def run_rows(batch: Batch) -> Iterator[Row]:
    """A row for each run that has ended, with or without a score."""
    names = metric_names(batch.cells)
    for cell in batch.cells:
        for run in sorted(cell.scores.keys() | cell.failures):
            score = cell.scores.get(run)
            row = _who(batch, cell, run) | {
                "overall": score and figure(score, "overall"),
                "final": score and figure(score, "final"),
                "error": cell.failures.get(run),
                "task": cell.job.task.label,
            }
            metrics = score.metrics if score else {}
            yield row | {name: metrics.get(name) for name in names if name not in row}


def window_rows(batch: Batch) -> Iterator[Row]:
    """A row for each 20 seconds of each run of dodge."""
    for cell in batch.cells:
        for run, score in sorted(cell.scores.items()):
            if isinstance(score, Score):
                who, duration = _who(batch, cell, run), cell.experiment.duration
                for number, tally in enumerate(score.windows, score.first_window):
                    span = {"start": number * WINDOW, "end": min((number + 1) * WINDOW, duration)}
                    yield who | span | {name: getattr(tally, name) for name in _TALLY}


def curve_rows(batch: Batch) -> Iterator[Row]:
    """A row for each tenth of each run of the other tasks."""
    for cell in batch.cells:
        for run, score in sorted(cell.scores.items()):
            if not isinstance(score, Score):
                who = _who(batch, cell, run, "task")
                for point, mean in enumerate(score.curve):
                    start, end = (
                        cell.job.steps * p // len(score.curve) for p in (point, point + 1)
                    )
                    yield who | {"start": start, "end": end, "return": mean}


def _who(batch: Batch, cell: Cell, run: int, title: str = "experiment") -> Row:
    return {
        "engine": cell.job.engine,
        title: cell.job.title if isinstance(cell.job, Job) or title == "task" else None,
        "controller": cell.job.controller.label,
        "run": run,
        "seed": batch.seed_of(cell, run),
    }


def _flat(printed: Row) -> Row:
    row = dict(printed)
    for name, mean in row["metrics"].items():
        row.setdefault(name, mean)
        row.setdefault(f"{name}_margin", row["margins"][name])
    return row


def _fitness_table(summaries: list[Summary]) -> TextTable:
    def ratios(summary: Summary) -> str:
        both = summary.improvement("overall"), summary.improvement("final")
        return "{} ({})".format(*("-" if math.isnan(ratio) else f"{ratio:.2f}" for ratio in both))

    engines = " and ".join(dict.fromkeys(summary.cell.job.engine for summary in summaries))
    return TextTable(
        ["experiment", "controller", "runs", "overall (final)", "improvement", "vs first"],
        [[*_leading_columns(s), ratios(s), f"{s.difference('overall'):+}"] for s in summaries],
        f"Fitness on {engines}, with 95% intervals",
    )


def _return_table(summaries: list[Summary]) -> TextTable:
    names = [n for n in metric_names([s.cell for s in summaries]) if n not in ("return", "length")]
    rows = []
    for summary in summaries:
        metrics = summary.metrics()
        others = (str(metrics.get(name, "-")) for name in names)
        rows.append([*_leading_columns(summary), *others, f"{summary.difference('overall'):+}"])
    steps = summaries[0].cell.job.steps
    return TextTable(
        ["task", "controller", "runs", "return (final)", *names, "vs first"],
        rows,
        f"Means per episode over runs of {steps:,} steps, with 95% intervals",
    )


def _leading_columns(summary: Summary) -> list[str]:
    done, planned = len(summary.cell.scores), len(summary.batch.seeds)
    return [
        summary.cell.job.title,
        summary.cell.name,
        str(done) if done == planned else f"{done} of {planned}",
        f"{summary.estimate('overall')} ({summary.estimate('final')})",
    ]
