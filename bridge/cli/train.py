"""`tickbridge train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from bridge.cli import options

if TYPE_CHECKING:
    from bridge.lab.training.curve import Point
    from bridge.lab.training.trainer import Training

REPORTS = 10
SCORES = {"return": "return", "overall": "fitness", "reward": "reward a step"}
CHART_WIDTH, CHART_HEIGHT = 60, 10


def train(
    task: options.Task,
    brain: Annotated[
        Path,
        Option(
            metavar="FILE",
            dir_okay=False,
            help="Where the learner is saved, every two seconds. If it exists, training goes on "
            "from it.",
        ),
    ],
    controller: options.Controller = None,
    steps: Annotated[
        int,
        Option(min=1, metavar="N", help="How long to train, in the learner's steps in all games."),
    ] = 1_000_000,
    games: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Copies of the task to play side by side. "
            "[default: 64, or 1 if each would have a learner or an engine of its own]",
        ),
    ] = None,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            file_okay=False,
            help="Keep the learning curve and the diagnostics here, as CSV and a plot.",
        ),
    ] = None,
    as_json: options.Json = False,
    quake2: options.Quake2 = None,
) -> None:
    """Train one learner on a task, and save it as a brain."""
    import contextlib
    import json
    import sys

    from bridge.cli import output
    from bridge.lab.training import trainer

    curve: list[Point] = []
    points_a_report = trainer.POINTS // REPORTS

    def show(point: "Point") -> None:
        curve.append(point)
        advance(1)
        if len(curve) % points_a_report == 0:
            output.notices.print(_report(curve[-points_a_report:]))

    try:
        # What a plug-in prints is no result.
        with (
            contextlib.redirect_stdout(sys.stderr),
            output.progress("training", trainer.POINTS) as advance,
        ):
            training = trainer.train(
                task,
                brain,
                controller=controller,
                steps=steps,
                games=games,
                seed=seed or 0,
                out=out,
                quake2=quake2,
                progress=show,
            )
    except KeyboardInterrupt:
        if curve:
            output.notices.print(f"Stopped; the same command goes on from {brain}.")
        raise
    print(json.dumps(training.as_json(), indent=2) if as_json else _summary(training, brain))


def _score_name(curve: "list[Point]") -> str:
    """What best shows progress: the episodes' own score or, while none has ended, the reward."""
    return next(name for name in SCORES if any(name in point for point in curve))


def _report(points: "list[Point]") -> str:
    from statistics import fmean

    name, last = _score_name(points), points[-1]
    scored = [point for point in points if name in point]
    weights = [point["episodes"] for point in scored] if name != "reward" else None
    score = fmean([point[name] for point in scored], weights)
    return f"{last['steps']:>13,} steps {last['elapsed']:6.0f} s   {SCORES[name]} {score:.4g}"


def _summary(training: "Training", brain: Path) -> str:
    from bridge.logs import printable

    metrics = ", ".join(f"{name} {value:.4g}" for name, value in training.metrics.items())
    lines = [
        *_chart(training.curve),
        f"Trained {training.controller} on {training.task} for {training.steps:,} steps "
        f"in {training.seconds:.0f} s.",
        f"At the end, an episode had: {metrics}.",
        f"Saved in {brain}, which has now had {training.total_steps:,} steps.",
    ]
    return "\n".join(map(printable, lines))


def _chart(curve: "list[Point]") -> list[str]:
    """The learning curve in plain text, if there is enough of one."""
    import numpy as np

    name = _score_name(curve)
    steps, scores = np.array([(p["steps"], p[name]) for p in curve if name in p]).T
    line = np.interp(np.linspace(steps[0], steps[-1], CHART_WIDTH), steps, scores)
    if not np.ptp(line):
        return []
    levels = np.linspace(line.max(), line.min(), CHART_HEIGHT)
    nearest = abs(line - levels[:, None]).argmin(axis=0)
    return [
        f"{SCORES[name]:>10}",
        *(
            f"{level:10.4g} |" + "".join(np.where(nearest == row, "*", " ")).rstrip()
            for row, level in enumerate(levels)
        ),
        f"{'steps':>10}  {steps[0]:<{CHART_WIDTH // 2},.0f}{steps[-1]:>{CHART_WIDTH // 2},.0f}",
        "",
    ]
