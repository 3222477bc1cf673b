"""Writes what engines send, and reads the daemon's replies."""

from bridge.protocol.elements import bad_value, flag, parse, real, render, text, whole
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.messages import (
    ACTIONS,
    UNSAID,
    VERSION,
    Action,
    Error,
    Hello,
    Result,
    Tick,
    Welcome,
)

BYE_LINE = b"<bye/>\n"

Reply = Welcome | Action | Result | Error


def hello_line(hello: Hello) -> bytes:
    attributes = {"version": VERSION, **vars(hello), "vector": None}
    if hello.vector:
        attributes |= {"inputs": len(hello.vector.low), **vars(hello.vector)}
    return render("hello", attributes)


def tick_line(tick: Tick) -> bytes:
    """Numbers are written in full, so that a run over a socket equals one in process."""
    did = "" if tick.did == UNSAID else f' did="{ACTIONS[tick.did]}"'
    projectile = f' t="{tick.t}" y="{tick.y}" z="{tick.z}"' if tick.p else ""
    return (
        f'<tick n="{tick.n}" time="{tick.time}" shots="{tick.shots}"{did} health="{tick.health}"'
        f' vz="{tick.vz}" crouching="{tick.crouching:d}" jumping="{tick.jumping:d}"{projectile}/>\n'
    ).encode()


def read_reply(line: bytes) -> Reply:
    tag, attributes, content = parse(line)
    match tag:
        case "action":
            if (name := text(attributes, "do")) not in ACTIONS:
                raise bad_value("do", name, "one of " + ", ".join(ACTIONS))
            return Action(whole(attributes, "n"), ACTIONS.index(name))
        case "welcome":
            return Welcome(
                text(attributes, "session"),
                text(attributes, "controller"),
                whole(attributes, "seed"),
                real(attributes, "period"),
                flag(attributes, "resumed"),
            )
        case "result":
            scores = (
                real(attributes, k) if k in attributes else None for k in ("overall", "final")
            )
            return Result(whole(attributes, "ticks"), *scores)
        case "error":
            return Error(text(attributes, "code"), content)
    raise ProtocolError(Code.UNEXPECTED, f"<{tag[:40]}> is no reply of the tick protocol.")
