"""Reads what engines send, and writes the daemon's replies."""

import numpy as np
from numpy.typing import NDArray

from bridge.protocol.elements import (
    Attributes,
    bad_value,
    flag,
    parse,
    real,
    reals,
    render,
    text,
    whole,
)
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.messages import (
    ACTIONS,
    MAX_NAME,
    UNSAID,
    VERSION,
    Bye,
    Hello,
    Result,
    Tick,
    Ticks,
    Vector,
    Welcome,
)

MAX_INPUTS = MAX_ACTIONS = 4096
HUGE = 1e12
"""Rewards and inputs are cut to this size, so that no learner's sums overflow."""

_ACTION_INDEX = {name: index for index, name in enumerate(ACTIONS)} | {None: UNSAID}
_ACTION_LINES = [b'<action n="%%d" do="%b"/>\n' % name.encode() for name in ACTIONS]


def read_hello(line: bytes) -> Hello:
    tag, attributes, _ = parse(line)
    if tag != "hello":
        raise _unexpected(tag, "hello")
    if (version := text(attributes, "version")).strip() != str(VERSION):
        raise ProtocolError(
            Code.VERSION, f"This daemon speaks version {VERSION}, not {version[:40]!r}."
        )
    return Hello(
        engine=_name(attributes, "engine"),
        bot=_name(attributes, "bot"),
        experiment=_name(attributes, "experiment"),
        session=_name(attributes, "session"),
        seed=whole(attributes, "seed") if "seed" in attributes else None,
        max_damage=_positive(attributes, "max_damage", 100.0),
        lockstep=flag(attributes, "lockstep"),
        human=flag(attributes, "human"),
        vector=_vector(attributes) if attributes.keys() & {"agents", "inputs", "actions"} else None,
        token=attributes.get("token"),
    )


def read_tick(line: bytes) -> Tick | Bye:
    """A message of a dodge session."""
    tag, attributes, _ = parse(line)
    if tag != "tick":
        return _bye(tag, "tick")
    did = _ACTION_INDEX.get(attributes.get("did"))
    if did is None:
        raise bad_value("did", attributes["did"], "one of " + ", ".join(ACTIONS))
    p = "t" in attributes or "y" in attributes or "z" in attributes
    return Tick(
        whole(attributes, "n"),
        real(attributes, "time"),
        whole(attributes, "shots"),
        real(attributes, "health"),
        did,
        p,
        real(attributes, "t") if p else 0.0,
        real(attributes, "y") if p else 0.0,
        real(attributes, "z") if p else 0.0,
        real(attributes, "vz") if "vz" in attributes else 0.0,
        flag(attributes, "crouching"),
        flag(attributes, "jumping"),
    )


def read_ticks(line: bytes, vector: Vector) -> Ticks | Bye:
    """A message of a vector session."""
    tag, attributes, content = parse(line)
    if tag != "ticks":
        return _bye(tag, "ticks")
    n = whole(attributes, "n")
    numbers, width = reals("<ticks>", content), 1 + len(vector.low)
    if len(numbers) != vector.agents * width:
        raise ProtocolError(
            Code.BAD_VALUE,
            f"<ticks> must hold {vector.agents * width} numbers (a reward and {width - 1} inputs "
            f"for each of {vector.agents} agents), not {len(numbers)}.",
        )
    rows = numbers.clip(-HUGE, HUGE).reshape(vector.agents, width)
    return Ticks(
        n,
        rows[:, 0].copy(),
        rows[:, 1:].copy(),
        _choices(attributes, "terminated", vector.agents, 2),
        _choices(attributes, "truncated", vector.agents, 2),
        _choices(attributes, "did", vector.agents, vector.actions),
    )


def welcome_line(welcome: Welcome) -> bytes:
    return render("welcome", {"version": VERSION, **vars(welcome)})


def action_line(n: int, action: int) -> bytes:
    return _ACTION_LINES[action] % n


def actions_line(n: int, actions: NDArray[np.int64]) -> bytes:
    return (b'<actions n="%d">%d' + b" %d" * (len(actions) - 1) + b"</actions>\n") % (
        n,
        *actions.tolist(),
    )


def result_line(result: Result) -> bytes:
    return render("result", vars(result))


def error_line(error: ProtocolError) -> bytes:
    return render("error", {"code": error.code}, str(error))


def _bye(tag: str, other: str) -> Bye:
    if tag != "bye":
        raise _unexpected(tag, f"{other}> or <bye")
    return Bye()


def _unexpected(tag: str, wanted: str) -> ProtocolError:
    return ProtocolError(Code.UNEXPECTED, f"Expected <{wanted}>, not <{tag[:40]}>.")


def _name(attributes: Attributes, name: str) -> str | None:
    value = attributes.get(name, "")
    if len(value) > MAX_NAME:
        raise bad_value(name, value, f"at most {MAX_NAME} characters long")
    return value or None


def _positive(attributes: Attributes, name: str, default: float) -> float:
    value = real(attributes, name) if name in attributes else default
    if not 1 / HUGE <= value <= HUGE:
        raise bad_value(name, attributes[name], f"a number from {1 / HUGE:g} to {HUGE:g}")
    return value


def _vector(attributes: Attributes) -> Vector:
    inputs = whole(attributes, "inputs", 1, MAX_INPUTS)
    low, high = (
        reals(name, attributes[name]) if name in attributes else np.full(inputs, default)
        for name, default in (("low", -1.0), ("high", 1.0))
    )
    low, high = low.clip(-HUGE, HUGE), high.clip(-HUGE, HUGE)
    if not len(low) == len(high) == inputs or (high - low < 1 / HUGE).any():
        raise ProtocolError(
            Code.BAD_VALUE, f"low and high must hold {inputs} numbers each, with low below high."
        )
    return Vector(
        agents=whole(attributes, "agents", 1) if "agents" in attributes else 1,
        actions=whole(attributes, "actions", 1, MAX_ACTIONS),
        low=tuple(low.tolist()),
        high=tuple(high.tolist()),
        reward_scale=_positive(attributes, "reward_scale", 1.0),
        reward_neutral=real(attributes, "reward_neutral")
        if "reward_neutral" in attributes
        else 0.0,
    )


def _choices(
    attributes: Attributes, name: str, agents: int, count: int
) -> NDArray[np.int64] | None:
    if name not in attributes:
        return None
    values = reals(name, attributes[name])
    choices = values.clip(0, count - 1).astype(np.int64)
    if len(values) != agents or (choices != values).any():
        raise bad_value(name, attributes[name], f"{agents} whole numbers from 0 to {count - 1}")
    return choices
