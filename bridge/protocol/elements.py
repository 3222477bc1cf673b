"""One XML element to and from one line."""

import math
import re
import threading
from collections.abc import Mapping
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
from lxml import etree
from numpy.typing import NDArray

from bridge.protocol.errors import Code, ProtocolError

Attributes = Mapping[str, str]
Element = tuple[str, Attributes, str]
"""Tag, attributes and text."""

_ESCAPES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Collector:
    """Takes lxml's events, which costs half as much as having it build a tree."""

    def __init__(self) -> None:
        self.starts: list[tuple[str, Attributes]] = []
        self.texts: list[str] = []
        self.data = self.texts.append

    def start(self, tag: str, attributes: Attributes) -> None:
        self.starts.append((tag, attributes))

    def close(self) -> None:
        pass


class _Reader(threading.local):
    def __init__(self) -> None:
        collector: Any = _Collector()
        parser = etree.XMLParser(target=collector, encoding="utf-8", huge_tree=True)
        self.parts = parser.feed, parser.close, collector.starts, collector.texts


_reader = _Reader()


def parse(line: bytes) -> Element:
    if b"<!DOCTYPE" in line:
        raise ProtocolError(Code.DTD, "DTDs and entities are not allowed; send the element alone.")
    feed, close, starts, texts = _reader.parts
    try:
        feed(line)
        close()
        if len(starts) != 1:
            raise ProtocolError(Code.MALFORMED, "A message is one element, with none inside it.")
        tag, attributes = starts[0]
        return tag, attributes, "".join(texts)
    except etree.XMLSyntaxError as error:
        # Not the parser's own words, which may quote the line and so a token.
        raise ProtocolError(
            Code.MALFORMED,
            f"The line is not one well-formed XML element in UTF-8 (column {error.position[1]}).",
        ) from None
    finally:
        starts.clear()
        texts.clear()


def render(tag: str, attributes: Mapping[str, object], text: str = "") -> bytes:
    """The line for an element, without the attributes whose value is None."""
    pairs = "".join(f' {k}="{_spell(v)}"' for k, v in attributes.items() if v is not None)
    return (f"<{tag}{pairs}>{_spell(text)}</{tag}>\n" if text else f"<{tag}{pairs}/>\n").encode()


def _spell(value: object) -> str:
    if isinstance(value, str):
        return escape(_NOT_XML.sub("\ufffd", value), _ESCAPES)
    if isinstance(value, tuple):
        return " ".join(map(_spell, value))
    return str(int(value) if isinstance(value, bool) else value)


def bad_value(name: str, value: str, wanted: str) -> ProtocolError:
    return ProtocolError(Code.BAD_VALUE, f"{name} must be {wanted}, not {value[:40]!r}.")


def text(attributes: Attributes, name: str) -> str:
    if name not in attributes:
        raise ProtocolError(Code.MISSING, f"The attribute {name} is missing.")
    return attributes[name]


def real(attributes: Attributes, name: str) -> float:
    try:
        value = float(attributes[name])
    except (KeyError, ValueError):
        value = math.nan
    if value - value:  # true of NaN and the infinities alone
        raise bad_value(name, text(attributes, name), "a finite number")
    return value


def whole(attributes: Attributes, name: str, low: int = 0, high: int = 2**63 - 1) -> int:
    try:
        value = int(attributes[name])
    except (KeyError, ValueError):
        value = low - 1
    if not low <= value <= high:
        raise bad_value(name, text(attributes, name), f"a whole number from {low} to {high}")
    return value


def reals(name: str, words: str) -> NDArray[np.float64]:
    """A list of numbers with white space between them."""
    try:
        values = (
            np.loadtxt([words.replace("\r", " ").replace("\n", " ")], comments=None, ndmin=1)
            if words.strip()
            else np.empty(0)
        )
    except ValueError:
        values = np.array([math.nan])
    if not np.isfinite(values).all():
        raise ProtocolError(Code.BAD_VALUE, f"{name} must hold finite numbers and spaces only.")
    return values


def flag(attributes: Attributes, name: str) -> bool:
    """An absent flag is false."""
    value = attributes.get(name, "0")
    if value != "0" and value != "1":
        raise bad_value(name, value, "0 or 1")
    return value == "1"
