"""What the attacker does, and for how long."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bridge.errors import BridgeError
from bridge.protocol.messages import MAX_NAME
from controllers.parameters import plain, suggestion

MAX_FILE = 65536

_LIMITS = {
    "duration": (1, 1_000_000),
    "interval": (0.25, 3600),
    "jitter": (0, 3600),
    "burst": (1, 1_000_000),
    "range": (200, 3000),
    "spread": (0, 1000),
    "spread_z": (0, 1000),
    "short": (0, 1000),
    "heal_after": (0, 1_000_000),
    "late_penalty": (0, 10),
}
_COUNTS = ("burst", "late_penalty")


@dataclass(frozen=True)
class Experiment:
    """Times are game seconds. Lengths are UT2004's units, which Quake II scales to its own."""

    name: str
    duration: float = 120.0
    interval: float = 5.0
    """From one shot to the next."""
    jitter: float = 0.25
    """Each shot comes up to this much late, so that shots are out of phase with the ticks."""
    burst: int = 4
    """Positions are reset after this many intervals."""
    range: float = 1350.0
    spread: float = 0.0
    """The aim is off sideways by up to this much, either way."""
    spread_z: float = 0.0
    """Likewise, up and down."""
    short: float | None = None
    """Aim at the floor this far short of the learner, instead of level."""
    heal_after: float | None = None
    """From this time on, rockets heal by as much as they would have hurt."""
    late_penalty: int = 0
    """Changes of health are reported this many ticks late."""
    knock_back: bool = False
    """A hit pushes the learner, as in the thesis."""

    def __post_init__(self) -> None:
        for key, (low, high) in _LIMITS.items():
            value: Any = plain(getattr(self, key))
            if value is None and key in ("short", "heal_after"):
                continue
            kinds = (
                (int, bool) if key == "late_penalty" else (int,) if key in _COUNTS else (int, float)
            )
            if type(value) not in kinds or not low <= value <= high:
                kind = "a whole number" if key in _COUNTS else "a number"
                raise BridgeError(f"{key} must be {kind} from {low} to {high}, not {value!r}.")
            object.__setattr__(self, key, int(value) if key in _COUNTS else float(value))
        if type(self.knock_back) is not bool:
            raise BridgeError(f"knock_back must be true or false, not {self.knock_back!r}.")
        if self.jitter > self.interval:
            raise BridgeError("jitter must not be longer than interval.")
        if self.short is not None and self.short >= self.range:
            raise BridgeError("short must be less than range.")

    def __str__(self) -> str:
        return self.name


_YD = Experiment("yd", spread=50)
_YZD = replace(_YD, name="yzd", short=120)
NAMED = {
    experiment.name: experiment
    for experiment in (
        Experiment("direct"),
        _YD,
        _YZD,
        replace(_YZD, name="long", duration=360),
        replace(_YZD, name="flip", duration=180, heal_after=60),
        replace(_YD, name="catch", duration=180, heal_after=60),
    )
}


def load(name: str) -> Experiment:
    """A named experiment, or one from a TOML file."""
    if name in NAMED:
        return NAMED[name]
    path = Path(name)
    if not path.is_file():
        raise BridgeError(
            f"There is no experiment or file {name!r}; use {', '.join(NAMED)} or a TOML file."
        )
    try:
        return _read(path)
    except UnicodeDecodeError as error:
        raise BridgeError(f"{path} is not UTF-8 text; save it in that encoding.") from error
    except tomllib.TOMLDecodeError as error:
        raise BridgeError(f"{path} is not valid TOML: {error}.") from error
    except BridgeError as error:
        raise BridgeError(f"{path}: {error}") from error


def _read(path: Path) -> Experiment:
    if path.stat().st_size > MAX_FILE:
        raise BridgeError(f"an experiment's file may have at most {MAX_FILE} bytes.")
    settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if not settings:
        raise BridgeError('the file sets nothing; start with a line such as base = "yd".')
    base, name = str(settings.pop("base", "direct")).lower(), str(settings.pop("name", ""))
    name = " ".join(name.split()) or path.stem
    if len(name) > MAX_NAME:
        raise BridgeError(f"name may have at most {MAX_NAME} characters.")
    if base not in NAMED:
        raise BridgeError(f"base must be one of {', '.join(NAMED)}, not {base!r}.")
    known = ["name", "base", *_LIMITS, "knock_back"]
    for key in sorted(settings.keys() - known):
        cure = suggestion(key.lower(), known, f"the keys are {', '.join(known)}.")
        raise BridgeError(f"there is no key {key!r}; {cure}")
    return replace(NAMED[base], name=name, **settings)
