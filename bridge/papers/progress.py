"""How long work tells its caller how far it has come."""

from collections.abc import Callable
from contextlib import AbstractContextManager

ShowProgress = Callable[[str, float], AbstractContextManager[Callable[[float], None]]]
"""Takes a label and the amount of work, and gives a function to call with each amount done."""
