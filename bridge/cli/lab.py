"""`tickbridge analyse` and `tickbridge reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bridge.cli import options
from bridge.cli.run import Workers
from bridge.errors import BridgeError


def analyse(
    file: Annotated[Path, Argument(help="A recording of a SARN session, made with --record.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", dir_okay=False, help="The page. [default: beside it, as .html]"),
    ] = None,
    controller: Annotated[
        str | None, Option(help="Needed if the recording was made with a plug-in stimulant.")
    ] = None,
    agent: Annotated[int, Option(min=0, metavar="N", help="Which one, of a vector session.")] = 0,
) -> None:
    """Explain what a SARN learner perceived and learned, on one HTML page."""
    from bridge.cli import output
    from bridge.papers.analysis.report import explain, headline
    from bridge.papers.analysis.trace import trace
    from bridge.papers.page import Page
    from controllers import Spec

    if not file.is_file():
        raise BridgeError(f"There is no recording {file}; make one with serve --record DIR.")
    out = out or file.with_suffix(".html")
    if out.suffix.lower() not in (".html", ".htm") or (out.exists() and out.samefile(file)):
        raise BridgeError(f"{out} is no name for the page; give --out a new one, ending in .html.")
    with output.progress("replaying", file.stat().st_size) as advance:
        found = trace(file, Spec.parse(controller) if controller else None, agent, advance)
    page = Page(f"What SARN learned in the session {found.session.setup.name}")
    explain(found, page)
    out.parent.mkdir(parents=True, exist_ok=True)
    page.write(out)
    output.notices.print(headline(found))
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
    print(f"\n{out / REPORT}")
