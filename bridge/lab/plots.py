"""The thesis's fitness plot."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bridge.arena.experiment import Experiment
from bridge.dodge.score import WINDOW
from bridge.lab import style
from bridge.lab.batch import BASELINES, Batch, Cell
from bridge.lab.estimate import Estimate
from bridge.lab.summary import Measure, Summary, windows
from controllers.problem import Floats

MAX_CURVES = 10
MAX_MARKERS = 20


def fitness_plot(batch: Batch, experiment: str) -> bytes:
    """Every controller in one experiment, as a PNG. A lone learner has its D and A beside it."""
    cells = batch.experiments[experiment]
    baselines = [cell for cell in cells if cell.job.controller in BASELINES]
    learners = [cell for cell in cells if cell not in baselines]
    title = f"{style.literal(experiment)} on {cells[0].job.engine}, {len(batch.seeds)} runs"
    if len(learners) > MAX_CURVES:
        title += f": the best {MAX_CURVES} of {len(learners)}"
        learners.sort(key=lambda c: -np.nan_to_num(Summary(batch, c).estimate("overall").mean))
        del learners[MAX_CURVES:]
    colours = style.colours(str(cell.job.controller) for cell in learners)
    with (chart := style.Chart(height=3.8)) as (axes,):
        for cell in learners + baselines:
            name = str(cell.job.controller)
            label = style.literal(name)
            if cell.failures:
                label += f" ({len(cell.scores)} runs)"
            draw_fitness(axes, cell, color=colours[name], label=label)
            if learners == [cell]:
                draw_components(axes, cell, colours[name])
        label_fitness(axes, cells[0].job.experiment, title)
        chart.legend()
    return chart.png


def middles(experiment: Experiment, count: int) -> Floats:
    """The game time in the middle of each window."""
    starts = np.arange(count, dtype=np.float64) * WINDOW
    return (starts + np.minimum(starts + WINDOW, np.maximum(experiment.duration, starts))) / 2


def draw_fitness(axes: Axes, cell: Cell, measure: Measure = "fitness", **line: Any) -> None:
    estimates = [Estimate.of(column) for column in windows(cell, measure).T]
    if cell.job.controller in BASELINES:
        line.setdefault("linestyle", ":")
    elif len(estimates) <= MAX_MARKERS:
        line.setdefault("marker", "o")
    style.band(axes, middles(cell.job.experiment, len(estimates)), estimates, **line)


def draw_components(axes: Axes, cell: Cell, colour: str) -> None:
    line: dict[str, Any] = {"color": colour, "marker": "", "linewidth": 1}
    draw_fitness(axes, cell, "damage_fitness", linestyle="--", label="damage part, D", **line)
    draw_fitness(axes, cell, "action_fitness", linestyle="-.", label="action part, A", **line)


def label_fitness(axes: Axes, experiment: Experiment, title: str) -> None:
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
