"""The UT2004 line of `tickbridge doctor`."""

from pathlib import Path

from bridge.errors import BridgeError
from bridge.ut2004.folder import PACKAGE, Folder


def check(folder: Path | None) -> tuple[bool, str]:
    """Whether UT2004 is ready there, and a sentence on its state or the cure."""
    try:
        game = Folder.open(folder)
        game.check_ready()
    except (BridgeError, OSError) as error:
        return False, str(error)
    return True, f"The {PACKAGE} package is compiled in {game.root}."
