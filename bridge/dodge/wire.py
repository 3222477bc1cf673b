"""The dodge task's own messages: `<tick>` from the engine, and `<action>` in reply."""

import re
from typing import NamedTuple

from bridge.protocol.daemon_side import SKIPPED
from bridge.protocol.elements import OnUnknown, bad_value, flag, parse_tick, real, whole

ACTIONS = ("idle", "right", "left", "forward", "back", "jump", "duck", "fire")
UNSAID = -1
"""The value of `did` where the engine left it out."""


class Tick(NamedTuple):
    """What an engine reports of one bot at one moment."""

    n: int
    time: float
    shots: int
    health: float
    did: int = UNSAID
    p: bool = False
    """Whether a projectile approaches."""
    t: float = 0.0
    y: float = 0.0
    z: float = 0.0
    vz: float = 0.0
    crouching: bool = False
    jumping: bool = False
    flying: int = 0
    """The shots still in flight. One that approaches counts as such in any case."""


_ATTRIBUTES = set(Tick._fields) - {"p"}
_INDICES = {name.encode(): index for index, name in enumerate(ACTIONS)} | {None: UNSAID}
_ACTION_LINES = [
    [b'<action n="%%d" do="%b"%b/>\n' % (name.encode(), mark) for name in ACTIONS]
    for mark in (b"", SKIPPED)
]
# A tick as our own engines spell it is read in a third of the time that parsing XML takes.
_USUAL_TICK = re.compile(
    '<tick n="{whole}" time="{real}" shots="{whole}"(?: did="({action})")? health="{real}"'
    '(?: vz="{real}" crouching="([01])" jumping="([01])")?'
    '(?: t="{real}" y="{real}" z="{real}")?/>'.format(
        whole="([0-9]{1,18}+)",
        real=r"(-?[0-9]{1,18}+\.?+[0-9]*+(?:e-[0-9]++)?+)",
        action="|".join(ACTIONS),
    ).encode()
)


def read_tick(line: bytes, on_unknown: OnUnknown) -> Tick | None:
    """A message of a dodge session; None for a bye."""
    if not (usual := _USUAL_TICK.fullmatch(line)):
        return _read_any_tick(line, on_unknown)
    n, time, shots, did, health, vz, crouching, jumping, t, y, z = usual.groups()
    projectile = (True, float(t), float(y), float(z)) if t else (False, 0.0, 0.0, 0.0)
    counts = int(n), float(time), int(shots), float(health), _INDICES[did]
    body = float(vz or 0), crouching == b"1", jumping == b"1", 0
    return tuple.__new__(Tick, counts + projectile + body)


def tick_line(tick: Tick) -> bytes:
    """A tick with its numbers in full, so that a run over a socket equals one in process."""
    did = "" if tick.did == UNSAID else f' did="{ACTIONS[tick.did]}"'
    projectile = f' t="{tick.t}" y="{tick.y}" z="{tick.z}"' if tick.p else ""
    flying = f' flying="{tick.flying}"' if tick.flying else ""
    return (
        f'<tick n="{tick.n}" time="{tick.time}" shots="{tick.shots}"{did} health="{tick.health}"'
        f' vz="{tick.vz}" crouching="{tick.crouching:d}" jumping="{tick.jumping:d}"'
        f"{projectile}{flying}/>\n"
    ).encode()


def action_line(n: int, action: int, skipped: bool = False) -> bytes:
    """The reply to a tick."""
    return _ACTION_LINES[skipped][action] % n


def action_named(attribute: str, name: str) -> int:
    """The index of an action."""
    if name not in ACTIONS:
        raise bad_value(attribute, name, "one of " + ", ".join(ACTIONS))
    return ACTIONS.index(name)


def _read_any_tick(line: bytes, on_unknown: OnUnknown) -> Tick | None:
    if not (element := parse_tick(line, "tick", _ATTRIBUTES, on_unknown)):
        return None
    _, attributes, _ = element
    p = "t" in attributes or "y" in attributes or "z" in attributes
    return Tick(
        whole(attributes, "n"),
        real(attributes, "time"),
        whole(attributes, "shots"),
        real(attributes, "health"),
        action_named("did", attributes["did"]) if "did" in attributes else UNSAID,
        p,
        real(attributes, "t") if p else 0.0,
        real(attributes, "y") if p else 0.0,
        real(attributes, "z") if p else 0.0,
        real(attributes, "vz") if "vz" in attributes else 0.0,
        flag(attributes, "crouching"),
        flag(attributes, "jumping"),
        whole(attributes, "flying") if "flying" in attributes else 0,
    )
