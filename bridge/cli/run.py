"""`tickbridge run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bridge.cli import options
from bridge.errors import BridgeError

Workers = Annotated[
    int | None, Option(min=1, max=1024, metavar="N", help="Runs at a time. [default: one a core]")
]


def run(
    task: Annotated[
        list[str] | None,
        Option(
            metavar=options.NAME_WITH_PARAMETERS,
            help=f"{options.TASK_HELP} Repeat it for a grid. [default: dodge]",
        ),
    ] = None,
    controller: Annotated[
        list[str] | None,
        Option(
            metavar=options.NAME_WITH_PARAMETERS,
            help=f"{options.CONTROLLER_HELP} Repeat it for a grid. [default: the brain's or the "
            "folder's, or planner for dodge and ppo for all else]",
        ),
    ] = None,
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE,VALUE...",
            help="Try each value on the controllers that take the parameter; repeat it for a grid.",
        ),
    ] = None,
    runs: Annotated[
        int, Option(min=1, max=1_000_000, metavar="N", help="For each controller on each task.")
    ] = 40,
    steps: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Of each run, over all its games; the last episode is then finished. "
            "[default: 10000, or one experiment of dodge]",
        ),
    ] = None,
    games: Annotated[
        int, Option(min=1, metavar="N", help="Copies of the task that each run plays side by side.")
    ] = 1,
    seed: options.Seed = 0,
    baselines: Annotated[bool, Option(help="Also run idle and random, to compare with.")] = True,
    brain: Annotated[
        Path | None,
        Option(metavar="FILE", dir_okay=False, help="Start each run from a copy of this learner."),
    ] = None,
    frozen: options.Frozen = False,
    experiment: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FILE",
            help="For dodge: direct, yd, yzd, long, flip, catch or a TOML file. "
            "Repeat it for a grid. [default: yzd]",
        ),
    ] = None,
    engine: Annotated[
        options.EngineName | None, Option(help="Where to play dodge. [default: mock]")
    ] = None,
    actions: options.Actions = None,
    as_json: options.Json = False,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            file_okay=False,
            help="Keep every run's figures and the plots here. Runs that it holds are not made "
            "again, so a batch can go on or grow.",
        ),
    ] = None,
    plot_format: Annotated[
        list[str] | None,
        Option(metavar="png|svg|pdf", help="Of the plots; repeat it for several. [default: png]"),
    ] = None,
    label: Annotated[
        list[str] | None,
        Option(
            metavar="TEXT",
            help="A controller's name in the table and plots. Give one for each, in their order.",
        ),
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The plots' title.")] = None,
    video: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            dir_okay=False,
            help="Film an episode of the first controller on the first task, as .gif or .mp4.",
        ),
    ] = None,
    workers: Workers = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    timeout: Annotated[
        float | None,
        Option(
            min=1,
            metavar="SECONDS",
            help="Fail a run that takes longer. [default: 600 and twice its game time]",
        ),
    ] = None,
    quake2: options.Quake2 = None,
    ut2004: options.UT2004 = None,
    speed: options.Speed = 1.0,
) -> None:
    """Score controllers on tasks, over independent runs."""
    import contextlib
    import json
    import sys

    from bridge.cli import output
    from bridge.lab import running
    from bridge.logs import printable

    with contextlib.redirect_stdout(sys.stderr):  # what a plug-in prints is no result
        results = running.run(
            task,
            controller,
            runs=runs,
            steps=steps,
            games=games,
            seed=seed or 0,
            vary=vary,
            baselines=baselines,
            brain=brain,
            frozen=frozen,
            experiment=experiment,
            engine=engine and engine.value,
            actions=actions,
            out=out,
            plot_format=plot_format,
            label=label,
            title=title,
            video=video,
            workers=workers,
            scheduler=scheduler,
            timeout=timeout,
            quake2=quake2,
            ut2004=ut2004,
            speed=speed,
            progress=output.progress,
        )
    if as_json:
        print(json.dumps(results.as_json(), indent=2))
    else:
        for number, (header, rows, heading) in enumerate(results.tables()):
            lines = ([*map(printable, row)] for row in rows)
            output.print_table([*map(printable, header)], lines, "\n" * bool(number) + heading)
    if results.failures:
        raise BridgeError(
            f"{results.failures} of the runs failed, and the means are of the others only."
        )
