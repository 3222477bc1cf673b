"""What a batch's runs come to, cell by cell."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bridge.dodge.score import Score
from bridge.lab.batch import BASELINES, Batch, Cell
from bridge.lab.estimate import Estimate
from bridge.lab.job import Job
from bridge.lab.scores import AnyScore
from controllers.problem import Floats

Span = Literal["overall", "final"]
Measure = Literal["fitness", "damage_fitness", "action_fitness"]

MAX_REASONS = 5


def figure(score: AnyScore, span: Span) -> float | None:
    """A run's fitness or, on any task but dodge, its mean return."""
    if isinstance(score, Score):
        return (score.overall if span == "overall" else score.final).fitness
    return score.metrics["return"] if span == "overall" else score.curve[-1]


def figures(cell: Cell, span: Span, runs: list[int] | None = None) -> Floats:
    """A `figure` for each run in order; NaN where no shot landed."""
    runs = sorted(cell.scores) if runs is None else runs
    return np.array([figure(cell.scores[run], span) for run in runs], np.float64)


def windows(cell: Cell, measure: Measure = "fitness") -> Floats:
    """A row for each run, and a column for each 20 s of dodge or each tenth of another task."""
    curves = [_curve(cell.scores[run], measure) for run in sorted(cell.scores)]
    table = np.full((len(curves), max(map(len, curves), default=0)), np.nan)
    for row, curve in zip(table, curves, strict=True):
        row[: len(curve)] = np.array(curve, np.float64)
    return table


def _curve(score: AnyScore, measure: Measure) -> list[float | None]:
    if isinstance(score, Score):
        return [None] * score.first_window + [getattr(tally, measure) for tally in score.windows]
    return list(score.curve)


def metric_names(cells: list[Cell]) -> list[str]:
    """Those that any run has, in the task's own order."""
    scores = (score for cell in cells for _, score in sorted(cell.scores.items()))
    return list(dict.fromkeys(name for score in scores for name in score.metrics))


@dataclass(frozen=True)
class Summary:
    """A cell's means, and how it compares with the others of its task."""

    batch: Batch
    cell: Cell

    @property
    def reference(self) -> Cell | None:
        """The task's first cell, with which each of the others is compared."""
        first = self.batch.tasks[self.cell.job.title][0]
        return None if first is self.cell else first

    def estimate(self, span: Span) -> Estimate:
        """Of the fitness or return."""
        return Estimate.of(figures(self.cell, span))

    def metrics(self) -> dict[str, Estimate]:
        """Of each of the task's named numbers."""
        metrics = [score.metrics for _, score in sorted(self.cell.scores.items())]
        return {n: Estimate.of(run.get(n) for run in metrics) for n in metric_names([self.cell])}

    def difference(self, span: Span) -> Estimate:
        """Of this cell less the reference, run by run, so that the luck of a seed cancels out."""
        if (other := self.reference) is None:
            return Estimate.of([])
        runs = sorted(self.cell.scores.keys() & other.scores.keys())
        return Estimate.of(figures(self.cell, span, runs) - figures(other, span, runs))

    def baseline(self, span: Span) -> float:
        """The mean of the better of idle and random, in the runs that this cell completed."""
        means = []
        for name in map(str, BASELINES):
            other = self.batch.find(self.cell.job.title, name)
            if other is None or not self.cell.scores.keys() <= other.scores.keys():
                return math.nan
            means.append(Estimate.of(figures(other, span, sorted(self.cell.scores))).mean)
        return max(means)

    def improvement(self, span: Span) -> float:
        """Fitness as a multiple of the baseline's. Returns have no true zero, and so no ratio."""
        baseline = self.baseline(span) if isinstance(self.cell.job, Job) else math.nan
        return self.estimate(span).mean / baseline if baseline > 0 else math.nan

    def as_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        cell, job, metrics = self.cell, self.cell.job, self.metrics()
        return {
            "engine": job.engine,
            "task": job.task.label,
            "experiment": job.experiment.name if isinstance(job, Job) else None,
            "controller": job.controller.label,
            "label": cell.name,
            "seed": self.batch.seed,
            "runs": len(cell.scores),
            **_with_margin("overall", self.estimate("overall")),
            **_with_margin("final", self.estimate("final")),
            "improvement": _number(self.improvement("overall")),
            "final_improvement": _number(self.improvement("final")),
            "versus": self.reference and self.reference.job.controller.label,
            **_with_margin("difference", self.difference("overall")),
            **_with_margin("final_difference", self.difference("final")),
            "metrics": {name: _number(estimate.mean) for name, estimate in metrics.items()},
            "margins": {name: _number(estimate.margin) for name, estimate in metrics.items()},
            "windows": [_number(Estimate.of(column).mean) for column in windows(cell).T],
            "failed": [
                {"run": run, "seed": self.batch.seed_of(cell, run), "error": reason}
                for run, reason in sorted(cell.failures.items())
            ],
        }


def summarise(batch: Batch) -> list[Summary]:
    """One for each cell."""
    return [Summary(batch, cell) for cell in batch.cells]


def remarks(batch: Batch) -> Iterator[str]:
    """What a reader of the means must know: what they describe, and which runs they lack."""
    from_brains = (cell.name for cell in batch.cells if cell.job.controller.brain)
    if names := ", ".join(dict.fromkeys(from_brains)):
        yield (
            f"{names}: every run starts from a copy of the same brain, so the intervals describe "
            "that one brain, and not the training that made it."
        )
    reasons: dict[str, list[tuple[Cell, int]]] = {}
    for cell in batch.cells:
        for run, reason in sorted(cell.failures.items()):
            reasons.setdefault(reason, []).append((cell, run))
        if blank := int(np.isnan(figures(cell, "final")).sum()):
            yield f"{cell.job}: {blank} runs have no final fitness, as no shot landed at their end."
    for reason, ((cell, run), *others) in list(reasons.items())[:MAX_REASONS]:
        more = f" and {len(others)} more" if others else ""
        which = f"run {run} (--seed {batch.seed_of(cell, run)} --runs 1){more}"
        yield f"{cell.job}: {which} failed twice. {reason}"
    if len(reasons) > MAX_REASONS:
        yield f"There are {len(reasons) - MAX_REASONS} more causes; --json lists each failure."


def _with_margin(name: str, estimate: Estimate) -> dict[str, float | None]:
    return {name: _number(estimate.mean), f"{name}_margin": _number(estimate.margin)}


def _number(value: float) -> float | None:
    return value if math.isfinite(value) else None
