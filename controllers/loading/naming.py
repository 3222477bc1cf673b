"""A name with parameters after commas, which is how users give controllers and tasks."""

import contextlib
import inspect
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from controllers.errors import ControllerError
from controllers.parameters import plain


@dataclass(frozen=True, eq=False)
class Named:
    """A name and its parameters. A dot in a parameter's name reaches into another's value."""

    name: str
    parameters: tuple[tuple[str, Any], ...] = ()
    code: type[Any] | None = None
    """The class itself, where a program gave that in place of a name."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads the text alone: nothing is imported or run."""
        # A file's path may hold commas of its own.
        in_file = re.match(r"[^=]*\.(py:\w+|(brain|onnx)(?=\s*,|\s*$))", text)
        name = in_file[0] if in_file else text.partition(",")[0]
        parameters: dict[str, str] = {}
        for piece in filter(str.strip, text[len(name) :].split(",")):
            key, _, value = (part.strip() for part in piece.partition("="))
            if not all(map(str.isidentifier, key.split("."))) or not value or key in parameters:
                raise ControllerError(
                    f"{piece!r} in {text!r} is no parameter; give each once, as name=value."
                )
            parameters[key] = value
        return cls(name.strip()).with_texts(parameters)

    @classmethod
    def of(cls, given: "str | os.PathLike[str] | type[Any] | Self", /, **parameters: Any) -> Self:
        """From a text as on the command line, a path or a class, with further parameters."""
        if isinstance(given, type):
            named = cls(given.__name__, code=given)
        elif isinstance(given, str):
            named = cls.parse(given)
        elif isinstance(given, os.PathLike):
            named = cls(os.fspath(given))
        elif isinstance(given, cls):
            named = given
        else:
            raise ControllerError(f"Give a name or a class, not {given!r:.60}.")
        return named.with_parameters(parameters)

    def with_parameters(self, changes: Mapping[str, Any]) -> Self:
        """A copy in which these are added or replaced."""
        merged = dict(self.parameters) | {key: plain(value) for key, value in changes.items()}
        return replace(self, parameters=tuple(sorted(merged.items())))

    def with_texts(self, texts: Mapping[str, str]) -> Self:
        """Likewise for typed values. Until the class is known, none may lose its spelling."""
        values = {key: read_value(text) for key, text in texts.items()}
        return self.with_parameters(
            {
                key: value if spell(value) == texts[key] else texts[key]
                for key, value in values.items()
            }
        )

    def typed_for(self, receiver: type[Any]) -> Self:
        """With each value as the kind, text or not, that the class takes for that parameter."""
        return self.with_parameters(
            {key: _typed(value, _kind(receiver, key)) for key, value in self.parameters}
        )

    def __str__(self) -> str:
        return ",".join([self.name, *(f"{key}={spell(value)}" for key, value in self.flattened())])

    def flattened(self) -> Iterator[tuple[str, Any]]:
        """The parameters, with those inside a value under dotted names."""
        for key, value in self.parameters:
            if isinstance(value, Named):
                yield key, value.code or value.name
                yield from ((f"{key}.{inner}", own) for inner, own in value.flattened())
            else:
                yield key, value

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(str(self))

    def _key(self) -> tuple[object, ...]:
        return str(self), self.code


def spell(value: object) -> str:
    """A parameter's value as users type it."""
    if isinstance(value, bool):
        return str(value).lower()
    return value.__name__ if isinstance(value, type) else str(value)


def read_value(text: str) -> bool | int | float | str:
    """The number or flag that a text spells, or else the text."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _kind(receiver: type[Any], key: str) -> str:
    """The words of a parameter's annotation or, without one, its default's type."""
    if parameter := inspect.signature(receiver).parameters.get(key):
        if parameter.annotation is not parameter.empty:
            return str(parameter.annotation)
        return str(type(parameter.default))
    annotations = (inspect.get_annotations(base).get(key) for base in receiver.__mro__)
    return str(next(filter(None, annotations), None) or type(getattr(receiver, key, None)))


def _typed(value: object, kind: str) -> object:
    numeric = re.search(r"\b(int|float|bool)", kind)
    if re.search(r"\bstr\b|Path", kind) and not numeric:
        return spell(value) if isinstance(value, int | float) else value
    # Nobody writes a number as 007, unless it is known to be one.
    if isinstance(value, str) and (numeric or not re.match(r"0\d", value)):
        return read_value(value)
    return value
