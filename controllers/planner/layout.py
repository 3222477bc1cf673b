"""The planner's state is records of fixed size, so that one compilation serves every problem."""

from typing import Any, TypeAlias

Record: TypeAlias = Any
"""One agent's row of a structured array. Kernels read its fields as attributes."""

MAX_INPUTS = 16
MAX_ACTIONS = 9
"""A larger problem gets no model of events, only values."""
