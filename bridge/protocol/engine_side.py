"""Writes what engines send, and reads the daemon's replies."""

import numpy as np

from bridge.protocol import elements
from bridge.protocol.elements import flag, real, spell_names, spell_numbers, text, whole
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.messages import VERSION, Answer, Error, Hello, Result, Ticks, Welcome

BYE_LINE = b"<bye/>\n"

Reply = Welcome | Answer | Result | Error


def hello_line(hello: Hello) -> bytes:
    """The message that opens a session."""
    attributes = {"version": VERSION, **vars(hello), "problem": None, "unknown": None}
    if not (problem := hello.problem):
        return elements.render("hello", attributes | {"agents": None})
    attributes |= {
        "max_damage": None,
        "inputs": problem.inputs,
        "actions": problem.discrete,
        "continuous": problem.continuous or None,
        "low": problem.low,
        "high": problem.high,
        "reward_scale": problem.reward_scale,
        "reward_neutral": problem.reward_neutral,
        "names": spell_names(problem.names),
        "action_names": spell_names(problem.action_names),
    }
    return elements.render("hello", attributes)


def ticks_line(ticks: Ticks) -> bytes:
    """A tick of a vector session."""
    lists = {"terminated": ticks.terminated, "truncated": ticks.truncated, "did": ticks.did}
    given = {k: spell_numbers(v * 1).decode() for k, v in lists.items() if v is not None}
    start = b'<ticks n="%d"' % ticks.n
    if given or ticks.metrics:
        attributes = {"n": ticks.n, **given, "metrics": elements.spell_metrics(ticks.metrics)}
        start = elements.render("ticks", attributes).removesuffix(b"/>\n")
    numbers = spell_numbers(np.concatenate((ticks.rewards[:, None], ticks.observations), axis=1))
    return b"%b>%b</ticks>\n" % (start, numbers)


def read_reply(line: bytes) -> Reply:
    """Any message of the daemon's."""
    tag, attributes, content = elements.parse(line)
    match tag:
        case "action" | "actions":
            chosen = text(attributes, "do") if tag == "action" else content
            return Answer(whole(attributes, "n"), chosen, flag(attributes, "skipped"))
        case "welcome":
            return Welcome(
                text(attributes, "session"),
                text(attributes, "controller"),
                whole(attributes, "seed"),
                real(attributes, "period"),
                flag(attributes, "resumed"),
                whole(attributes, "game_seed") if "game_seed" in attributes else None,
            )
        case "result":
            overall, final = (
                real(attributes, k) if k in attributes else None for k in ("overall", "final")
            )
            curve = tuple(elements.reals("curve", attributes.get("curve", "")).tolist())
            metrics = elements.metrics(attributes)
            return Result(whole(attributes, "ticks"), overall, final, metrics, curve)
        case "error":
            return Error(text(attributes, "code"), content)
    raise ProtocolError(Code.UNEXPECTED, f"<{tag[:40]}> is no reply of the tick protocol.")
