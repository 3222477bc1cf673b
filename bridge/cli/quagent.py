"""The `tickbridge quagent` group. Each command registers itself from its own module."""

import typer

app = typer.Typer(
    help="Host Quagent bots, and solve or learn their worlds.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
