"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option


class Arena(StrEnum):
    mock = "mock"
    quake2 = "quake2"


class Engine(StrEnum):
    mock = "mock"
    quake2 = "quake2"
    ut2004 = "ut2004"


Controller = Annotated[
    str | None,
    Option(
        metavar="NAME[,KEY=VALUE...]",
        help="A name from `tickbridge controllers`, module:Class or file.py:Class. "
        "[default: the brain's, or sarn-40]",
    ),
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


def state_folder(given: Path | None) -> Path:
    import platformdirs

    return given or platformdirs.user_state_path("tickbridge", appauthor=False)
