"""The figures of a dodge score and of SARN. `actions` and `stimuli` say which ones to draw."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bridge.dodge.score import WINDOW, Score
from bridge.lab import style
from bridge.papers.analysis.trace import Trace
from controllers.problem import Floats

THRESHOLD = 0.2
"""A weight that has changed by more than this is important."""
MOST_INPUTS = 8
_DIVERGING = "RdBu_r"


def fitness(score: Score, colour: str) -> bytes:
    """Fitness and its two factors, window by window."""
    times = (np.arange(len(score.windows)) + score.first_window + 0.5) * WINDOW
    with (chart := style.Chart(height=2.8)) as (axes,):
        for measure, line, label in (
            ("fitness", "o-", "fitness"),
            ("damage_fitness", "--", "damage part, D"),
            ("action_fitness", "-.", "action part, A"),
        ):
            values = np.array([getattr(tally, measure) for tally in score.windows], float)
            width = 1.6 if measure == "fitness" else 1
            axes.plot(times, values, line, color=colour, label=label, linewidth=width)
        axes.update_datalim([(times[0] - WINDOW / 2, 0), (times[-1] + WINDOW / 2, 1)])
        axes.set(xlabel="game time (s)", ylabel=f"fitness per {WINDOW} s")
        chart.legend()
    return chart.png


def all_stimuli(trace: Trace) -> bytes:
    """A heat map of every stimulus, below the inputs."""
    times, _, inputs, stimuli = _close_up(trace)
    chart = style.Chart(2, height=4.8, sharex=True, height_ratios=(1, 3))
    with chart as (above, below):
        _draw_inputs(above, trace, times, inputs)
        _heat_map(below, times, stimuli.T, 1.0, "activity")
        below.set(xlabel=_time_label(trace), ylabel="stimulus")
    return chart.png


def all_weights(trace: Trace, actions: Sequence[int]) -> bytes:
    """For each action, a heat map of how far each weight has moved."""
    times, weights = trace.history()
    changes = weights - weights[0]
    limit = max(0.01, float(np.abs(changes).max()))
    chart = style.Chart(len(actions), height=0.7 + 1.5 * len(actions), sharex=True)
    with chart as panels:
        for axes, action in zip(panels, actions, strict=True):
            _heat_map(axes, times, changes[:, action].T, limit, "change")
            axes.set(title=style.literal(trace.actions[action]), ylabel="stimulus")
        if trace.hits:
            top, place = np.ones(len(trace.hits)), panels[0].get_xaxis_transform()
            panels[0].plot(trace.hits, top, "v", color=style.INK, transform=place, clip_on=False)
        panels[-1].set_xlabel(_time_label(trace))
    return chart.png


def importance(trace: Trace, actions: Sequence[int]) -> bytes:
    """For each action, the size of each weight's whole change."""
    chart = style.Chart(len(actions), height=0.7 + 1.3 * len(actions), sharex=True, sharey=True)
    with chart as panels:
        for axes, action in zip(panels, actions, strict=True):
            sizes = np.abs(trace.change[action])
            colours = np.where(sizes > THRESHOLD, style.PALETTE[0], "#c4c4c4")
            width = min(6.0, 400 / len(sizes))
            axes.vlines(range(len(sizes)), 0, sizes, colours.tolist(), linewidth=width)
            axes.axhline(THRESHOLD, color=style.INK, linestyle="--", linewidth=0.8)
            axes.set(title=style.literal(trace.actions[action]), ylabel="importance")
        panels[-1].set(xlabel="stimulus", ylim=(0, None))
        panels[-1].xaxis.set_major_locator(MaxNLocator(20, integer=True))
    return chart.png


def chosen_weights(trace: Trace, actions: Sequence[int], stimuli: Sequence[int]) -> bytes:
    """For each action, the weights of some stimuli over time."""
    times, weights = trace.history()
    columns = min(3, len(actions))
    rows = math.ceil(len(actions) / columns)
    with (chart := style.Chart(rows, columns, height=0.6 + 2.7 * rows, sharey=True)) as panels:
        for axes, action in zip(panels, actions, strict=False):
            for stimulus, colour in zip(stimuli, style.PALETTE, strict=False):
                faint = abs(trace.change[action, stimulus]) <= THRESHOLD
                line = {"linewidth": 0.7, "alpha": 0.4} if faint else {}
                axes.plot(times, weights[:, action, stimulus], color=colour, **line)  # type: ignore[arg-type]
            axes.set(title=style.literal(trace.actions[action]), xlabel=_time_label(trace))
        for axes in panels[::columns]:
            axes.set_ylabel("weight")
        for axes in panels[len(actions) :]:
            axes.set_visible(False)
        for stimulus, colour in zip(stimuli, style.PALETTE, strict=False):
            panels[0].plot([], [], color=colour, label=str(stimulus))
        chart.legend("stimulus")
    return chart.png


