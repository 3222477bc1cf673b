"""The `tickbridge ut2004` group."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Prepare Unreal Tournament 2004 for experiments.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def install(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR", envvar="TICKBRIDGE_UT2004", help="The folder that holds System and Maps."
        ),
    ],
) -> None:
    """Put the UnrealScript package into a UT2004 folder, and compile it."""
    from bridge.ut2004.install import install

    install(folder, typer.echo)
