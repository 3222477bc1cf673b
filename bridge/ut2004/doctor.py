"""The UT2004 line of `tickbridge doctor`."""

from pathlib import Path

from bridge.errors import BridgeError
from bridge.logs import printable
from bridge.ut2004 import ucc
from bridge.ut2004.folder import Folder
from bridge.ut2004.package import PACKAGE

START_SECONDS = 30.0


def check(folder: Path | None) -> tuple[bool, str]:
    """Whether UT2004 is ready there, and a sentence on its state or the cure."""
    try:
        game = Folder.open(folder)
        _start(game)
        game.check_ready()
        label = printable(game.build_label())
    except (BridgeError, OSError) as error:
        return False, str(error)
    return True, f"{game.ucc().name} of {label} starts, and {PACKAGE} is compiled in {game.root}."


def _start(game: Folder) -> None:
    with ucc.running(game, ["help"], game.read_ini()) as program:
        try:
            output = list(program.lines(START_SECONDS))
        except TimeoutError:
            raise program.failure(f"{program.program} hangs; install patch 3374 again.") from None
        # What `help` returns is not known, but a crash is a signal or one of Windows' statuses.
        if not output or not 0 <= (program.process.returncode or 0) < 256:
            raise program.failure(f"{program.program} crashes; install patch 3374 again.")
