"""The `tickbridge` command."""

import io
import signal
import sys
from typing import Annotated

import typer

from bridge.cli import (
    demo,
    doctor,
    engine,
    papers,
    play,
    plugins,
    quagent,
    quagent_host,
    quagent_learn,
    replay,
    run,
    serve,
    sessions,
    tasks,
    train,
    ut2004,
)
from bridge.signals import termination_signals

app = typer.Typer(
    help="A bridge between game engines and learning agents.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"max_content_width": 110},
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(serve.serve)
app.command()(engine.engine)
app.command()(train.train)
app.command()(run.run)
app.command()(play.play)
app.command()(replay.replay)
app.command()(papers.analyse)
app.command()(papers.reproduce)
app.command()(doctor.doctor)
app.add_typer(plugins.app, name="controllers")
app.add_typer(tasks.app, name="tasks")
app.add_typer(sessions.app, name="sessions")
app.add_typer(quagent.app, name="quagent")
app.add_typer(ut2004.app, name="ut2004")
quagent.app.command()(quagent_host.host)
quagent.app.command()(quagent_learn.solve)
quagent.app.command()(quagent_learn.learn)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("tickbridge", version("tickbridge"))
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Runs the command, and turns an error that the user can mend into one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for text that its encoding lacks
    # Leave through `finally` blocks, which stop the engines that we started.
    for termination in termination_signals():
        signal.signal(termination, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="tickbridge")
    except Exception as error:
        from bridge.errors import BridgeError, file_trouble
        from controllers.errors import ControllerError
        from quake2_quagent.errors import Quake2Error

        if not isinstance(error, BridgeError | ControllerError | Quake2Error | OSError):
            raise
        if isinstance(error, OSError) and error.filename:
            sys.exit(f"tickbridge: {file_trouble(error)}")
        sys.exit(f"tickbridge: {error}")
