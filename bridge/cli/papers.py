"""`tickbridge analyse` and `tickbridge reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bridge.cli import options
from bridge.cli.run import Workers


def analyse(
    file: Annotated[Path, Argument(help="A recording, made with --record.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", dir_okay=False, help="The page. [default: beside it, as .html]"),
    ] = None,
    controller: Annotated[
        str | None, Option(help="Needed only for SARN with a plug-in stimulant.")
    ] = None,
    agent: Annotated[
        int, Option(min=0, metavar="N", help="Which one, where the session has several.")
    ] = 0,
) -> None:
    """Show how a recorded controller scored, what it did and why, on one HTML page."""
    from bridge.cli import output
    from bridge.papers.analysis import report
    from controllers import Spec

    out, spec = out or file.with_suffix(".html"), Spec.parse(controller) if controller else None
    for finding in report.analyse(file, out, spec, agent, output.progress):
        output.notices.print(finding)
    print(out)


def reproduce(
    out: Annotated[Path, Option(metavar="DIR", file_okay=False, help="Where the report goes.")],
    quick: Annotated[
        bool, Option("--quick", help="Few runs: enough to try it, too few for the verdicts.")
    ] = False,
    seed: options.Seed = 2005,
    mock_only: Annotated[
        bool, Option("--mock-only", help="Leave Quake II out, even where it is installed.")
    ] = False,
    workers: Workers = None,
    quake2: options.Quake2 = None,
) -> None:
    """Redo the experiments of both papers, and judge their claims in one HTML report."""
    import logging

    from bridge import logs
    from bridge.cli import output
    from bridge.lab.pool import Pool
    from bridge.papers.reproduction.bench import FULL, QUICK, Bench
    from bridge.papers.reproduction.report import REPORT, write_report

    logs.configure(level=logging.WARNING)
    with Pool(workers) as pool:
        bench = Bench(pool, QUICK if quick else FULL, seed or 0, output.progress)
        claims = write_report(bench, out, mock_only=mock_only, quake2_folder=quake2)
    output.print_table(
        ["where", "claim", "verdict"], ([c.where, c.statement, c.verdict] for c in claims)
    )
    if quick:
        output.notices.print("A quick report has too few runs for these verdicts to be trusted.")
    print(f"\n{out / REPORT}")
