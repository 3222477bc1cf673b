"""One XML element to and from one line."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any, NoReturn
from urllib.parse import quote, unquote
from xml.parsers import expat

import msgspec
import numpy as np
from numpy.typing import NDArray

from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.messages import HUGE, MAX_NAME, Metrics
from controllers.problem import Actions, Floats

Attributes = Mapping[str, str]
Element = tuple[str, Attributes, str]
"""Tag, attributes and text."""
OnUnknown = Callable[[Set[str]], object]
"""Is told of a message's attributes that mean nothing to us."""

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}) | {
    ord(space): f"&#{ord(space)};" for space in "\n\r\t"
}
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_JSON_NUMBERS = msgspec.json.Decoder(list[float])


def parse(line: bytes) -> Element:
    """The element on a line. Each gets a new parser, as one keeps every name that it meets."""
    starts: list[tuple[str, Attributes]] = []
    texts: list[str] = []
    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler = lambda tag, attributes: starts.append((tag, attributes))
    parser.CharacterDataHandler = texts.append
    parser.StartDoctypeDeclHandler = _refuse_dtd
    try:
        parser.Parse(line, True)
    except expat.ExpatError as error:
        raise ProtocolError(
            Code.MALFORMED,
            f"The line is not one well-formed XML element in UTF-8 (column {error.offset + 1}).",
        ) from None
    if len(starts) != 1:
        raise ProtocolError(Code.MALFORMED, "A message is one element, with none inside it.")
    return *starts[0], "".join(texts)


def _refuse_dtd(*_: object) -> NoReturn:
    raise ProtocolError(Code.DTD, "DTDs and entities are not allowed; send the element alone.")


def parse_tick(line: bytes, tag: str, known: Set[str], on_unknown: OnUnknown) -> Element | None:
    """A message in the course of a session, which must have this tag; None for a bye."""
    element = found, attributes, _ = parse(line)
    if found == "bye":
        return None
    if found != tag:
        raise unexpected(found, f"{tag}> or <bye")
    if not attributes.keys() <= known:
        on_unknown(attributes.keys() - known)
    return element


def render(tag: str, attributes: Mapping[str, object], text: str = "") -> bytes:
    """The line for an element, without the attributes that are None or empty."""
    pairs = "".join(f' {k}="{_spell(v)}"' for k, v in attributes.items() if v not in (None, (), ""))
    return (f"<{tag}{pairs}>{_spell(text)}</{tag}>\n" if text else f"<{tag}{pairs}/>\n").encode()


def spell_numbers(numbers: NDArray[Any]) -> bytes:
    """A list with spaces between, each number in full, so that it is read back exactly."""
    return msgspec.json.encode(numbers.ravel().tolist())[1:-1].replace(b",", b" ")


def spell_actions(actions: Actions, discrete: int) -> bytes:
    """Each agent's parts in turn, of which the first `discrete` are written as whole numbers."""
    if actions.dtype.kind == "f" and discrete:
        actions, indices = actions.astype(object), actions[:, :discrete].astype(np.int64)
        actions[:, :discrete] = indices
    return spell_numbers(actions)


def spell_names(names: Iterable[str]) -> str:
    """A list with spaces between. Within a name, white space and `%` are written as in a URL."""
    return " ".join(re.sub(r"[\s%]", lambda found: quote(found[0]), name) for name in names)


def spell_metrics(metrics: Metrics) -> str:
    """A list of `name=value`."""
    return spell_names(f"{name}={value}" for name, value in metrics)


def _spell(value: object) -> str:
    if isinstance(value, str):
        return _NOT_XML.sub("\ufffd", value).translate(_ESCAPES)
    if isinstance(value, tuple):
        return " ".join(map(_spell, value))
    return str(int(value) if isinstance(value, bool) else value)


def unexpected(tag: str, wanted: str) -> ProtocolError:
    """The error for an element that does not belong where it came."""
    return ProtocolError(Code.UNEXPECTED, f"Expected <{wanted}>, not <{tag[:40]}>.")


def bad_value(name: str, value: str, wanted: str) -> ProtocolError:
    """The error for an attribute that is not what it must be."""
    return ProtocolError(Code.BAD_VALUE, f"{name} must be {wanted}, not {value[:40]!r}.")


def text(attributes: Attributes, name: str) -> str:
    """An attribute that must be there."""
    if name not in attributes:
        raise ProtocolError(Code.MISSING, f"The attribute {name} is missing.")
    return attributes[name]


def real(attributes: Attributes, name: str) -> float:
    """An attribute that must be a finite number."""
    try:
        value = float(attributes[name])
    except (KeyError, ValueError):
        value = math.nan
    if not math.isfinite(value):
        raise bad_value(name, text(attributes, name), "a finite number")
    return value


def whole(attributes: Attributes, name: str, low: int = 0, high: int = 2**63 - 1) -> int:
    """An attribute that must be a whole number within bounds."""
    try:
        value = int(attributes[name])
    except (KeyError, ValueError):
        value = low - 1
    if not low <= value <= high:
        raise bad_value(name, text(attributes, name), f"a whole number from {low} to {high}")
    return value


def flag(attributes: Attributes, name: str) -> bool:
    """An attribute that is 0 or 1. An absent one is false."""
    value = attributes.get(name, "0")
    if value != "0" and value != "1":
        raise bad_value(name, value, "0 or 1")
    return value == "1"


def reals(name: str, words: str) -> Floats:
    """A list of numbers with white space between them, each cut to the size of `HUGE`."""
    try:  # four times as fast, but takes single spaces and JSON's spellings only
        numbers = _JSON_NUMBERS.decode(f"[{words.strip().replace(',', '?').replace(' ', ',')}]")
        values = np.fromiter(numbers, np.float64, len(numbers))
    except msgspec.DecodeError:
        values = _any_reals(name, words)
    return np.minimum(np.maximum(values, -HUGE, out=values), HUGE, out=values)


def _any_reals(name: str, words: str) -> Floats:
    try:
        values = np.loadtxt([words.replace("\r", " ").replace("\n", " ")], comments=None, ndmin=1)
    except ValueError:
        values = np.array([math.nan])
    if not np.isfinite(values).all():
        raise ProtocolError(Code.BAD_VALUE, f"{name} must hold finite numbers and spaces only.")
    return values


def names(attributes: Attributes, name: str) -> tuple[str, ...]:
    """The inverse of `spell_names`. An absent list is empty."""
    return tuple(map(unquote, attributes.get(name, "").split()))


def metrics(attributes: Attributes) -> Metrics:
    """The inverse of `spell_metrics`."""
    found = []
    for pair in names(attributes, "metrics"):
        name, _, value = pair.rpartition("=")
        if not 0 < len(name) <= MAX_NAME or len(values := reals("metrics", value)) != 1:
            raise bad_value("metrics", pair, "a list of name=number")
        found.append((name, values.item()))
    return tuple(found)
