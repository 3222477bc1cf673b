"""What a batch's runs come to, cell by cell."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bridge.lab.batch import BASELINES, Batch, Cell
from bridge.lab.estimate import Estimate
from controllers.problem import Floats

Span = Literal["overall", "final"]
Measure = Literal["fitness", "damage_fitness", "action_fitness"]

HEADER = ("experiment", "controller", "runs", "overall (final)", "improvement")


def fitness(cell: Cell, span: Span, runs: list[int] | None = None) -> Floats:
    """A value for each run in order; NaN where no shot landed."""
    runs = sorted(cell.scores) if runs is None else runs
    return np.array([getattr(cell.scores[run], span).fitness for run in runs], np.float64)


def windows(cell: Cell, measure: Measure = "fitness") -> Floats:
    """A row for each run, and a column for each 20 s."""
    scores = [cell.scores[run] for run in sorted(cell.scores)]
    width = max((s.first_window + len(s.windows) for s in scores), default=0)
    table = np.full((len(scores), width), np.nan)
    for row, score in zip(table, scores, strict=True):
        values = np.array([getattr(tally, measure) for tally in score.windows], np.float64)
        row[score.first_window : score.first_window + len(values)] = values
    return table


@dataclass(frozen=True)
class Summary:
    batch: Batch
    cell: Cell

    def estimate(self, span: Span) -> Estimate:
        return Estimate.of(fitness(self.cell, span))

    def baseline(self, span: Span) -> float:
        """The mean of the better of idle and random, in the runs that this cell completed."""
        means = []
        for name in map(str, BASELINES):
            other = self.batch.find(self.cell.job.experiment.name, name)
            if other is None or not self.cell.scores.keys() <= other.scores.keys():
                return math.nan
            means.append(Estimate.of(fitness(other, span, sorted(self.cell.scores))).mean)
        return max(means)

    def improvement(self, span: Span) -> float:
        baseline = self.baseline(span)
        return self.estimate(span).mean / baseline if baseline > 0 else math.nan

    def row(self) -> list[str]:
        """Under `HEADER`."""
        done, planned = len(self.cell.scores), len(self.batch.seeds)
        ratios = self.improvement("overall"), self.improvement("final")
        return [
            *self.cell.key,
            str(done) if done == planned else f"{done} of {planned}",
            f"{self.estimate('overall')} ({self.estimate('final')})",
            "{} ({})".format(*("-" if math.isnan(ratio) else f"{ratio:.2f}" for ratio in ratios)),
        ]

    def as_json(self) -> dict[str, Any]:
        cell, overall, final = self.cell, self.estimate("overall"), self.estimate("final")
        figures = {
            "overall": overall.mean,
            "overall_margin": overall.margin,
            "final": final.mean,
            "final_margin": final.margin,
            "improvement": self.improvement("overall"),
            "final_improvement": self.improvement("final"),
        }
        return {
            "engine": cell.job.engine,
            "experiment": cell.job.experiment.name,
            "controller": str(cell.job.controller),
            "seed": self.batch.seed,
            "runs": len(cell.scores),
            **{name: _number(value) for name, value in figures.items()},
            "windows": [_number(Estimate.of(column).mean) for column in windows(cell).T],
            "failed": [
                {"run": run, "seed": self.batch.seeds[run], "error": reason}
                for run, reason in sorted(cell.failures.items())
            ],
        }

    def remarks(self) -> list[str]:
        """A sentence for each reason why runs are missing from a mean."""
        cell, remarks = self.cell, []
        reasons: dict[str, list[int]] = {}
        for run, reason in sorted(cell.failures.items()):
            reasons.setdefault(reason, []).append(run)
        for reason, runs in list(reasons.items())[:5]:
            more = f" and {len(runs) - 1} more" if runs[1:] else ""
            which = f"run {runs[0]} (--seed {self.batch.seeds[runs[0]]} --runs 1){more}"
            remarks.append(f"{cell.job}: {which} failed twice. {reason}")
        if len(reasons) > 5:
            remarks.append(f"{cell.job}: --json lists all {len(cell.failures)} failures.")
        if blank := len(cell.scores) - self.estimate("final").count:
            remarks.append(
                f"{cell.job}: {blank} runs have no final fitness, as no shot landed at their end."
            )
        return remarks


def summarise(batch: Batch) -> list[Summary]:
    return [Summary(batch, cell) for cell in batch.cells]


def _number(value: float) -> float | None:
    return value if math.isfinite(value) else None
