"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option


class ArenaName(StrEnum):
    """The engines on which dodge runs in our own process."""

    mock = "mock"
    quake2 = "quake2"


class EngineName(StrEnum):
    """The engines on which dodge runs."""

    mock = "mock"
    quake2 = "quake2"
    ut2004 = "ut2004"


NAME_WITH_PARAMETERS = "NAME[,KEY=VALUE...]"
TASK_HELP = "A name from `tickbridge tasks`, gym:ID, file.py:Class or module:Class."
CONTROLLER_HELP = (
    "A name from `tickbridge controllers`, FILE.brain, FILE.onnx, file.py:Class or module:Class."
)
DEFAULT_CONTROLLER = "[default: the brain's, or planner for dodge and ppo for all else]"

Task = Annotated[str, Option(metavar=NAME_WITH_PARAMETERS, help=TASK_HELP)]
OptionalTask = Annotated[
    str | None, Option(metavar=NAME_WITH_PARAMETERS, help=f"{TASK_HELP} [default: dodge]")
]
Games = Annotated[
    int | None,
    Option(min=1, max=1_000_000, metavar="N", help="Copies of the task to play side by side."),
]
Steps = Annotated[
    int | None,
    Option(min=1, max=2**63 - 1, metavar="N", help="How long to play, in steps over all games."),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Controller = Annotated[
    str | None,
    Option(metavar=NAME_WITH_PARAMETERS, help=f"{CONTROLLER_HELP} {DEFAULT_CONTROLLER}"),
]
Actions = Annotated[
    int | None,
    Option(
        min=3,
        max=8,
        help="How many of idle, right, left, forward, back, jump, duck, fire the learner may use. "
        "[default: the brain's, or 3]",
    ),
]
Experiment = Annotated[
    str, Option(metavar="NAME|FILE", help="direct, yd, yzd, long, flip, catch or a TOML file.")
]
Seed = Annotated[
    int | None, Option(min=0, max=2**63 - 1, metavar="N", help="Decides all that is random.")
]
CheckTimeout = Annotated[
    float, Option(min=1, max=1e6, metavar="SECONDS", help="Give up on a longer check.")
]
Port = Annotated[int, Option(min=0, max=65535, metavar="PORT", help="0 takes a free one.")]
Brain = Annotated[
    Path | None,
    Option(metavar="FILE", dir_okay=False, help="Start each session from this saved learner."),
]
Frozen = Annotated[bool, Option("--frozen", help="Play without learning.")]
State = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        envvar="TICKBRIDGE_STATE",
        file_okay=False,
        help="Where sessions are saved. [default: your state folder]",
    ),
]
Record = Annotated[
    Path | None, Option(metavar="DIR", file_okay=False, help="Record each session for `replay`.")
]
TokenFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="Holds the shared secret; or set TICKBRIDGE_TOKEN."),
]
Quake2 = Annotated[
    Path | None,
    Option(
        "--quake2",
        metavar="DIR",
        envvar="TICKBRIDGE_QUAKE2",
        help="A Yamagi Quake II build's folder.",
    ),
]
UT2004 = Annotated[
    Path | None,
    Option("--ut2004", metavar="DIR", envvar="TICKBRIDGE_UT2004", help="The UT2004 folder."),
]
Speed = Annotated[float, Option(help="UT2004 only: how many times faster than real time to run.")]
