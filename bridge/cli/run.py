"""`tickbridge run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from bridge.cli import options
from bridge.errors import BridgeError

if TYPE_CHECKING:
    from bridge.lab.batch import Batch
    from bridge.lab.cluster import Cluster
    from bridge.lab.executor import Executor
    from bridge.lab.pool import Pool

Workers = Annotated[
    int | None, Option(min=1, max=1024, metavar="N", help="Runs at a time. [default: one a core]")
]


def run(
    engine: Annotated[options.Engine, Option(help="Where to play.")] = options.Engine.mock,
    controller: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[,KEY=VALUE...]",
            help="A name from `tickbridge controllers`, module:Class or file.py:Class; "
            "repeat it for a grid. [default: the brain's, or sarn-40]",
        ),
    ] = None,
    experiment: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FILE",
            help="direct, yd, yzd, long, flip, catch or a TOML file; repeat it for a grid. "
            "[default: yzd]",
        ),
    ] = None,
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE,VALUE...",
            help="Try each value on the controllers that take the parameter; repeat it for a grid.",
        ),
    ] = None,
    runs: Annotated[int, Option(min=1, max=1_000_000, metavar="N", help="For each cell.")] = 40,
    seed: options.Seed = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            file_okay=False,
            help="Keep every run's figures and the plots here. An interrupted batch goes on.",
        ),
    ] = None,
    baselines: Annotated[
        bool, Option(help="Also run idle and random, to measure the improvement over them.")
    ] = True,
    actions: options.Actions = None,
    brain: Annotated[
        Path | None,
        Option(metavar="FILE", dir_okay=False, help="Start each run from a copy of this learner."),
    ] = None,
    frozen: options.Frozen = False,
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
    """Score controllers over independent runs."""
    import contextlib
    import sys

    from bridge.arena.experiment import load
    from bridge.lab import batch as grid
    from bridge.lab.job import Job
    from bridge.lab.user_files import check_imports
    from bridge.storage.brain import Brain, choose_learner

    if scheduler is not None and workers:
        raise BridgeError("--workers is for this machine; leave it out with --scheduler.")
    with contextlib.redirect_stdout(sys.stderr):  # what a plug-in prints is no result
        saved = Brain.read(brain) if brain else None
        names: list[str | None] = [*controller] if controller else [None]
        learners = [choose_learner(name, actions, saved) for name in names]
        specs, actions = [spec for spec, _ in learners], learners[0][1]
        for variation in vary or []:
            specs = grid.vary(specs, variation)
        jobs = [
            Job(engine.value, chosen, spec, actions, saved, frozen, quake2, ut2004, speed)
            for chosen in map(load, experiment or ["yzd"])
            for spec in specs
        ]
        batch = grid.Batch(jobs, runs, seed or 0, baselines=baselines)
        for spec in specs:
            spec.check()
        check_imports(jobs)
        with _open_executor(scheduler, workers) as executor:
            executor.prepare(jobs, timeout)
            _complete(batch, executor, out, timeout)
    _report(batch, as_json)


def _open_executor(scheduler: str | None, workers: int | None) -> "Pool | Cluster":
    from bridge.lab.pool import Pool

    if scheduler is None:
        return Pool(workers)
    from bridge.cli import output
    from bridge.lab.cluster import Cluster

    return Cluster(scheduler, output.notices.print)


def _complete(
    batch: "Batch", executor: "Executor", out: Path | None, timeout: float | None
) -> None:
    import contextlib

    from bridge.cli import output
    from bridge.lab.dispatch import run_batch

    total = batch.left
    with contextlib.ExitStack() as stack:
        listeners = []
        if out:
            from bridge.lab.folder import keep_in

            listeners.append(stack.enter_context(keep_in(out, batch)))
        if batch.left < total:
            output.notices.print(f"{total - batch.left} of {total} runs are already in {out}.")
        advance = stack.enter_context(output.progress("runs", batch.left))
        listeners.append(lambda _, runs: advance(len(runs)))
        try:
            run_batch(batch, executor, listeners, timeout=timeout)
        except KeyboardInterrupt:
            cure = "the same command goes on from there" if out else "--out DIR would keep them"
            output.notices.print(f"Stopped after {total - batch.left} of {total} runs; {cure}.")
            raise


def _report(batch: "Batch", as_json: bool) -> None:
    import json

    from bridge.cli import output
    from bridge.lab.summary import HEADER, summarise
    from bridge.logs import printable

    summaries = summarise(batch)
    if as_json:
        print(json.dumps([s.as_json() for s in summaries if s.cell.asked], indent=2))
    else:
        title = f"Fitness on {batch.cells[0].job.engine}, with 95% intervals"
        output.print_table(HEADER, ([*map(printable, s.row())] for s in summaries), title)
    for summary in summaries:
        for remark in summary.remarks():
            output.notices.print("\n".join(map(printable, remark.splitlines())))
    if failed := sum(len(cell.failures) for cell in batch.cells):
        raise BridgeError(f"{failed} of the runs failed, and the means are of the others only.")
