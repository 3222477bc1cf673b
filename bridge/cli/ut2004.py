"""The `tickbridge ut2004` group."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Prepare and check Unreal Tournament 2004 for experiments.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

GameFolder = Annotated[
    Path | None,
    typer.Argument(
        metavar="[DIR]",
        envvar="TICKBRIDGE_UT2004",
        help="The folder that holds System and Maps. By default, where OldUnreal's installer "
        "puts it on Linux.",
        show_default=False,
    ),
]


@app.command()
def install(folder: GameFolder = None) -> None:
    """Put the UnrealScript package into a UT2004 folder, and compile it."""
    from bridge.ut2004.install import install

    install(folder, typer.echo)


@app.command()
def selftest(
    folder: GameFolder = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the report goes.")] = Path(
        "ut2004-selftest.txt"
    ),
    link: Annotated[
        bool, typer.Option(help="Test both ways of linking, in one of which the game listens.")
    ] = True,
) -> None:
    """Compile the package, measure the real game against the mock, and write one report.

    The report holds no token, CD key or home folder, so you can attach it to a bug report. The
    exit status is 1 if anything failed or differs.
    """
    from bridge.ut2004.selftest.run import selftest

    if not selftest(folder, out, link=link, say=typer.echo):
        raise typer.Exit(1)
