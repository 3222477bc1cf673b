"""The names and printed scores of the sessions in which a human attacks."""

import contextlib
import secrets
import time
from dataclasses import dataclass

from bridge.daemon.settings import Settings
from bridge.dodge.score import Tally
from bridge.dodge.task import BASIC_ACTIONS
from bridge.storage import recording
from controllers import Spec


@dataclass(frozen=True)
class OpponentSettings(Settings):
    """Those of a daemon whose learner is settled before any hello."""

    controller: Spec = Spec("planner")  # noqa: RUF009
    actions: int = BASIC_ACTIONS


def session_name() -> str:
    """A new name. These sort by time, so that a recording is easy to find."""
    return f"play-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


def print_score(session: str, settings: Settings, tally: Tally) -> None:
    """Prints a session's shots, fitness and recording, if any shot has landed."""
    if tally.fitness is None:
        return
    shots = f"{tally.shots:.0f} shot{'s' * (tally.shots != 1)}"
    line = f"{session}: {settings.controller}, {shots}, fitness {tally.fitness:.3f}"
    if settings.record:
        line += f", {recording.path_for(settings.record, session)}"
    with contextlib.suppress(OSError, UnicodeError):  # a closed or narrow pipe must not stop play
        print(line, flush=True)
