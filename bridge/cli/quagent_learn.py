"""`tickbridge quagent solve` and `tickbridge quagent learn`."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from bridge.cli import options
from bridge.errors import BridgeError

if TYPE_CHECKING:
    from bridge.quagent.chart import PolicyChart
    from bridge.quagent.learning import Observer, Run

_CELL_WIDTH = 9
_INTERRUPTED = 130
_WORLDS = "4x3, 10x10-corner, 10x10-centre or a floor plan"


class Solver(StrEnum):
    """The choices of --solver."""

    mpi = "mpi"
    pi = "pi"
    vi = "vi"


class Restarts(StrEnum):
    """The choices of --restarts."""

    random = "random"
    fixed = "fixed"


Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Picture = Annotated[
    Path | None,
    Option(metavar="FILE", dir_okay=False, help="Draw the map and policy: .png, .svg or .pdf."),
]


def solve(
    world: Annotated[str, Option(metavar="NAME|FILE", help=f"{_WORLDS}.")],
    gamma: Annotated[float, Option(metavar="G", help="The discount factor.")] = 1.0,
    solver: Annotated[
        Solver, Option(help="Modified policy iteration, policy iteration or value iteration.")
    ] = Solver.mpi,
    picture: Picture = None,
    as_json: Json = False,
) -> None:
    """Work out a grid world's optimal utilities and policy."""
    from bridge.quagent.grid import Grid

    _check_pictures(picture)
    report, chart = Grid.load(world, gamma, _progress_lines()).report(solver)
    title = f"{report['world']}, gamma {gamma:g}: the optimal policy"
    if as_json:
        print(json.dumps(report))
    else:
        _print_chart(chart, title)
    if picture:
        from bridge.quagent.pictures import draw_chart

        draw_chart(chart, title).savefig(picture)


