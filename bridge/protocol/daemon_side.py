"""Reads what engines send, and writes the daemon's replies."""

import re

import numpy as np
from numpy.typing import NDArray

from bridge.protocol import elements
from bridge.protocol.elements import Attributes, OnUnknown, bad_value, flag, real, reals, whole
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.messages import HUGE, MAX_NAME, VERSION, Hello, Result, Ticks, Welcome
from controllers.problem import Actions, Problem

MAX_INPUTS = MAX_ACTIONS = 4096
SKIPPED = b' skipped="1"'
"""Marks the reply to a tick that the learner was not shown."""

_LABELS = "engine", "bot", "experiment", "task", "session"
_OF_VECTOR = {"agents", "inputs", "actions", "continuous"}
_OF_HELLO = {
    *(*_LABELS, "version", "seed", "max_damage", "lockstep", "human", "period", "token"),
    *(*_OF_VECTOR, "low", "high", "reward_scale", "reward_neutral", "names", "action_names"),
}
_OF_TICKS = {"n", "terminated", "truncated", "did", "metrics"}
_INPUTS = re.compile(rb"""\sinputs\s*=\s*["'](\d{1,9})["']""")


def words_announced(start: bytes | bytearray) -> int:
    """How many bounds and names a hello that starts so may go on to list."""
    found = _INPUTS.search(start)
    return 3 * min(int(found[1]), MAX_INPUTS) if found else 0


def read_hello(line: bytes) -> Hello:
    """The message that opens a session."""
    tag, attributes, _ = elements.parse(line)
    if tag != "hello":
        raise elements.unexpected(tag, "hello")
    if (version := elements.text(attributes, "version")).strip() != str(VERSION):
        raise ProtocolError(
            Code.VERSION, f"This daemon speaks version {VERSION}, not {version[:40]!r}."
        )
    engine, bot, experiment, task, session = (_label(attributes, name) for name in _LABELS)
    return Hello(
        engine=engine,
        bot=bot,
        experiment=experiment,
        task=task,
        session=session,
        seed=whole(attributes, "seed") if "seed" in attributes else None,
        max_damage=_positive(attributes, "max_damage") or Hello.max_damage,
        lockstep=flag(attributes, "lockstep"),
        human=flag(attributes, "human"),
        agents=whole(attributes, "agents", 1) if "agents" in attributes else 1,
        problem=_problem(attributes) if attributes.keys() & _OF_VECTOR else None,
        period=_positive(attributes, "period"),
        token=attributes.get("token"),
        unknown=frozenset(attributes.keys() - _OF_HELLO),
    )


def read_ticks(line: bytes, problem: Problem, agents: int, on_unknown: OnUnknown) -> Ticks | None:
    """A message of a vector session; None for a bye."""
    if not (element := elements.parse_tick(line, "ticks", _OF_TICKS, on_unknown)):
        return None
    _, attributes, content = element
    n = whole(attributes, "n")
    numbers, width = reals("<ticks>", content), 1 + problem.inputs
    if len(numbers) != agents * width:
        raise ProtocolError(
            Code.BAD_VALUE,
            f"<ticks> must hold {agents * width} numbers (a reward and {width - 1} inputs "
            f"for each of {agents} agents), not {len(numbers)}.",
        )
    rows = numbers.reshape(agents, width)
    return Ticks(
        n,
        rows[:, 0].copy(),
        rows[:, 1:].copy(),
        _flags(attributes, "terminated", agents),
        _flags(attributes, "truncated", agents),
        read_actions("did", attributes["did"], problem, agents) if "did" in attributes else None,
        elements.metrics(attributes) if "metrics" in attributes else (),
    )


