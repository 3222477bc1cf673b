"""What goes wrong in a task, put in its author's terms."""

import traceback
from pathlib import Path

from bridge.errors import BridgeError

_CALLERS = {
    Path(__file__).with_name(f"{name}.py")
    for name in ("catalogue", "environment", "rulebook", "senses")
}


class TaskError(BridgeError):
    """A task broke its contract, or its code raised."""


def blame(error: Exception, name: str) -> TaskError:
    """An error that says where the code of `name` raised."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if Path(frame.filename) not in _CALLERS]
    what = f"raised {type(error).__name__}: {str(error).rstrip('.')}"
    if not theirs:  # as when a method takes the wrong arguments
        return TaskError(f"Calling {name} {what}.")
    last = [frame for frame in theirs if frame.filename == theirs[0].filename][-1]
    place = f"{Path(last.filename).name}, line {last.lineno}"
    return TaskError(f"{name}.{theirs[0].name} {what} ({place}).")