def learn(
    world: Annotated[
        str, Option(metavar="NAME|FILE", help=f"{_WORLDS}; or sense, for whatever the bot finds.")
    ],
    learner: Annotated[
        str | None,
        Option(
            metavar="NAME[,KEY=VALUE...]",
            help="due, adp, td, cpi, module:Class or file.py:Class. [default: adp; for sense, cpi]",
        ),
    ] = None,
    passive: Annotated[
        bool, Option("--passive", help="Follow the optimal policy and learn only its utilities.")
    ] = False,
    greedy: Annotated[
        bool, Option("--greedy", help="Never explore, like the paper's active learners.")
    ] = False,
    rate: Annotated[
        str | None,
        Option(metavar="FORMULA", help="For td and due: 1/n, 60/(59+n), your own or file.py:name."),
    ] = None,
    gamma: Annotated[
        float | None, Option(metavar="G", help="The discount factor. [default: 1; for sense, 0.9]")
    ] = None,
    trials: Annotated[
        int | None,
        Option(min=1, metavar="N", help="[default: 2000; with a bot, 100; for sense, until done]"),
    ] = None,
    restarts: Annotated[
        Restarts, Option(help="Start each trial in a random cell, or always at S.")
    ] = Restarts.random,
    seed: options.Seed = 0,
    connect: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Walk with a bot on this Quagent host.")
    ] = None,
    engine: Annotated[
        options.ArenaName | None, Option(help="Walk with a bot on a host started for this run.")
    ] = None,
    level: Annotated[
        str | None,
        Option(
            "--map", metavar="NAME|FILE", help="A floor plan or .bsp for sense. [default: rooms]"
        ),
    ] = None,
    spacing: Annotated[
        float, Option(metavar="UNITS", help="For sense: how far apart the states are.")
    ] = 65,
    quake2: options.Quake2 = None,
    picture: Picture = None,
    curve: Annotated[
        Path | None,
        Option(metavar="FILE", dir_okay=False, help="Draw the RMS error by trial; also in --json."),
    ] = None,
    web: Annotated[
        int | None,
        Option(
            min=0, max=65535, metavar="PORT", help="Show the run on a page; 0 takes a free port."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Learn a world: simulated, or walked by a bot."""
    from bridge.address import Address
    from bridge.lab.quagent_job import QuagentJob
    from bridge.quagent.learning import Settings

    _check_pictures(picture, curve)
    parameters: dict[str, Any] = {"greedy": True} if greedy else {}
    if rate is not None:
        parameters["rate"] = rate
    settings = Settings(
        learner=learner,
        parameters=parameters,
        passive=passive,
        trials=trials,
        seed=seed or 0,
        gamma=gamma,
        random_restarts=restarts is Restarts.random,
        spacing=spacing,
        curve=curve is not None,
    )
    host = Address.parse(connect) if connect else None
    job = QuagentJob(world, settings, host, engine and str(engine), level, quake2, web)
    if not job.learn(_Printer(as_json, picture, curve), _progress_lines()):
        raise Exit(_INTERRUPTED)


@dataclass(frozen=True)
class _Printer:
    """The `Reporter` for a terminal."""

    as_json: bool
    picture: Path | None
    curve: Path | None

    def page_ready(self, url: str, seconds: float) -> None:
        print(f"page at {url}", file=sys.stderr if self.as_json else sys.stdout, flush=True)
        print(f"Learning starts when you open it, or in {seconds:g} s.", file=sys.stderr)

    @contextlib.contextmanager
    def progress(self, run: "Run") -> Iterator["Observer"]:
        from bridge.cli import output

        shown = 0

        def observe(run: "Run") -> None:
            nonlocal shown
            if run.trials > shown:
                advance(run.trials - shown)
                shown = run.trials

        with output.progress("learning", run.planned_trials) as advance:
            yield observe

    def results(self, run: "Run") -> None:
        _write_out(run, self.as_json, self.picture, self.curve)

    def page_lingers(self) -> None:
        sys.stdout.flush()
        print("The run is over. Close its page, or press Ctrl+C, to end.", file=sys.stderr)


def _progress_lines() -> Callable[[str], None]:
    """Prints how the work on a large plan is going, with the seconds that it has taken."""
    started = time.monotonic()
    return lambda line: print(f"{time.monotonic() - started:5.0f} s  {line}", file=sys.stderr)


def _check_pictures(*files: Path | None) -> None:
    """Before the work, which may be long."""
    for file in filter(None, files):
        if file.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise BridgeError(f"{file} is no picture's name; end it in .png, .svg or .pdf.")
        if not file.parent.is_dir():
            raise BridgeError(f"There is no folder {file.parent} for {file.name}; make it first.")


def _write_out(run: "Run", as_json: bool, picture: Path | None, curve: Path | None) -> None:
    report = run.report()
    manner = "passive " if run.settings.passive else ""
    title = f"{report['world']}: {manner}{run.learner_name} after {run.trials} trials"
    if as_json:
        print(json.dumps(report))
    if not (run.trials or run.steps):
        return
    chart = run.chart()
    if not as_json:
        _print_chart(chart, title)
        print(_summary(report))
    if picture or curve:
        from bridge.quagent.pictures import draw_chart, draw_errors

        if picture:
            draw_chart(chart, title).savefig(picture)
        if curve:
            draw_errors(run.errors, title).savefig(curve)


def _summary(report: dict[str, Any]) -> str:
    if "collected" in report:
        if not report["finished"]:
            rest = "more is left to explore"
        elif report["left_behind"]:
            rest = f"{report['left_behind']} are left unexplored, with no way back to them"
        else:
            rest = "nothing is left to explore"
        return (
            f"{report['states']} states, {report['cliffs']} of them cliffs, "
            f"in {report['steps']} steps; {rest}.\n"
            f"Collected: {', '.join(report['collected']) or 'nothing'}."
        )
    error, value = report["rms_error"], report["policy_value"]
    lines = [] if error is None else [f"RMS error {error:.3f} after {report['steps']} steps."]
    if value is not None:
        best = report["optimal_value"]
        lines.append(f"From the start the policy is worth {value:.3f}; the best, {best:.3f}.")
    return "\n".join(lines)


def _print_chart(chart: "PolicyChart", title: str) -> None:
    """A row of the map to a line: each cell's arrow or symbol and, if they fit, its utility."""
    from bridge.cli.output import results

    fits = not results.is_terminal or len(chart.map[0]) * _CELL_WIDTH <= results.width
    results.print(title, style="bold", soft_wrap=True)
    for row in zip(chart.map, chart.policy, chart.utilities, strict=True):
        cells = []
        for symbol, arrow, utility in zip(*row, strict=True):
            number = "" if utility is None else f"{utility:z.3f}"
            cells.append(
                f" {number} {arrow or symbol}".rjust(_CELL_WIDTH) if fits else arrow or symbol
            )
        print("".join(cells).rstrip())
    if not fits:
        print("The terminal is too narrow for the utilities; --json and --picture have them.")
