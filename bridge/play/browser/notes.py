"""What the page says of where an opponent comes from, and of where its learning goes."""

from dataclasses import dataclass
from pathlib import Path

from bridge.dodge.task import dodge_problem
from bridge.logs import printable
from bridge.play.sessions import OpponentSettings
from controllers.loading import catalogue

_GO_ON = "Start tickbridge play again, with the same options, to go on"


@dataclass(frozen=True)
class Notes:
    """Sentences for the player."""

    now: str = ""
    after_stop: str = f"{_GO_ON}."


def brain_notes(settings: OpponentSettings, *, existed: bool, saved_in: Path | None) -> Notes:
    """For the opponent in the file `settings.brain`, whose learner really goes to `saved_in`."""
    assert settings.brain is not None
    name = printable(settings.brain.name)
    origin = f"This bot started from {name}" if existed else "This bot started untrained"
    if saved_in is None:
        return Notes(f"{origin}, and is frozen: it learns nothing, and nothing is saved.")
    reset = "Reset changes to an untrained bot, and stops the saving."
    if saved_in == settings.brain.resolve():
        return Notes(f"{origin}, and is saved in {name} as you play. {reset}")
    other = printable(saved_in.name)
    return Notes(
        f"{name} is in use elsewhere or cannot be written, so this bot is saved beside it, "
        f"as {other}, when you stop. {reset}",
        f"Start tickbridge play again with --brain {printable(str(saved_in))} to go on.",
    )


def session_notes(settings: OpponentSettings, *, resumed: bool, unused_brain: Path | None) -> Notes:
    """For an opponent that is kept as a saved session, while the user may have named a brain."""
    after_stop = f"{_GO_ON}."
    if catalogue.find(settings.controller.name) is catalogue.ONNX:
        return Notes("This bot was trained elsewhere, and learns nothing here.")
    if settings.controller.lacks_state_hook(dodge_problem(settings.actions)):
        now = "This bot started untrained. With no state() method, it forgets all when you stop."
        after_stop = f"{_GO_ON}. The plug-in will start untrained."
    elif resumed:
        now = "This bot goes on from your last game."
    elif settings.controller.brain:
        now = f"This bot is a copy of {printable(settings.controller.label)}, which stays as it is."
    else:
        now = "This bot started untrained."
    if settings.frozen:
        now += " It is frozen, and learns nothing."
    elif unused_brain:
        name = printable(unused_brain.name)
        now += f" It is not saved in {name}; choose that under Opponent to go back to it."
    return Notes(now, after_stop)
