"""A task's curves: the thesis's fitness plot for dodge, and a learning curve for the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bridge.arena.experiment import Experiment
from bridge.dodge.score import WINDOW
from bridge.lab import style
from bridge.lab.batch import BASELINES, Batch, Cell
from bridge.lab.estimate import Estimate
from bridge.lab.job import Job
from bridge.lab.summary import Measure, Summary, windows
from controllers.problem import Floats

MAX_CURVES = 10
MAX_MARKERS = 20


def task_chart(batch: Batch, task: str, title: str | None, formats: Sequence[str]) -> style.Chart:
    """Every controller on one task. In dodge, a lone learner has its D and A beside it."""
    cells = batch.tasks[task]
    job = cells[0].job
    baselines = [cell for cell in cells if cell.job.controller in BASELINES]
    learners = [cell for cell in cells if cell not in baselines]
    where = f" on {job.engine}" if isinstance(job, Job) else ""
    heading = f"{style.literal(task)}{where}, {len(batch.seeds)} runs"
    if len(learners) > MAX_CURVES:
        heading += f": the best {MAX_CURVES} of {len(learners)}"
        means = {cell: Summary(batch, cell).estimate("overall").mean for cell in learners}
        learners.sort(key=lambda cell: -np.nan_to_num(means[cell], nan=-np.inf))
        del learners[MAX_CURVES:]
    heading = style.literal(title, 120) if title else heading
    colours = style.colours(cell.job.controller.label for cell in learners)
    with (chart := style.Chart(height=3.8, formats=formats)) as (axes,):
        for cell in learners + baselines:
            colour, label = colours[cell.job.controller.label], style.literal(cell.name)
            if len(cell.scores) < len(batch.seeds):
                label += f" ({len(cell.scores)} runs)"
            draw = draw_fitness if isinstance(job, Job) else _draw_returns
            draw(axes, cell, color=colour, label=label)
            if learners == [cell] and isinstance(job, Job):
                draw_components(axes, cell, colour)
        if isinstance(job, Job):
            label_fitness(axes, job.experiment, heading)
        else:
            axes.set(title=heading, xlabel="steps", xlim=(0, job.steps))
            axes.set_ylabel("return per episode, with 95% interval")
        chart.legend()
    return chart


def middles(experiment: Experiment, count: int) -> Floats:
    """The game time in the middle of each window."""
    starts = np.arange(count, dtype=np.float64) * WINDOW
    return (starts + np.minimum(starts + WINDOW, np.maximum(experiment.duration, starts))) / 2


def draw_fitness(axes: Axes, cell: Cell, measure: Measure = "fitness", **line: Any) -> None:
    """A dodge cell's mean in each window."""
    table = windows(cell, measure)
    _draw(axes, cell, middles(cell.experiment, table.shape[1]), table, line)


def draw_components(axes: Axes, cell: Cell, colour: str) -> None:
    """The two factors of a cell's fitness."""
    line: dict[str, Any] = {"color": colour, "marker": "", "linewidth": 1}
    draw_fitness(axes, cell, "damage_fitness", linestyle="--", label="damage part, D", **line)
    draw_fitness(axes, cell, "action_fitness", linestyle="-.", label="action part, A", **line)


def label_fitness(axes: Axes, experiment: Experiment, title: str) -> None:
    """Gives a fitness plot its title and scales."""
    axes.set(title=title, xlabel="game time (s)", xlim=(0, experiment.duration))
    if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
        axes.set_ylabel(f"fitness per {WINDOW} s, with 95% interval")
    axes.locator_params("x", steps=(1, 2, 3, 6, 10))
    axes.update_datalim([(0, 0), (0, 1)])
    axes.autoscale_view(scalex=False)
    if experiment.heal_after is not None and experiment.heal_after < experiment.duration:
        axes.axvline(experiment.heal_after, color=style.GREY, linewidth=0.8)
        where = axes.get_xaxis_transform()
        axes.text(experiment.heal_after, 0.02, " rockets heal", color=style.GREY, transform=where)


def _draw_returns(axes: Axes, cell: Cell, **line: Any) -> None:
    table = windows(cell)
    steps = (np.arange(table.shape[1]) + 0.5) * cell.job.steps / cell.job.windows
    _draw(axes, cell, steps, table, line)


def _draw(axes: Axes, cell: Cell, x: Floats, table: Floats, line: dict[str, Any]) -> None:
    if cell.job.controller in BASELINES:
        line.setdefault("linestyle", ":")
    elif len(x) <= MAX_MARKERS:
        line.setdefault("marker", "o")
    style.band(axes, x, [Estimate.of(column) for column in table.T], **line)
