"""The `tickbridge` command."""

import signal
import sys

import typer

from bridge.cli import quagent

app = typer.Typer(
    help="A bridge between game engines and learning agents.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(quagent.app, name="quagent")


@app.callback()
def _root() -> None:
    pass


def main() -> None:
    # Leave through `finally` blocks, which stop the engines that we started.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="tickbridge")
    except Exception as error:
        from bridge.errors import BridgeError
        from controllers.errors import ControllerError
        from quake2_quagent.errors import Quake2Error

        if not isinstance(error, BridgeError | ControllerError | Quake2Error | OSError):
            raise
        sys.exit(f"tickbridge: {error}")
