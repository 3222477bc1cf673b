"""Checks on the parameters that users give to controllers."""

import difflib
from collections.abc import Iterable

import numpy as np

from controllers.errors import ControllerError


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    """The cure for an unknown name."""
    close = difflib.get_close_matches(name, known, n=1)
    return f"did you mean {close[0]}?" if close else otherwise


def plain(value: object) -> object:
    """Python's own form of a numpy number; anything else as it is."""
    return value.item() if isinstance(value, np.generic) else value


def number(name: str, value: object, low: float, high: float) -> float:
    """A real number within its limits, or an error that names it."""
    value = plain(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise ControllerError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)


def whole(name: str, value: object, low: int, high: int) -> int:
    """A whole number within its limits, or an error that names it."""
    value = plain(value)
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        raise ControllerError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")
    return value


def flag(name: str, value: object) -> bool:
    """True or false, or an error that names the value."""
    if value not in (True, False):
        raise ControllerError(f"{name} must be true or false, not {value!r}.")
    return bool(value)
