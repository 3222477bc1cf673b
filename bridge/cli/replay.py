"""`tickbridge replay`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bridge.errors import BridgeError


def replay(
    file: Annotated[Path, Argument(help="A recording, made with --record.")],
    controller: Annotated[
        str | None, Option(help="Needed if the recording was made with a plug-in.")
    ] = None,
) -> None:
    """Check that a recording replays exactly."""
    from bridge.daemon.replay import check_replay
    from bridge.logs import printable
    from controllers import Spec

    outcome = check_replay(file, Spec.parse(controller) if controller else None)
    if step := outcome.difference:
        recorded, now = (
            printable(line.decode(errors="replace").strip()[:200])
            for line in (step.recorded.reply, step.reply)
        )
        print(f"line {step.recorded.line_number}: recorded {recorded}, replayed {now}")
        raise BridgeError(f"The replay differs from the recording at tick {step.session.n}.")
    agreement = f"{outcome.changed} answered otherwise" if outcome.changed else "all as recorded"
    print(f"{outcome.ticks} ticks replayed, {agreement}")
    if outcome.outdated:
        print(printable(outcome.outdated.notice))
