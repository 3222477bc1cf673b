"""The sections on SARN's stimuli and weights, which follow chapter 6 of Pacovský (2005)."""

import numpy as np

from bridge.papers.analysis import figures
from bridge.papers.analysis.figures import MOST_INPUTS, THRESHOLD
from bridge.papers.analysis.regression import Fit
from bridge.papers.analysis.trace import Trace
from bridge.papers.page import Page
from controllers.problem import Floats

MOST_ACTIONS = 8
MOST_STIMULI = 10
FEWEST_STIMULI = 4
MOST_ROWS = 200
GOOD_FIT = 0.25
"""The largest error at which the thesis reads a regression's coefficients."""


def describe(trace: Trace, page: Page) -> None:
    """Adds the sections to the page."""
    sizes = np.abs(trace.change)
    important = int((sizes > THRESHOLD).any(axis=0).sum())
    actions = _largest(sizes.max(axis=1), MOST_ACTIONS)
    stimuli = _largest(sizes.max(axis=0), min(MOST_STIMULI, max(FEWEST_STIMULI, important)))

    page.section("Stimuli over time")
    page.figure(
        figures.all_stimuli(trace),
        "The inputs, scaled to run from −1 to 1, and the activity of every stimulus, late in the "
        "session (the thesis's figure 6.1).",
    )

    page.section("Weight development")
    if len(actions) < len(trace.actions):
        page.text(f"The figures show the {len(actions)} actions whose weights changed most.")
    page.figure(
        figures.all_weights(trace, actions),
        "How far each weight has moved since the recording began (figure 6.2)."
        + (" Triangles mark changes of health." if trace.hits else ""),
    )
    _important_weights(trace, page, actions)
    page.figure(
        figures.chosen_weights(trace, actions, stimuli),
        f"The weights of the {len(stimuli)} stimuli that changed most; "
        "the important ones are bold (figures 6.4 to 6.6).",
    )

    page.section("What the stimuli stand for")
    page.figure(
        figures.chosen_stimuli(trace, stimuli),
        "The activity of the same stimuli, below the inputs and the action chosen (figure 6.7).",
    )
    _regression(trace, page, stimuli)
    if (weights := trace.input_weights()) is None:
        page.text("These stimuli come from no echo state network, so there are no input weights.")
    else:
        page.figure(
            figures.input_weights(trace, weights, stimuli),
            "The network's weights from the inputs to the same stimuli. A stimulus without any "
            "hears of the inputs only through other nodes (figure 6.8).",
        )


def headline(trace: Trace) -> str:
    """How many weights are important, in a sentence."""
    important = np.abs(trace.change) > THRESHOLD
    return (
        f"{important.sum()} of {important.size} weights changed by more than {THRESHOLD}; "
        f"they belong to {important.any(axis=0).sum()} of the {important.shape[1]} stimuli."
    )


def _largest(values: Floats, count: int) -> list[int]:
    return sorted(np.argsort(-values, kind="stable")[:count].tolist())


def _important_weights(trace: Trace, page: Page, actions: list[int]) -> None:
    page.section("Important weights")
    page.text(f"A weight's importance is how far it has moved, either way. {headline(trace)}")
    page.figure(
        figures.importance(trace, actions),
        f"The importance of each weight, and the threshold of {THRESHOLD} (figure 6.3).",
    )
    change, weights = trace.change, trace.weights
    sizes = np.abs(change[actions]).max(axis=0)
    if listed := [s for s in _largest(sizes, MOST_ROWS) if sizes[s] > THRESHOLD]:

        def cell(action: int, stimulus: int) -> str:
            moved, end = change[action, stimulus], weights[action, stimulus]
            return f"{end - moved:z.2f} to {end:z.2f}" if abs(moved) > THRESHOLD else ""

        page.table(
            ["stimulus", *(trace.actions[action] for action in actions)],
            ([str(s), *(cell(action, s) for action in actions)] for s in listed),
            "Where each important weight began and ended"
            + (
                f" (the first {MOST_ROWS} stimuli by importance)."
                if listed[MOST_ROWS - 1 :]
                else "."
            ),
        )


def _regression(trace: Trace, page: Page, stimuli: list[int]) -> None:
    fit = trace.regression.fit()
    columns = _largest(fit.influence[stimuli].sum(axis=0), MOST_INPUTS)
    names = [trace.inputs[i] for i in fit.inputs]
    caption = (
        "Linear regression of each stimulus on the scaled inputs (table 6.1). "
        "The error is the share of its variance that is left unexplained."
    )
    if left_out := [name for name in trace.inputs if name not in names]:
        caption += f" Left out, as constant or implied by other inputs: {', '.join(left_out)}."
    rows = []
    for stimulus in stimuli:
        error = fit.errors[stimulus]
        numbers = *fit.coefficients[stimulus, columns], fit.constants[stimulus], error
        texts = ("-" if np.isnan(number) else f"{number:z.2f}" for number in numbers)
        rows.append([str(stimulus), *texts, _drivers(fit, stimulus, names)])
    header = ["stimulus", *(names[column] for column in columns), "constant", "error", "driven by"]
    page.table(header, rows, caption)


def _drivers(fit: Fit, stimulus: int, names: list[str]) -> str:
    if np.isnan(fit.errors[stimulus]):
        return "nothing: it is constant"
    if fit.errors[stimulus] > GOOD_FIT:
        return "unclear"
    influence = fit.influence[stimulus]
    return ", ".join(names[i] for i in np.flatnonzero(influence >= influence.max() / 2))
