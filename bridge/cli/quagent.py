"""The `tickbridge quagent` group. Its commands have modules of their own."""

import typer

app = typer.Typer(
    help="Host Quagent bots, and solve or learn their worlds.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