def read_actions(name: str, words: str, problem: Problem, agents: int) -> Actions:
    """Each agent's parts in turn."""
    numbers, actions = reals(name, words), None
    if len(numbers) == agents * problem.parts:
        numbers = numbers if problem.one_choice else numbers.reshape(agents, -1)
        indices = numbers.astype(np.int64)  # which are far quicker to check
        is_whole = not np.count_nonzero(numbers != indices)
        actions = problem.read_actions(indices if is_whole else numbers, agents)
    if actions is None:
        raise bad_value(name, words, f"{problem.describe_action()}, for each of {agents} agents")
    return actions


def welcome_line(welcome: Welcome) -> bytes:
    """The reply to a hello."""
    return elements.render("welcome", {"version": VERSION, **vars(welcome)})


def actions_line(n: int, actions: Actions, discrete: int, skipped: bool = False) -> bytes:
    """The reply to a vector session's tick, whose actions have that many discrete parts."""
    parts = elements.spell_actions(actions, discrete)
    return b'<actions n="%d"%b>%b</actions>\n' % (n, SKIPPED * skipped, parts)


def result_line(result: Result) -> bytes:
    """The reply to a bye."""
    metrics = elements.spell_metrics(result.metrics)
    return elements.render("result", vars(result) | {"metrics": metrics})


def error_line(error: ProtocolError) -> bytes:
    """The reply to a message that is refused."""
    return elements.render("error", {"code": error.code}, str(error))


def _label(attributes: Attributes, name: str) -> str | None:
    value = attributes.get(name, "")
    if len(value) > MAX_NAME:
        raise bad_value(name, value, f"at most {MAX_NAME} characters long")
    return value or None


def _positive(attributes: Attributes, name: str) -> float | None:
    if name not in attributes:
        return None
    if not 1 / HUGE <= (value := real(attributes, name)) <= HUGE:
        raise bad_value(name, attributes[name], f"a number from {1 / HUGE:g} to {HUGE:g}")
    return value


def _problem(attributes: Attributes) -> Problem:
    inputs = whole(attributes, "inputs", 1, MAX_INPUTS)
    low, high = (
        reals(name, attributes[name]) if name in attributes else np.full(inputs, default)
        for name, default in (("low", -1.0), ("high", 1.0))
    )
    if not len(low) == len(high) == inputs or (high - low < 1 / HUGE).any():
        raise ProtocolError(
            Code.BAD_VALUE, f"low and high must hold {inputs} numbers each, with low below high."
        )
    sizes, continuous = _action_parts(attributes)
    return Problem(
        tuple(low.tolist()),
        tuple(high.tolist()),
        sizes,
        _positive(attributes, "reward_scale") or 1.0,
        real(attributes, "reward_neutral") if "reward_neutral" in attributes else 0.0,
        _names(attributes, "names", inputs),
        continuous,
        _names(attributes, "action_names", len(sizes) + continuous),
    )


def _action_parts(attributes: Attributes) -> tuple[tuple[int, ...], int]:
    continuous = (
        whole(attributes, "continuous", 0, MAX_ACTIONS) if "continuous" in attributes else 0
    )
    words = attributes.get("actions", "") if continuous else elements.text(attributes, "actions")
    sizes = tuple(whole({"actions": word}, "actions", 1, MAX_ACTIONS) for word in words.split())
    if not 0 < sum(sizes) + continuous <= MAX_ACTIONS:
        raise bad_value("actions", words, f"sizes that, with continuous, sum to 1 to {MAX_ACTIONS}")
    return sizes, continuous


def _names(attributes: Attributes, name: str, count: int) -> tuple[str, ...]:
    if len(names := elements.names(attributes, name)) not in (0, count):
        raise bad_value(name, attributes[name], f"{count} names with spaces between them")
    return names


def _flags(attributes: Attributes, name: str, agents: int) -> NDArray[np.bool_] | None:
    if name not in attributes:
        return None
    values = reals(name, attributes[name])
    flags: NDArray[np.bool_] = values == 1
    if len(values) != agents or (flags != values).any():
        raise bad_value(name, attributes[name], f"0 or 1 for each of {agents} agents")
    return flags
