"""The sections that suit any controller: how it scored, what it did, and on which inputs."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from bridge.dodge.codec import score_of
from bridge.lab import style
from bridge.papers.analysis import figures
from bridge.papers.analysis.policy import ActionPart, action_parts, information, quantile_bins
from bridge.papers.analysis.transcript import Decisions, Transcript
from bridge.papers.page import Page
from bridge.protocol.messages import Scorecard
from controllers.problem import Floats, Integers

MOST_PARTS = MOST_CHOICES = 8
MOST_INPUTS = 3
LEAST_INFORMATION = 0.05
"""The share of a part's entropy that an input must explain to be named."""
_STRETCHES, _SHORTEST_STRETCH = 40, 50
_SMALLEST_BIN = 0.01  # of the decisions; the shares in a smaller one are too noisy to draw


def describe(transcript: Transcript, page: Page) -> str:
    """Adds the sections to the page, and returns a summary in a sentence."""
    decisions = transcript.decisions()
    parts, quarter = action_parts(transcript, decisions), max(2, len(decisions.ticks) // 4)
    first, last = slice(quarter), slice(-quarter, None)
    summary = (
        f"Its reward a tick was {_reward_rate(decisions, first):z.3g} in the first quarter of the "
        f"recording, and {_reward_rate(decisions, last):z.3g} in the last."
    )
    if all(part.shares(last).max() == 1 for part in parts):
        summary += " In the last, it never changed its action."
    _session(transcript, page)
    page.text(summary)
    _score(transcript, page)
    _choices(decisions, parts[:MOST_PARTS], page, first, last)
    if len(parts) > MOST_PARTS:
        page.text(f"The action has {len(parts)} parts, and this page shows the first {MOST_PARTS}.")
    problem = transcript.setup.problem
    names = problem.names or tuple(f"input {i}" for i in range(problem.inputs))
    _dependence(decisions, parts[:MOST_PARTS], names, page)
    return summary


def _reward_rate(decisions: Decisions, span: slice) -> float:
    earned, ticks = decisions.earned[span], decisions.ticks[span]
    return float((earned[-1] - earned[0]) / (ticks[-1] - ticks[0]))


def _session(transcript: Transcript, page: Page) -> None:
    setup, hello = transcript.setup, transcript.setup.hello
    frozen = transcript.frozen_ticks
    span = "" if frozen == transcript.ticks else f" for {frozen} ticks"
    facts = {
        "controller": setup.controller + (f" (frozen{span})" if frozen else ""),
        "engine": hello.engine,
        "task": hello.task,
        "experiment": hello.experiment,
        "attacker": "a human" if hello.human else None,
        "seed": str(setup.seed),
        "ticks": str(transcript.ticks),
        "agent": f"{transcript.agent} of {hello.agents}" if hello.agents > 1 else None,
    }
    shown = {name: fact for name, fact in facts.items() if fact}
    page.section("The session")
    page.table(list(shown), [list(shown.values())])
    if transcript.notice:
        page.text(transcript.notice)
    if transcript.earlier_sessions:
        page.text(
            f"The file holds {transcript.earlier_sessions + 1} separate sessions of this name, "
            "and this is the last."
        )


def _score(transcript: Transcript, page: Page) -> None:
    conversation, controller = transcript.conversation, transcript.setup.controller
    card, colour = conversation.codec.scorecard(), style.colours([controller])[controller]
    score = score_of(conversation.codec)
    page.section("The score")
    if conversation.earlier_ticks:
        page.text("This is the score of the last of the session's experiments.")
    if transcript.setup.hello.agents > 1:
        page.text("The score is a mean over all the session's agents.")
    numbers = {f"overall {card.measure}": card.overall, f"final {card.measure}": card.final}
    numbers |= {name: value for name, value in card.metrics.items() if name != card.measure}
    if shown := {name: f"{value:z.4g}" for name, value in numbers.items() if value is not None}:
        caption = "Idle is the share of the ticks in which it did nothing." if score else ""
        page.table(list(shown), [list(shown.values())], caption)
    if score and score.windows:
        page.figure(figures.fitness(score, colour), "Fitness, the product of D and A.")
    elif any(point is not None for point in card.curve):
        page.figure(_curve(card, colour), f"The mean {card.measure} as the session went on.")


def _curve(card: Scorecard, colour: str) -> bytes:
    values = np.array(card.curve, float)
    times, known = card.start + (np.arange(len(values)) + 0.5) * card.span, ~np.isnan(values)
    with (chart := style.Chart(height=2.8)) as (axes,):
        axes.plot(times[known], values[known], "o-", color=colour)
        axes.set(xlabel=card.unit, ylabel=card.measure)
    return chart.png


def _commonest(part: ActionPart) -> list[int]:
    return sorted(np.argsort(-part.shares(slice(None)), kind="stable")[:MOST_CHOICES].tolist())


def _choices(
    decisions: Decisions, parts: list[ActionPart], page: Page, first: slice, last: slice
) -> None:
    def listed(part: ActionPart, span: slice) -> str:
        shares = part.shares(span)
        return "\n".join(f"{part.labels[each]}: {shares[each]:.0%}" for each in _commonest(part))

    page.section("What it did")
    count = len(decisions.ticks)
    stretches = np.array_split(np.arange(count), np.clip(count // _SHORTEST_STRETCH, 2, _STRETCHES))
    times = np.array([decisions.ticks[stretch].mean() for stretch in stretches])
    with (chart := _panels(len(parts))) as panels:
        for axes, part in zip(panels, parts, strict=True):
            _draw_shares(axes, part, times, stretches)
        panels[-1].set_xlabel("tick")
    page.figure(chart.png, "How often it made each choice, as the recording went on.")
    page.table(
        ["", *(part.name for part in parts)],
        (
            [f"{name} quarter", *(listed(part, span) for part in parts)]
            for name, span in (("first", first), ("last", last))
        ),
    )


def _dependence(
    decisions: Decisions, parts: list[ActionPart], names: tuple[str, ...], page: Page
) -> None:
    page.section("What its choices depend on")
    late = np.arange(len(decisions.ticks) // 2, len(decisions.ticks))
    binned = [quantile_bins(column) for column in decisions.inputs[late].T]
    rows, drawn = [], []
    for part in parts:
        shares = np.array([information(bins, part.choices[late]) for bins in binned])
        best = [i for i in np.argsort(-shares)[:MOST_INPUTS] if shares[i] >= LEAST_INFORMATION]
        named = ", ".join(f"{names[i]} ({shares[i]:.0%})" for i in best)
        constant = part.shares(late).max() == 1
        rows.append([part.name, "nothing: it is constant" if constant else named or "no one input"])
        drawn += [(part, i) for i in best[:1]]
    page.table(
        ["", "depends on"],
        rows,
        "The inputs that tell most about each choice in the second half of the recording, with the "
        "share of its entropy that each explains alone. This shows correlation, not cause.",
    )
    if not drawn:
        return
    with (chart := _panels(len(drawn))) as panels:
        for axes, (part, i) in zip(panels, drawn, strict=True):
            groups = [late[binned[i] == number] for number in range(binned[i].max() + 1)]
            groups = [group for group in groups if len(group) > len(late) * _SMALLEST_BIN]
            middles = np.array([np.median(decisions.inputs[group, i]) for group in groups])
            _draw_shares(axes, part, middles, groups)
            axes.set_xlabel(style.literal(names[i]))
    page.figure(chart.png, "How often it made each choice, against the input that tells most.")


def _panels(count: int) -> style.Chart:
    return style.Chart(count, height=0.6 + 1.9 * count)


def _draw_shares(axes: Axes, part: ActionPart, x: Floats, groups: list[Integers]) -> None:
    shares = np.array([part.shares(group) for group in groups])
    for choice in _commonest(part):
        axes.plot(x, shares[:, choice], ".-", label=style.literal(part.labels[choice]))
    axes.set(title=style.literal(part.name), ylim=(-0.03, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), labelspacing=0.2, borderaxespad=0)