def chosen_stimuli(trace: Trace, stimuli: Sequence[int]) -> bytes:
    """The activity of some stimuli, below the inputs and the action."""
    times, actions, inputs, activities = _close_up(trace)
    ratios = [2.0, 1.5, *[1.0] * len(stimuli)]
    chart = style.Chart(
        len(ratios), height=0.6 + 0.55 * sum(ratios), sharex=True, height_ratios=ratios
    )
    with chart as (first, second, *panels):
        _draw_inputs(first, trace, times, inputs)
        second.step(times, actions, where="post", color=style.INK, linewidth=1)
        one_choice = trace.session.setup.problem.one_choice
        second.set_ylabel("action" if one_choice else "first part")
        if one_choice and len(trace.actions) <= 4:
            second.set_yticks(range(len(trace.actions)), trace.actions)
        for axes, stimulus, colour in zip(panels, stimuli, style.PALETTE, strict=False):
            axes.fill_between(times, activities[:, stimulus], color=colour, alpha=0.3, linewidth=0)
            axes.plot(times, activities[:, stimulus], color=colour, linewidth=1)
            axes.set(ylim=(-1.1, 1.1), yticks=(-1, 1))
            axes.set_ylabel(f"stimulus {stimulus}", rotation=0, ha="right", va="center")
        panels[-1].set_xlabel(_time_label(trace))
    return chart.png


def input_weights(trace: Trace, weights: Floats, stimuli: Sequence[int]) -> bytes:
    """The weights from the inputs to some nodes of an echo state network."""
    shown = weights[stimuli, :MOST_INPUTS].T
    with (chart := style.Chart(height=1.0 + 0.4 * len(shown))) as (axes,):
        image = axes.imshow(shown, cmap=_DIVERGING, vmin=-1, vmax=1, aspect="auto")
        for row, column in np.argwhere(shown):
            weight = shown[row, column]
            ink = "white" if abs(weight) > 0.6 else style.INK
            axes.text(column, row, f"{weight:.2f}", ha="center", va="center", color=ink)
        axes.set_xticks(range(len(stimuli)), map(str, stimuli))
        axes.set_yticks(range(len(shown)), map(style.literal, trace.inputs[:MOST_INPUTS]))
        axes.set(xlabel="stimulus", ylabel="input")
        axes.grid(False)
        chart.figure.colorbar(image, label="weight", pad=0.01)
    return chart.png


def _close_up(trace: Trace) -> list[Floats]:
    return [np.array(column) for column in zip(*trace.close_up, strict=True)]


def _time_label(trace: Trace) -> str:
    return "game time (s)" if trace.dodging else "tick"


def _draw_inputs(axes: Axes, trace: Trace, times: Floats, inputs: Floats) -> None:
    for name, values in zip(trace.inputs[:MOST_INPUTS], inputs.T, strict=False):
        axes.plot(times, values, label=style.literal(name, 24), linewidth=1)
    axes.set_ylabel("input, scaled")
    tight = {"borderaxespad": 0, "handlelength": 1, "columnspacing": 1}
    axes.legend(ncols=MOST_INPUTS // 2, loc="lower left", bbox_to_anchor=(0, 1), **tight)
    axes.margins(x=0)


def _heat_map(axes: Axes, times: Floats, rows: Floats, limit: float, label: str) -> None:
    edges = times[0], max(times[-1], times[0] + 0.1), len(rows) - 0.5, -0.5
    image = axes.imshow(rows, _DIVERGING, aspect="auto", vmin=-limit, vmax=limit, extent=edges)
    image.set_interpolation("nearest")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.grid(False)
    axes.figure.colorbar(image, ax=axes, label=label, pad=0.01)
